"""Grids of images, and PNG files."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin, UnidentifiedImageError

from tfcgan.errors import TfcganError
from tfcgan.files import replacing

MAKER = "tfcgan"
TITLE_WIDTH, TITLE_HEIGHT = 96, 18
CELL, LINE, COLUMNS = 112, 14, 10


def grid(images: np.ndarray) -> np.ndarray:
    """One image from `images[row, column]`, with thin grey lines between them."""
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=96)
    rows, columns, height, width, channels = padded.shape
    return padded.swapaxes(1, 2).reshape(rows * height, columns * width, channels)


def sheet(images: np.ndarray, titles: Sequence[str]) -> np.ndarray:
    """An RGB grid with a title above each column. Small images are enlarged to fit the titles."""
    zoom = math.ceil(TITLE_WIDTH / images.shape[3])
    cells = grid(images.repeat(zoom, axis=2).repeat(zoom, axis=3))
    cells = np.broadcast_to(cells, (*cells.shape[:2], 3))
    canvas = Image.fromarray(
        np.pad(cells, [(TITLE_HEIGHT, 0), (0, 0), (0, 0)], constant_values=255)
    )
    pen, width = ImageDraw.Draw(canvas), canvas.width / images.shape[1]
    font = _font()
    for column, title in enumerate(titles[: images.shape[1]]):
        shown = " ".join(title.split())[: int(width / 6.5)]
        pen.text(((column + 0.5) * width, TITLE_HEIGHT / 2), shown, "black", font, anchor="mm")
    return np.asarray(canvas)


def captioned(images: np.ndarray, captions: Sequence[Sequence[str]]) -> np.ndarray:
    """Rows of images, each above its lines of text. A long line keeps its end."""
    width, height = CELL + 8, CELL + 8 + LINE * len(captions[0])
    size = min(len(images), COLUMNS) * width, math.ceil(len(images) / COLUMNS) * height
    canvas, font = Image.new("RGB", size, "white"), _font()
    pen = ImageDraw.Draw(canvas)
    for index, (image, lines) in enumerate(zip(images, captions, strict=True)):
        left, top = index % COLUMNS * width, index // COLUMNS * height
        canvas.paste(picture(image).resize((CELL, CELL)), (left, top))
        for place, line in enumerate(lines):
            line = " ".join(line.split())[-CELL:]
            while font.getlength(line) > CELL:
                line = "…" + line[2:]
            pen.text((left, top + CELL + place * LINE), line, "black", font)
    return np.asarray(canvas)


def _font() -> ImageFont.FreeTypeFont:
    from matplotlib import font_manager  # slow to load, and most edits make no sheet

    return ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 11)


def picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def png(image: np.ndarray | Image.Image) -> bytes:
    info, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    info.add_text("Software", MAKER)
    image = picture(image) if isinstance(image, np.ndarray) else image
    image.save(buffer, "PNG", pnginfo=info, compress_level=1)
    return buffer.getvalue()


def write(path: Path, image: np.ndarray | Image.Image) -> None:
    with replacing(path) as draft:
        draft.write_bytes(png(image))


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a picture made by `png`."""
    if not path.exists():
        return
    try:
        with Image.open(path) as image:
            ours = image.info.get("Software") == MAKER
    except UnidentifiedImageError, IsADirectoryError:
        ours = False
    if not ours:
        raise TfcganError(f"{path} exists and tfcgan did not write it; choose another --out")
