"""Exports on disk, loaded as TF Serving loads them: into a v1 session, then warmed up."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfcgan.errors import RequestError, TfcganError
from tfcgan.serving.model import Model

EXTRAS = "assets.extra"
WARMUP = f"{EXTRAS}/tf_serving_warmup_requests"


class Saved(Model):
    """One version of an export."""

    def __init__(self, folder: Path) -> None:
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        try:
            with self._session.graph.as_default():
                graph = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
            self.definitions = dict(graph.signature_def)
            for signature, inputs in read_warmup(folder):
                self.predict(signature, **inputs)
        except (OSError, ValueError, RuntimeError, DecodeError, tf.errors.OpError) as error:
            cause = str(error).strip().splitlines()[0]
            raise TfcganError(f"{folder} is not a whole export: {cause}") from error

    def signatures(self) -> list[str]:
        return list(self.definitions)

    def predict(self, signature: str, **inputs: list[Any]) -> dict[str, np.ndarray]:
        definition = self.definitions[signature]
        with refusing():
            return self._session.run(
                {name: tensor.name for name, tensor in definition.outputs.items()},
                {definition.inputs[name].name: rows for name, rows in inputs.items()},
            )


@contextmanager
def refusing() -> Iterator[None]:
    """A graph's complaint about its input, without the stack and the node names."""
    try:
        yield
    except tf.errors.InvalidArgumentError as error:
        raise refusal(error.message) from error


def refusal(message: str) -> RequestError:
    cause = re.search(r"([^\n]*)\n\s*\[\[", message)
    if not cause or "assertion failed" in message:
        return RequestError(message)
    # Every other check is an assertion, so this comes from a decoder.
    return RequestError(f"image_bytes is a damaged image: {cause[1].strip()}")


def versions(folder: Path) -> dict[int, Path]:
    return {int(p.name): p for p in folder.iterdir() if p.name.isdecimal() and p.is_dir()}


def newest(folder: Path) -> Path:
    if found := versions(folder):
        return found[max(found)]
    if (folder / "saved_model.pb").exists():
        raise TfcganError(f"{folder} is one version; give the folder that holds the versions")
    raise TfcganError(f"{folder} is not a tfcgan run, and it holds no exported version")


def write_warmup(folder: Path, requests: Mapping[str, Mapping[str, tf.Tensor]]) -> None:
    with tf.io.TFRecordWriter(str(folder / WARMUP)) as writer:
        for signature, inputs in requests.items():
            record = PredictionLog()
            request = record.predict_log.request
            request.model_spec.signature_name = signature
            for name, rows in inputs.items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(rows.numpy(), rows.dtype))
            writer.write(record.SerializeToString())


def read_warmup(folder: Path) -> Iterator[tuple[str, dict[str, list[Any]]]]:
    if (folder / WARMUP).exists():
        for record in tf.data.TFRecordDataset(str(folder / WARMUP)).as_numpy_iterator():
            request = PredictionLog.FromString(record).predict_log.request
            inputs = {name: tf.make_ndarray(rows).tolist() for name, rows in request.inputs.items()}
            yield request.model_spec.signature_name, inputs
