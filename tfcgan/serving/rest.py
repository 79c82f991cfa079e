"""TF Serving's REST API over a model server: status, metadata and predict."""

import functools
import json
import re
from collections.abc import Mapping
from typing import Any, Protocol
from urllib.parse import unquote

import numpy as np
import tensorflow as tf
from google.protobuf import json_format
from tensorflow_serving.apis.get_model_metadata_pb2 import SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse
from tensorflow_serving.apis.model_pb2 import ModelSpec

from tfcgan.errors import RequestError
from tfcgan.serving import wire

MODEL = r"(?i)/v1/models/([^/:]+)(?:/versions/([0-9]{1,18})|/labels/([^/:]+))?"
ROUTES = {"GET": re.compile(MODEL + "(/metadata)?"), "POST": re.compile(MODEL + "(:predict)")}

as_json = functools.partial(
    json_format.MessageToDict,
    always_print_fields_with_no_presence=True,
    preserving_proto_field_name=True,
)


class Backend(Protocol):
    """A model server. It refuses with a `RequestError`."""

    def status(self, spec: ModelSpec) -> GetModelStatusResponse: ...

    def signatures(self, spec: ModelSpec) -> tuple[int, Mapping[str, Any]]:
        """The version that `spec` names, and its `SignatureDef`s."""

    def predict(
        self, spec: ModelSpec, inputs: Mapping[str, list[Any]]
    ) -> dict[str, np.ndarray]: ...

    def close(self) -> None: ...


class RestApi:
    """A `Transport` that answers in this process."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def __call__(self, method: str, path: str, body: bytes) -> tuple[int, bytes]:
        try:
            return 200, json.dumps(self._answer(method, path, body)).encode()
        except RequestError as error:
            return error.status, json.dumps({"error": str(error)}).encode()

    def _answer(self, method: str, path: str, body: bytes) -> dict[str, Any]:
        if not (match := method in ROUTES and ROUTES[method].fullmatch(path)):
            raise RequestError(f"Malformed request: {method} {path}")
        name, version, label, ending = match.groups()
        spec = ModelSpec(name=unquote(name), version_label=label and unquote(label))
        if version:
            spec.version.value = int(version)
        if method == "POST":
            return self._predict(spec, wire.parse(body))
        if not ending:
            return as_json(self._backend.status(spec))
        spec.version.value, signatures = self._backend.signatures(spec)
        metadata = {"signature_def": as_json(SignatureDefMap(signature_def=signatures))}
        return {"model_spec": as_json(spec), "metadata": metadata}

    def _predict(self, spec: ModelSpec, request: Mapping[str, Any]) -> dict[str, Any]:
        name, (_, signatures) = request.get("signature_name"), self._backend.signatures(spec)
        spec.signature_name = name = known(name or "serving_default", signatures)
        types = {key: tf.as_dtype(each.dtype) for key, each in signatures[name].inputs.items()}
        return wire.answer(request, self._backend.predict(spec, wire.inputs_of(request, types)))


def known(signature: str, signatures: Mapping[str, Any]) -> str:
    offered = sorted(name for name in signatures if not name.startswith("__"))
    if signature not in offered:
        raise RequestError(
            f'Serving signature name: "{signature[: wire.SHOWN]}" not found in signature def; '
            f"known: {', '.join(offered)}"
        )
    return signature
