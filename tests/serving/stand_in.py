"""Takes `tensorflow_model_server`'s flags and speaks its gRPC, for machines that lack it."""

import argparse
import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from tfcgan.errors import RequestError
from tfcgan.serving.builtin import BuiltinServer

CODES = {400: grpc.StatusCode.INVALID_ARGUMENT, 404: grpc.StatusCode.NOT_FOUND}


def call(method):
    @functools.wraps(method)
    def answer(self, request, context):
        try:
            return method(self, request)
        except RequestError as error:
            context.abort(CODES[error.status], getattr(error.__cause__, "message", str(error)))

    return answer


class Service(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    @call
    def GetModelStatus(self, request):
        return backend.status(request.model_spec)

    @call
    def GetModelMetadata(self, request):
        response = get_model_metadata_pb2.GetModelMetadataResponse()
        response.model_spec.version.value, found = backend.signatures(request.model_spec)
        signatures = get_model_metadata_pb2.SignatureDefMap(signature_def=found)
        response.metadata[request.metadata_field[0]].Pack(signatures)
        return response

    @call
    def Predict(self, request):
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        outputs = backend.predict(request.model_spec, inputs)
        tensors = {name: tf.make_tensor_proto(rows) for name, rows in outputs.items()}
        return predict_pb2.PredictResponse(outputs=tensors)


parser = argparse.ArgumentParser()
for flag in "model_name", "model_base_path", "grpc_socket_path":
    parser.add_argument(f"--{flag}", required=True)
for flag in "port", "rest_api_port":  # any other value would listen on every interface
    parser.add_argument(f"--{flag}", required=True, choices=["0"])
flags = parser.parse_args()
backend = BuiltinServer(Path(flags.model_base_path), flags.model_name)
server = grpc.server(ThreadPoolExecutor(4), options=[("grpc.max_receive_message_length", -1)])
prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
model_service_pb2_grpc.add_ModelServiceServicer_to_server(Service(), server)
server.add_insecure_port(f"unix:{flags.grpc_socket_path}")
server.start()
server.wait_for_termination()
