"""Charts, as uint8 images."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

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


def spreads(
    panels: Mapping[str, Mapping[str, Mapping[Any, list[float]]]], across: str
) -> np.ndarray:
    """A panel for each title, with each line's mean and its range at each place."""
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(4.6 * columns, 3.6 * rows), layout="constrained")
    for index, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        for name, points in lines.items():
            low, mean, high = np.transpose([(min(v), np.mean(v), max(v)) for v in points.values()])
            places = [p.replace("$", r"\$") if isinstance(p, str) else p for p in points]
            style: dict[str, Any] = {
                "fmt": ".-" if across else "o",
                "label": name.replace("$", r"\$"),
            }
            axes.errorbar(places, mean, np.abs([mean - low, high - mean]), capsize=3, **style)
        axes.set(title=title, xlabel=across)
        axes.grid(alpha=0.3)
        if any(lines):
            axes.legend(fontsize="x-small")
    return _render(figure)


def _render(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
