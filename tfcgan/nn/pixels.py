"""Between uint8 images and the range from -1 to 1 that networks use."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf


def to_signed(images: tf.Tensor) -> tf.Tensor:
    """Images that are already floats are taken to be in range."""
    signed = tf.cast(images, tf.float32)
    return signed if tf.as_dtype(images.dtype).is_floating else signed / 127.5 - 1


def to_bytes(images: tf.Tensor) -> tf.Tensor:
    return tf.saturate_cast(tf.round((images + 1) * 127.5), tf.uint8)


def chunked(function: Callable[..., tf.Tensor], rows: int = 256) -> Callable[..., np.ndarray]:
    """Make a function of batches take arrays of any length, in bounded memory."""
    graph = tf.function(function, reduce_retracing=True, autograph=False)

    def run(*arrays: np.ndarray) -> np.ndarray:
        starts = range(0, len(arrays[0]), rows)
        return np.concatenate([graph(*(a[i : i + rows] for a in arrays)) for i in starts])

    return run
