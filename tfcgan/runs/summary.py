"""A sweep's table and plots: each figure's mean and spread over the seeds."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfcgan import charts, pictures
from tfcgan.data.cells import write_table
from tfcgan.runs import checkpoints
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.plan import Plan

Rows = dict[tuple[str, ...], dict[str, list[float]]]  # a variant and a point, then a figure


def summarise(plan: Plan, folders: Sequence[RunFolder], root: Path) -> None:
    """Of the runs that are finished, in the plan's order."""
    rows: Rows = {}
    curves: dict[str, dict[str, dict[float, list[float]]]] = {}
    for run, folder in zip(plan.runs, folders, strict=True):
        key = run.variant, *map(str, run.point.values())
        if results := folder.results():
            row = rows.setdefault(key, defaultdict(list))
            for name, metric in results["metrics"].items():
                row[name].append(metric["value"])
            for tag, points in checkpoints.history(folder.path).items():
                if (name := tag.removeprefix("progress/")) in plan.metrics:
                    curve = curves.setdefault(name, {}).setdefault(" ".join(key), {})
                    for step, value in points.items():
                        curve.setdefault(step, []).append(value)
    axes = list(plan.runs[0].point)
    found = list(dict.fromkeys(name for row in rows.values() for name in row))
    write_table(root / "table.csv", _table(rows, axes, found))
    if shown := [name for name in plan.metrics or found if name in found]:
        pictures.write(root / "plot.png", _plot(rows, axes, shown))
    if curves:
        pictures.write(root / "curves.png", charts.spreads(curves, "step"))


def _table(rows: Rows, axes: Sequence[str], figures: Sequence[str]) -> dict[str, np.ndarray]:
    table = dict(zip(["variant", *axes], np.transpose(list(rows)), strict=True))
    table["seeds"] = np.array([max(map(len, row.values()), default=0) for row in rows.values()])
    for name in figures:
        each = [row.get(name, []) for row in rows.values()]
        table[name] = np.array([np.mean(v).round(5) if v else "" for v in each], object)
        table[f"{name}_sd"] = np.array(
            [np.std(v, ddof=1).round(5) if v[1:] else "" for v in each], object
        )
    return table


def _plot(rows: Rows, axes: Sequence[str], figures: Sequence[str]) -> np.ndarray:
    panels: dict[str, dict[str, dict[str, list[float]]]] = {name: {} for name in figures}
    places = []
    for (variant, *point), row in rows.items():
        place, line = (point[0], " ".join([variant, *point[1:]])) if point else (variant, "")
        places.append(place)
        for name in row.keys() & panels:
            panels[name].setdefault(line, {})[place] = row[name]
    return charts.spreads(panels, axes[0] if axes else "", places)
