"""Charts, as uint8 images."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import color_sequences, rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

MAX_NAMED_CLASSES = 30
STYLES = cycler(linestyle=["-", "--", ":", "-."]) * cycler(color=color_sequences["tab10"])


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


@rc_context({"text.parse_math": False, "axes.prop_cycle": STYLES})
def spreads(
    panels: Mapping[str, Mapping[str, Mapping[Any, list[float]]]],
    across: str,
    places: Sequence[str] = (),
) -> np.ndarray:
    """A panel for each title, with each line's mean and its range at each place.

    `places` gives the order of those that are names.
    """
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(4.6 * columns, 3.6 * rows), layout="constrained")
    for index, (title, lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, index)
        if places:
            axes.xaxis.update_units(places)
        for name, points in lines.items():
            low, mean, high = np.transpose([(min(v), np.mean(v), max(v)) for v in points.values()])
            reach, marker = np.abs([mean - low, high - mean]), "." if across else "o"
            line = axes.errorbar(list(points), mean, reach, marker=marker, capsize=3, label=name)
            if not across:
                line[0].set_linestyle("none")
                axes.tick_params("x", labelrotation=30)
        axes.set(title=title, xlabel=across)
        axes.grid(alpha=0.3)
        if any(lines):
            axes.legend(fontsize="x-small", ncols=math.ceil(len(lines) / 10))
    return _render(figure)


def _render(figure: Figure) -> np.ndarray:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()
