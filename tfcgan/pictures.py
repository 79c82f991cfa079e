"""Grids and charts, as uint8 images."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin, UnidentifiedImageError

from tfcgan.errors import TfcganError

MAKER = "tfcgan"
MAX_NAMED_CLASSES = 30
TITLE_WIDTH, TITLE_HEIGHT = 96, 18


def grid(images: np.ndarray) -> np.ndarray:
    """One image from `images[row, column]`, with thin grey lines between them."""
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=96)
    rows, columns, height, width, channels = padded.shape
    return padded.swapaxes(1, 2).reshape(rows * height, columns * width, channels)


def sheet(images: np.ndarray, titles: Sequence[str]) -> np.ndarray:
    """An RGB grid with a title above each column. Small images are enlarged to fit the titles."""
    zoom = math.ceil(TITLE_WIDTH / images.shape[3])
    picture = grid(images.repeat(zoom, axis=2).repeat(zoom, axis=3))
    picture = np.broadcast_to(picture, (*picture.shape[:2], 3))
    canvas = Image.fromarray(
        np.pad(picture, [(TITLE_HEIGHT, 0), (0, 0), (0, 0)], constant_values=255)
    )
    pen, width = ImageDraw.Draw(canvas), canvas.width / images.shape[1]
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 11)
    for column, title in enumerate(titles[: images.shape[1]]):
        shown = " ".join(title.split())[: int(width / 6.5)]
        pen.text(((column + 0.5) * width, TITLE_HEIGHT / 2), shown, "black", font, anchor="mm")
    return np.asarray(canvas)


def confusion(counts: np.ndarray, names: Sequence[str], rows: str, columns: str) -> np.ndarray:
    figure = Figure(figsize=(5, 4.2), layout="constrained")
    axes = figure.subplots()
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure.colorbar(axes.imshow(shares, cmap="Blues", vmin=0, vmax=1))
    axes.set(ylabel=rows, xlabel=columns)
    if len(names) <= MAX_NAMED_CLASSES:
        short = [name[:16] for name in names]
        turn = 90 if max(map(len, short)) > 2 else 0
        axes.set_xticks(range(len(names)), short, parse_math=False, rotation=turn)
        axes.set_yticks(range(len(names)), short, parse_math=False)
    return _render(figure)


def curves(title: str, lines: Mapping[str, Mapping[int, float]]) -> np.ndarray:
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot(list(points), list(points.values()), ".-", label=name)
    axes.set(title=title, xlabel="step")
    axes.grid(alpha=0.3)
    axes.legend()
    return _render(figure)


def png(image: np.ndarray) -> bytes:
    info, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    info.add_text("Software", MAKER)
    Image.fromarray(image[..., 0] if image.shape[-1] == 1 else image).save(
        buffer, "PNG", pnginfo=info, compress_level=1
    )
    return buffer.getvalue()


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a picture made by `png`."""
    if not path.exists():
        return
    try:
        with Image.open(path) as image:
            ours = image.info.get("Software") == MAKER
    except (UnidentifiedImageError, IsADirectoryError):
        ours = False
    if not ours:
        raise TfcganError(f"{path} exists and tfcgan did not write it; choose another --out")


def _render(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
