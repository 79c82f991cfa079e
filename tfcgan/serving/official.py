"""`tensorflow_model_server` as a child process.

Its own ports always listen on every interface, so they stay closed, and it is reached by gRPC
through a socket file that only this user can open.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import (
    GetModelStatusRequest,
    GetModelStatusResponse,
)
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from tfcgan.errors import RequestError, TfcganError
from tfcgan.serving.saved import refusal

START_SECONDS, ANSWER_SECONDS = 300, 30
HTTP_CODES = {
    "FAILED_PRECONDITION": 400,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


class OfficialServer:
    def __init__(self, program: str, folder: Path, name: str) -> None:
        self._private = tempfile.TemporaryDirectory()
        socket = Path(self._private.name) / "grpc"
        flags = {
            "model_name": name,
            "model_base_path": folder,
            "grpc_socket_path": socket,
            "port": 0,
            "rest_api_port": 0,
        }
        self._process = subprocess.Popen([program, *(f"--{k}={v}" for k, v in flags.items())])
        try:
            self._wait_for(socket)
        except BaseException:
            self.close()
            raise
        channel = grpc.insecure_channel(f"unix:{socket}", [("grpc.max_receive_message_length", -1)])
        self._models, self._predictions = ModelServiceStub(channel), PredictionServiceStub(channel)

    def status(self, spec: ModelSpec) -> GetModelStatusResponse:
        return _call(self._models.GetModelStatus, GetModelStatusRequest(model_spec=spec))

    def signatures(self, spec: ModelSpec) -> tuple[int, Mapping[str, Any]]:
        request = GetModelMetadataRequest(model_spec=spec, metadata_field=["signature_def"])
        response = _call(self._predictions.GetModelMetadata, request)
        found = SignatureDefMap.FromString(response.metadata["signature_def"].value)
        return response.model_spec.version.value, dict(found.signature_def)

    def predict(self, spec: ModelSpec, inputs: Mapping[str, list[Any]]) -> dict[str, np.ndarray]:
        tensors = {
            name: tf.make_tensor_proto(rows, tf.int64 if isinstance(rows[0], int) else tf.string)
            for name, rows in inputs.items()
        }
        response = _call(self._predictions.Predict, PredictRequest(model_spec=spec, inputs=tensors))
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._private.cleanup()

    def _wait_for(self, socket: Path) -> None:
        """It opens the socket once the model has loaded."""
        deadline = time.monotonic() + START_SECONDS
        while not socket.exists():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise TfcganError("tensorflow_model_server did not start; see its messages above")
            time.sleep(0.05)


def _call(method: Callable[..., Any], request: Any) -> Any:
    try:
        return method(request, timeout=ANSWER_SECONDS)
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
            raise refusal(error.details()) from error
        raise RequestError(error.details(), HTTP_CODES.get(error.code().name, 500)) from error
