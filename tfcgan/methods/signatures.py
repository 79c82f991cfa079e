"""Graph pieces that every method's export uses. Each row of a request stands alone."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from tfcgan.data.framing import frame
from tfcgan.methods.job import Signature
from tfcgan.nn.pixels import to_signed


def strings(name: str) -> tf.TensorSpec:
    return tf.TensorSpec([None], tf.string, name)


def positions(wanted: tf.Tensor, names: Sequence[str], kind: str) -> tf.Tensor:
    """Where each wanted name is in `names`. An unknown one fails the request."""
    matches = wanted[:, None] == tf.constant(names)
    known = tf.reduce_any(matches, axis=1)
    message = [f"unknown {kind}", wanted[~known][:1], "known: " + ", ".join(names)]
    with tf.control_dependencies([tf.debugging.Assert(tf.reduce_all(known), message)]):
        return tf.argmax(tf.cast(matches, tf.int32), axis=1)


def decode(image_bytes: tf.Tensor, channels: int) -> tf.Tensor:
    """One encoded image as uint8."""
    # Not every decoder can be asked for grey.
    colour = tf.io.decode_image(image_bytes, expand_animations=False)
    colour.set_shape([None, None, None])
    colour = tf.cond(
        tf.shape(colour)[-1] < 3,
        lambda: tf.tile(colour[..., :1], [1, 1, 3]),
        lambda: colour[..., :3],
    )
    colour.set_shape([None, None, 3])
    if channels == 3:
        return colour
    return tf.saturate_cast(
        tf.round(tf.image.rgb_to_grayscale(tf.cast(colour, tf.float32))), tf.uint8
    )


def classify_signature(
    probabilities: Callable[[tf.Tensor], tf.Tensor], shape: Sequence[int], names: Sequence[str]
) -> Signature:
    size, _, channels = shape

    def classify(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = tf.map_fn(
            lambda row: frame(decode(row, channels), size),
            image_bytes,
            fn_output_signature=tf.TensorSpec(shape, tf.uint8),
        )
        return {
            "probabilities": probabilities(to_signed(images)),
            # Server-side batching needs a row of every output for each row of the request.
            "names": tf.tile(tf.constant([names]), [tf.shape(image_bytes)[0], 1]),
        }

    return classify, [strings("image_bytes")]
