"""The `sweep` verb."""

import dataclasses
import json
import logging
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from tfcgan import charts, pictures
from tfcgan.data.cells import write_table
from tfcgan.errors import TfcganError, some
from tfcgan.runs import checkpoints
from tfcgan.runs.config import check_same_settings, slug
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.plan import Plan, Planned, read_plan
from tfcgan.settings import Settings, flag

MARK = ".tfcgan-sweep"

log = logging.getLogger(__name__)


def sweep(
    file: str | Path,
    out: str | Path | None = None,
    data: str | Path | None = None,
    steps: int | None = None,
    only: str = "*",
) -> Path:
    """Train each run of a TOML file that is not finished yet. Returns the table of results.

    `data` and `steps` replace the file's own. `only` is a shell pattern for the names of the runs
    to train; the table has every finished run.
    """
    overrides = {"data": data and str(data), "steps": steps}
    plan = read_plan(Path(file).expanduser(), {k: v for k, v in overrides.items() if v is not None})
    root = Path(out or Path("runs") / Path(file).stem).expanduser()
    if root.exists() and any(root.iterdir()) and not (root / MARK).exists():
        raise TfcganError(f"{root} is not a tfcgan sweep, and it is not empty")
    folders = [RunFolder(root / _name(run)) for run in plan.runs]
    if len({str(folder.path).casefold() for folder in folders}) < len(folders):
        raise TfcganError(f"{file}: two runs would share a folder; give the variants plainer names")
    chosen = []
    for run, folder in zip(plan.runs, folders, strict=True):
        if fnmatchcase(folder.path.name, only):
            chosen.append((run, folder))
        if stored := folder.config():
            check_same_settings(folder.path, stored, run.settings)
            if (was := stored["settings"]["data"]) != run.settings.data:
                raise TfcganError(f"{folder.path} was trained on {was}; choose another --out")
    if not chosen:
        names = [folder.path.name for folder in folders]
        raise TfcganError(f"--only {only} matches none of the runs: {some(names)}")
    root.mkdir(parents=True, exist_ok=True)
    (root / MARK).touch()

    failed = []
    try:
        for index, (run, folder) in enumerate(chosen, 1):
            log.info("Run %d of %d: %s", index, len(chosen), folder.path.name)
            if not _complete(run.settings, folder, plan.evaluate):
                failed.append(folder.path.name)
    finally:  # a sweep that is interrupted shows what it has
        if any(folder.results() for folder in folders):
            _summarise(plan, folders, root)
    if failed:
        raise TfcganError(f"{len(failed)} of {len(chosen)} runs failed: {some(failed)}")
    log.info("See %s and %s", root / "table.csv", root / "plot.png")
    return root / "table.csv"


def _name(run: Planned) -> str:
    point = run.point | {"seed": run.settings.seed}
    return slug([run.variant or "run", *(f"{name}{value}" for name, value in point.items())])


def _complete(settings: Settings, folder: RunFolder, evaluate: bool) -> bool:
    """Each command has its own process: TensorFlow never gives a graph's memory back."""

    def run(*words: str) -> bool:
        return not subprocess.run([sys.executable, "-m", "tfcgan", *words]).returncode

    place = str(folder.path.absolute())
    if not folder.results() and not run("train", *_flags(settings), f"--out={place}"):
        return False
    return not evaluate or "fid" in (folder.results() or {})["metrics"] or run("evaluate", place)


def _flags(settings: Settings) -> Iterator[str]:
    for name, value in dataclasses.asdict(settings).items():
        match name, value:
            case _, None | False:
                pass
            case _, True:
                yield flag(name)
            case "recipe", _:
                yield from (f"--recipe={key}={json.dumps(each)}" for key, each in value)
            case "exclusive" | "attributes", _:
                groups = value if name == "exclusive" else [value]
                yield from (f"{flag(name)}={','.join(group)}" for group in groups)
            case _:
                yield f"{flag(name)}={value}"


def _summarise(plan: Plan, folders: Sequence[RunFolder], root: Path) -> None:
    """Each figure's mean and spread over the seeds, for the runs that are finished."""
    rows: dict[tuple[str, ...], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    curves: dict[str, dict[str, dict[float, list[float]]]] = {}
    for run, folder in zip(plan.runs, folders, strict=True):
        if results := folder.results():
            key = run.variant, *map(str, run.point.values())
            for name, metric in results["metrics"].items():
                rows[key][name].append(metric["value"])
            for name, points in checkpoints.history(folder.path).items():
                if name.removeprefix("progress/") in plan.metrics:
                    curve = curves.setdefault(name, {}).setdefault(" ".join(key), {})
                    for step, value in points.items():
                        curve.setdefault(step, []).append(value)
    axes = list(plan.runs[0].point)
    found = list(dict.fromkeys(name for row in rows.values() for name in row))
    table = dict(zip(["variant", *axes], np.transpose(list(rows)), strict=True))
    table["seeds"] = np.array([max(map(len, row.values()), default=0) for row in rows.values()])
    for name in found:
        each = [row.get(name, []) for row in rows.values()]
        table[name] = np.array([np.mean(v).round(5) if v else "" for v in each], object)
        table[f"{name}_sd"] = np.array(
            [np.std(v, ddof=1).round(5) if v[1:] else "" for v in each], object
        )
    write_table(root / "table.csv", table)

    panels: dict[str, dict[str, dict[str, list[float]]]] = {}
    for (variant, *point), row in rows.items():
        place, line = (point[0], " ".join([variant, *point[1:]])) if point else (variant, "")
        for name in (name for name in plan.metrics or found if name in row):
            panels.setdefault(name, {}).setdefault(line, {})[place] = row[name]
    if panels:
        pictures.write(root / "plot.png", charts.spreads(panels, axes[0] if axes else ""))
    if curves:
        pictures.write(root / "curves.png", charts.spreads(curves, "step"))
