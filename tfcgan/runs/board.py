"""A run's TensorBoard log."""

from collections.abc import Mapping

import tensorflow as tf

from tfcgan.methods.job import Findings
from tfcgan.runs.folder import RunFolder


class Board:
    def __init__(self, folder: RunFolder) -> None:
        self._writer = tf.summary.create_file_writer(str(folder.path / "tensorboard"))

    def scalars(self, values: Mapping[str, float], step: int) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(name, value)

    def publish(self, findings: Findings, group: str, step: int) -> None:
        self.scalars({f"{group}/{name}": m.value for name, m in findings.metrics.items()}, step)
        with self._writer.as_default(step):
            for name, picture in findings.pictures.items():
                tf.summary.image(f"{group}/{name}", picture[None])
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
