"""A finished run's signatures, to export or to call."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfcgan.methods import job_type
from tfcgan.methods.signatures import describe_signature
from tfcgan.runs.folder import RunFolder
from tfcgan.serving.model import Model
from tfcgan.serving.saved import refusing


class Endpoints(Model):
    def __init__(self, run: str | Path) -> None:
        self.folder = RunFolder(run)
        self.config, self.networks = self.folder.open_finished()
        average = self.folder.path / "average.png"
        self.functions = job_type(self.config["settings"]["method"]).signatures(
            self.networks, self.config
        )
        self.functions["describe"] = describe_signature(
            self.config, average.read_bytes() if average.exists() else b""
        )
        self._graphs = {
            name: tf.function(function, inputs, autograph=False)
            for name, (function, inputs) in self.functions.items()
        }

    def signatures(self) -> list[str]:
        return list(self.functions)

    def predict(self, signature: str, **inputs: list[Any]) -> dict[str, np.ndarray]:
        with refusing():
            return {name: rows.numpy() for name, rows in self._graphs[signature](**inputs).items()}
