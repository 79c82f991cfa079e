"""Charts, as uint8 images."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

MAX_NAMED_CLASSES = 30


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


def _render(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
