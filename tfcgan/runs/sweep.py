"""The `sweep` verb."""

import dataclasses
import json
import logging
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tfcgan.errors import TfcganError, some
from tfcgan.runs.config import check_same_settings, slug
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.plan import Planned, read_plan
from tfcgan.runs.summary import summarise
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
            summarise(plan, folders, root)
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
