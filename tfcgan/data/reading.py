"""Reading many image files into framed arrays."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfcgan.data.framing import CENTRE, CHUNK, Crop, default_size, frame
from tfcgan.data.photos import UNREADABLE, is_grey, open_header, open_photo
from tfcgan.data.store import Images, collect
from tfcgan.errors import TfcganError, some


def read_photos(
    parts: Sequence[Sequence[Path]], size: int | None, crop: Crop = CENTRE
) -> tuple[list[Images], tuple[int, int] | None]:
    """Each list of files as framed images of one shape, and the files' size if they share one."""
    failures: list[str] = []
    headers = np.array(list(_each([path for part in parts for path in part], _header, failures)))
    _refuse(failures)
    sizes = headers[:, :2]
    side = size or default_size([int(np.median(sizes.min(axis=1)))] * 2)
    shape = side, side, int(headers[:, 2].max())
    images = [
        collect(part[0].parent, (len(part), *shape), _framed(part, shape, crop))
        if part
        else np.empty((0, *shape), np.uint8)
        for part in parts
    ]
    return images, tuple(sizes[0].tolist()) if (sizes == sizes[0]).all() else None


def _header(path: Path) -> tuple[int, int, int]:
    with open_header(path) as image:
        return image.height, image.width, 1 if is_grey(image) else 3


def _framed(paths: Sequence[Path], shape: tuple[int, ...], crop: Crop) -> Iterator[np.ndarray]:
    failures: list[str] = []  # a whole header can lie over damaged pixels
    photos = tf.data.Dataset.from_generator(
        lambda: (np.atleast_3d(np.asarray(each)) for each in _each(paths, open_photo, failures)),
        output_signature=tf.TensorSpec([None] * 3, tf.uint8),
    )
    framed = photos.prefetch(2).map(lambda photo: frame(photo, shape, crop), 2)
    yield from framed.batch(CHUNK).as_numpy_iterator()
    _refuse(failures)


def _each[T](paths: Sequence[Path], read: Callable[[Path], T], failures: list[str]) -> Iterator[T]:
    for path in paths:
        try:
            yield read(path)
        except UNREADABLE as error:
            failures.append(f"{path} ({error})")


def _refuse(failures: Sequence[str]) -> None:
    if failures:
        raise TfcganError(f"images cannot be read; mend or remove them: {some(failures)}")
