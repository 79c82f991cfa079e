"""Saving and restoring a model's whole state, with the history that led to it."""

import json
import logging
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tfcgan.errors import TfcganError
from tfcgan.files import DRAFT, replacing
from tfcgan.methods.job import Arrays
from tfcgan.nn.model import AdversarialModel
from tfcgan.runs.folder import RunFolder

KEPT = 2  # the older one stands in if the newest is damaged
DAMAGE = zipfile.BadZipFile, EOFError, KeyError, ValueError, NotImplementedError

History = dict[str, dict[int, float]]  # a figure's values, by step

log = logging.getLogger(__name__)


def save(run: Path, model: AdversarialModel, history: History) -> None:
    step = int(model.step.numpy())
    arrays = [variable.numpy() for variable in model.state]
    if not all(np.isfinite(array).all() for array in arrays):
        raise TfcganError(f"training diverged: weights are not finite at step {step}")
    path = run / "checkpoints" / f"step-{step:09}.npz"
    with replacing(path) as draft:
        np.savez(draft, *arrays, history=json.dumps(history))
    cut_short = path.parent.glob(f"{DRAFT}step-*.npz")  # by a kill
    for old in [*cut_short, *[other for other in _newest_first(run) if other <= path][KEPT:]]:
        old.unlink()


def restore(run: Path, model: AdversarialModel) -> History:
    """Load the newest checkpoint that is whole. With none, the model stays at step 0."""
    arrays, past = _read(run, weights=True)
    if arrays and [array.shape for array in arrays] != [tuple(v.shape) for v in model.state]:
        raise TfcganError(f"the checkpoints in {run} do not fit its networks")
    for variable, array in zip(model.state, arrays, strict=False):
        variable.assign(array)
    return past


def history(run: Path) -> History:
    return _read(run, weights=False)[1]


def once(
    folder: RunFolder, config: Mapping[str, Any], name: str, compute: Callable[[], Arrays]
) -> Arrays:
    """Work that comes before the first step. It is done again only if its file is lost."""
    path = folder.path / "prepared" / f"{name}.npz"
    with suppress(FileNotFoundError, *DAMAGE), np.load(path, allow_pickle=False) as stored:
        return list(stored.values())
    arrays = compute()
    with folder.claim(config), replacing(path) as draft:
        np.savez(draft, *arrays)
    return arrays


def _read(run: Path, weights: bool) -> tuple[list[np.ndarray], History]:
    for path in _newest_first(run):
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = [stored[f"arr_{i}"] for i in range(len(stored) - 1) if weights]
                past = json.loads(stored["history"].item())
        except DAMAGE:
            log.warning("%s is damaged, and is passed over.", path)
            continue
        return arrays, {name: {int(k): v for k, v in line.items()} for name, line in past.items()}
    return [], {}


def _newest_first(run: Path) -> list[Path]:
    return sorted(run.glob("checkpoints/step-*.npz"), reverse=True)
