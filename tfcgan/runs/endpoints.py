"""Calling a model's signatures, from a run or from an export alike."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfcgan.errors import TfcganError
from tfcgan.methods import job_type
from tfcgan.runs.folder import RunFolder, check_method

CONFIG_IN_EXPORT = "assets.extra/tfcgan.json"


def versions(folder: Path) -> dict[int, Path]:
    return {int(path.name): path for path in folder.iterdir() if path.name.isdecimal()}


class Endpoints:
    """`path` is a run, an export's version, or a folder of versions, whose highest is taken."""

    def __init__(self, path: str | Path, method: str) -> None:
        path = Path(path).expanduser()
        if not path.is_dir():
            raise TfcganError(f"{path} is neither a run nor an exported model: no such folder")
        if not RunFolder(path).config_file.exists() and (found := versions(path)):
            path = found[max(found)]
        if (path / CONFIG_IN_EXPORT).exists():
            self.config: dict[str, Any] = json.loads((path / CONFIG_IN_EXPORT).read_bytes())
            check_method(path, self.config, method)
            self._model = tf.saved_model.load(str(path))
            self._functions = self._model.signatures
        else:
            self.config, networks = RunFolder(path).open_finished(method)
            self._functions = {
                name: tf.function(function, inputs, autograph=False)
                for name, (function, inputs) in job_type(method)
                .signatures(networks, self.config)
                .items()
            }

    def __call__(self, signature: str, **inputs: list[Any]) -> dict[str, np.ndarray]:
        try:
            outputs = self._functions[signature](**{k: tf.constant(v) for k, v in inputs.items()})
        except tf.errors.InvalidArgumentError as error:
            if refusal := re.search(r"assertion failed: \[(.*)\]", error.message):
                # The graph's message arrives with C's escapes.
                raise TfcganError(
                    codecs.escape_decode(refusal[1])[0].decode(errors="replace")
                ) from error
            raise
        return {name: tensor.numpy() for name, tensor in outputs.items()}
