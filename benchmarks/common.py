"""Running a whole command under a clock, and opening what it made."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tfcgan  # noqa: F401  (it must come before TensorFlow, to turn oneDNN on)

ROOT = Path(__file__).parent.parent

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def train_and_export(run: Path, *flags: object) -> tuple[float, float]:
    """As `timed_training`. The export goes to `run/model/1`."""
    cost = timed_training(run, *flags)
    export = [sys.executable, ROOT / "export.py", run, "--out", run / "model"]
    subprocess.run(export, check=True, capture_output=True)
    return cost


def timed_training(run: Path, *flags: object) -> tuple[float, float]:
    """Seconds and peak GB of `train.py` in a new folder."""
    run.mkdir(parents=True)
    started = time.monotonic()
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    with run.with_name(f"{run.name}.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, ROOT / "train.py", *map(str, flags), "--out", run],
            stdout=log,
            stderr=log,
            env=environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    if status:
        sys.exit(f"the run failed; see {log.name}")
    return seconds, usage.ru_maxrss * 1024 / 1e9


def open_export(run: Path) -> Any:
    """Call this after the last timed run: a child's peak memory starts at its parent's."""
    import tensorflow as tf

    return tf.saved_model.load(str(run / "model" / "1"))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
