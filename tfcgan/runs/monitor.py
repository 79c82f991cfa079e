"""What happens between steps: progress, TensorBoard, sample grids and checkpoints."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Mapping

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from tfcgan import pictures
from tfcgan.errors import TfcganError
from tfcgan.methods.job import Job
from tfcgan.runs import checkpoints
from tfcgan.runs.board import Board
from tfcgan.runs.folder import RunFolder

GLANCES = 20
FEWEST_STEPS_BETWEEN_GLANCES = 25
CHECKPOINT_SECONDS = 30


class Monitor(keras.callbacks.Callback):
    def __init__(self, folder: RunFolder, job: Job, board: Board) -> None:
        super().__init__()
        self._board = board
        self._folder, self._job, self._steps = folder, job, job.model.total_steps
        self._every = max(FEWEST_STEPS_BETWEEN_GLANCES, math.ceil(self._steps / GLANCES))
        self._losses: dict[str, list[float]] = defaultdict(list)
        self.history = checkpoints.restore(folder.path, job.model)
        self.asked_to_stop = False

    def on_train_begin(self, logs: object = None) -> None:
        self.step = self._glanced_step = int(self._job.model.step.numpy())
        self._bar = tqdm(
            desc="training",
            total=self._steps,
            initial=self.step,
            unit="step",
            smoothing=0.02,
            mininterval=0.5 if sys.stderr.isatty() else 15,
        )
        self._saved_at = self._glanced_at = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: Mapping[str, tf.Tensor]) -> None:
        self.step += 1
        self._bar.update()
        for name, value in logs.items():
            if not math.isfinite(value := float(np.mean(value))):
                raise TfcganError(
                    f"training diverged: the {name} loss is {value} at step {self.step}; "
                    "try another --seed"
                )
            self._losses[name].append(value)
        last = self.step == self._steps
        if last or self.step % self._every == 0:
            self._glance()
        if last or self.asked_to_stop or time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            checkpoints.save(self._folder.path, self._job.model, self.history)
            self._saved_at = time.monotonic()
        if self.asked_to_stop:
            raise KeyboardInterrupt

    def close_bar(self) -> None:
        if hasattr(self, "_bar"):
            self._bar.close()

    def _glance(self) -> None:
        taken, self._glanced_step = self.step - self._glanced_step, self.step
        scalars = {f"loss/{name}": float(np.mean(each)) for name, each in self._losses.items()}
        scalars["speed/steps_per_second"] = taken / (time.monotonic() - self._glanced_at)
        self._losses.clear()
        self._board.scalars(scalars, self.step)

        findings = self._job.glance()
        self._board.publish(findings, "progress", self.step)
        grid = pictures.png(findings.pictures["samples"])
        self._folder.write(f"samples/step-{self.step:06}.png", grid)
        scalars |= {f"progress/{name}": metric.value for name, metric in findings.metrics.items()}
        for name, value in scalars.items():
            self.history.setdefault(name, {})[self.step] = value
        self._glanced_at = time.monotonic()
