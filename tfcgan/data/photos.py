"""Finding and opening image files as people keep them."""

import logging
import os
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from tfcgan.errors import some

ENDINGS = {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
COMPANIONS = {"", ".csv", ".db", ".ini", ".json", ".md", ".tsv", ".txt", ".xlsx", ".xml"}
FORMATS = ["BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP"]
MAX_PIXELS = 80_000_000
BACKDROP = 128  # behind transparent pixels: black and white strokes both show on it
UNREADABLE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)

log = logging.getLogger(__name__)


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
        found += [here / name for name in files if not name.startswith(".")]
    usual = ENDINGS | COMPANIONS
    if others := sorted(str(path) for path in found if path.suffix.lower() not in usual):
        log.warning("Left out, as their formats are not read: %s.", some(others))
    return sorted(path for path in found if path.suffix.lower() in ENDINGS)


def open_photo(file: Path | BinaryIO) -> Image.Image:
    """Upright, with 8 bits a channel: grey or RGB, and then alpha if the file has it."""
    with open_header(file) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow's conversion would clip 16 bits, not scale them
            return Image.fromarray((np.asarray(image).clip(0, 2**16 - 1) >> 8).astype(np.uint8))
        alpha = "A" if image.has_transparency_data else ""
        return image.convert(("L" if is_grey(image) else "RGB") + alpha)


def open_header(file: Path | BinaryIO) -> Image.Image:
    image = Image.open(file, formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise ValueError(f"more than {MAX_PIXELS // 10**6} megapixels")
    return image


def is_grey(image: Image.Image) -> bool:
    return Image.getmodebase(image.mode) == "L"
