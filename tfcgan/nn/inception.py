"""The Inception graph of 2015-12-05, by which published FID and IS figures are measured."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

from tfcgan.data.store import check_size
from tfcgan.errors import TfcganError
from tfcgan.nn.backbones import ROWS, resized
from tfcgan.nn.pixels import chunked

SIDE = 299
INPUT, FEATURES, HEAD = "Mul", "pool_3", "softmax/weights"
# Other operations could write files or run code.
OPERATIONS = {"AvgPool", "BatchNormWithGlobalNormalization", "CheckNumerics", "Concat", "Const"}
OPERATIONS |= {"Conv2D", "Identity", "MaxPool", "Placeholder", "Relu"}


def load(path: Path) -> tuple[Callable[[np.ndarray], np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """From uint8 images to features; and the class weights and biases, which IS leaves at 0."""
    check_size(path, path.stat().st_size, 2**30)
    try:
        graph = tf.compat.v1.GraphDef.FromString(path.read_bytes())
        nodes = {node.name: node for node in graph.node}
        head = tf.make_ndarray(nodes[HEAD].attr["value"].tensor)
        placeholder = {"op": "Placeholder", "attr": {"dtype": {"type": "DT_FLOAT"}}}
        nodes[INPUT].CopyFrom(tf.compat.v1.NodeDef(name=INPUT, **placeholder))
        part = tf.compat.v1.graph_util.extract_sub_graph(graph, [FEATURES])
        if strange := {node.op for node in part.node} - OPERATIONS:
            raise ValueError(strange)
    except (DecodeError, KeyError, ValueError, TypeError, AssertionError) as error:
        raise TfcganError(f"{path} is not Inception's classify_image_graph_def.pb") from error
    part.versions.CopyFrom(graph.versions)
    part.ClearField("library")

    def features(images: tf.Tensor) -> tf.Tensor:
        inputs = {f"{INPUT}:0": (resized(images, SIDE) - 128) / 128}
        (pooled,) = tf.graph_util.import_graph_def(part, inputs, [f"{FEATURES}:0"])
        return tf.reshape(pooled, (-1, len(head)))

    return chunked(features, ROWS), (head, np.zeros(head.shape[1], np.float32))
