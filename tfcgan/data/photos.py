"""Finding and opening image files as people keep them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

from tfcgan.data.framing import CENTRE, CHUNK, Crop, default_size, frame
from tfcgan.data.store import Images, collect
from tfcgan.errors import TfcganError, some

ENDINGS = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
FORMATS = ["BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP"]
MAX_PIXELS = 80_000_000
UNREADABLE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)


def find_photos(folder: Path) -> list[Path]:
    """Every image under `folder`, in a fixed order. Hidden files and folders are left out."""
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {here.resolve(), *(each.resolve() for each in here.parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX")) and (here / name).resolve() not in above
        ]
        paths = (here / name for name in files if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in ENDINGS]
    return sorted(found)


def open_photo(path: Path) -> np.ndarray:
    """Upright uint8 pixels: grey or RGB, and then alpha if the file has it."""
    with _open(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow's conversion would clip 16 bits, not scale them
            return np.atleast_3d(np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8)
        alpha = "A" if image.has_transparency_data else ""
        return np.atleast_3d(np.asarray(image.convert(("L" if _is_grey(image) else "RGB") + alpha)))


def read_photos(
    parts: Sequence[Sequence[Path]], size: int | None, crop: Crop = CENTRE
) -> list[Images]:
    """Each list of files as framed images, all of one size and one number of channels."""
    sides, colour, failures = [], False, []
    for path in (path for part in parts for path in part):
        try:
            with _open(path) as image:
                sides.append(min(image.size))
                colour |= not _is_grey(image)
        except UNREADABLE as error:
            failures.append(f"{path} ({error})")
    if failures:
        raise TfcganError(f"images cannot be read; mend or remove them: {some(failures)}")
    side = size or default_size([int(np.median(sides))] * 2)
    shape = side, side, 3 if colour else 1
    return [
        collect(part[0].parent, (len(part), *shape), _framed(part, shape, crop))
        if part
        else np.empty((0, *shape), np.uint8)
        for part in parts
    ]


def _framed(paths: Sequence[Path], shape: tuple[int, ...], crop: Crop) -> Iterator[np.ndarray]:
    failures = []

    def pixels() -> Iterator[np.ndarray]:
        for path in paths:
            try:
                yield open_photo(path)
            except UNREADABLE as error:  # a whole header over damaged pixels
                failures.append(f"{path} ({error})")

    photos = tf.data.Dataset.from_generator(
        pixels, output_signature=tf.TensorSpec([None] * 3, tf.uint8)
    )
    framed = photos.prefetch(2).map(lambda photo: frame(photo, shape, crop), 2)
    yield from framed.batch(CHUNK).as_numpy_iterator()
    if failures:
        raise TfcganError(f"images cannot be read; mend or remove them: {some(failures)}")


def _open(path: Path) -> Image.Image:
    image = Image.open(path, formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise ValueError(f"more than {MAX_PIXELS // 10**6} megapixels")
    return image


def _is_grey(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) == "L"
