"""The signatures that every method's export has. Each row of a request stands alone."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tfcgan.data.framing import Crop, frame
from tfcgan.methods.decoding import checked, decode
from tfcgan.methods.job import Signature
from tfcgan.nn.pixels import to_signed
from tfcgan.nn.single import with_spare_row


def strings(name: str) -> tf.TensorSpec:
    return tf.TensorSpec([None], tf.string, name)


def each_photo(function: Callable[..., tf.Tensor], rows: Any, result: tf.TensorSpec) -> tf.Tensor:
    """One at a time, so that memory holds one decoded photo."""
    return tf.map_fn(function, rows, fn_output_signature=result, parallel_iterations=1)


def classify_signature(
    probabilities: Callable[[tf.Tensor], tf.Tensor], data: Mapping[str, Any]
) -> Signature:
    """`data` is that part of a run's configuration."""
    names, shape, crop = data["names"], data["image_shape"], Crop(*data["crop"])

    def classify(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = each_photo(
            lambda file: tf.ensure_shape(frame(decode(file), shape, crop), shape),
            checked(image_bytes),
            tf.TensorSpec(shape, tf.uint8),
        )
        return {
            "probabilities": with_spare_row(probabilities, to_signed(images)),
            # Server-side batching needs a row of every output for each row of the request.
            "names": tf.tile(tf.constant([names]), [tf.shape(image_bytes)[0], 1]),
        }

    return classify, [strings("image_bytes")]


def describe_signature(config: Mapping[str, Any], average: bytes) -> Signature:
    """What a client needs to know, and no path from the machine that trained."""
    data, method = config["data"], config["settings"]["method"]
    groups = [data["names"]] if data["has_classes"] else data["groups"]
    text = json.dumps({"method": method, "names": data["names"], "groups": groups})

    def describe(request: tf.Tensor) -> dict[str, tf.Tensor]:
        rows = tf.shape(request)
        return {"description": tf.fill(rows, text), "average_bytes": tf.fill(rows, average)}

    return describe, [strings("request")]
