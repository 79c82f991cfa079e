"""Graph pieces that every method's export uses. Each row of a request stands alone."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import tensorflow as tf

from tfcgan.data.framing import Crop, frame
from tfcgan.methods.job import Signature
from tfcgan.nn.pixels import to_signed

MAX_QUOTED = 500


def strings(name: str) -> tf.TensorSpec:
    return tf.TensorSpec([None], tf.string, name)


def require(passed: tf.Tensor, items: tf.Tensor, message: str) -> AbstractContextManager[None]:
    """Fail the request unless all `passed`. The first item that did not goes in the `{}`."""
    before, _, after = message.partition("{}")
    culprit = tf.strings.substr(tf.strings.reduce_join(items[~passed][:1]), 0, MAX_QUOTED)
    check = tf.debugging.Assert(tf.reduce_all(passed), [tf.strings.join([before, culprit, after])])
    return tf.control_dependencies([check])


def positions(wanted: tf.Tensor, names: Sequence[str], kind: str) -> tf.Tensor:
    """Where each wanted name is in `names`. An unknown one fails the request."""
    matches = wanted[:, None] == tf.constant(names)
    message = f"unknown {kind} '{{}}'; known: {', '.join(names)}"
    with require(tf.reduce_any(matches, axis=1), wanted, message):
        return tf.argmax(tf.cast(matches, tf.int32), axis=1)


def decode(image_bytes: tf.Tensor) -> tf.Tensor:
    """One encoded image as uint8, with the channels that it has."""
    return tf.ensure_shape(tf.io.decode_image(image_bytes, expand_animations=False), [None] * 3)


def classify_signature(
    probabilities: Callable[[tf.Tensor], tf.Tensor], data: Mapping[str, Any]
) -> Signature:
    """`data` is that part of a run's configuration."""
    names, shape, crop = data["names"], data["image_shape"], Crop(*data["crop"])

    def classify(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = tf.map_fn(
            lambda row: tf.ensure_shape(frame(decode(row), shape, crop), shape),
            image_bytes,
            fn_output_signature=tf.TensorSpec(shape, tf.uint8),
        )
        return {
            "probabilities": probabilities(to_signed(images)),
            # Server-side batching needs a row of every output for each row of the request.
            "names": tf.tile(tf.constant([names]), [tf.shape(image_bytes)[0], 1]),
        }

    return classify, [strings("image_bytes")]
