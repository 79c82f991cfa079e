"""Bringing images to the square that a model sees. Training and exports share this code."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfcgan.settings import IMAGE_SIZES

LARGEST_DEFAULT_SIZE = 64
CHUNK = 1_024


def default_size(shape: Sequence[int | None]) -> int:
    """The images' own size, where they have one and it trains in minutes."""
    shorter = min(side or LARGEST_DEFAULT_SIZE for side in shape[:2])
    return max(IMAGE_SIZES[0], min(shorter, LARGEST_DEFAULT_SIZE))


def frame(images: tf.Tensor, size: int) -> tf.Tensor:
    """The central square of a uint8 image or batch, resized."""
    height, width = tf.shape(images)[-3], tf.shape(images)[-2]
    side = tf.minimum(height, width)
    top, left = (height - side) // 2, (width - side) // 2
    square = images[..., top : top + side, left : left + side, :]
    resized = tf.image.resize(square, (size, size), antialias=True)
    return tf.saturate_cast(tf.round(resized), tf.uint8)


def frame_all(images: np.ndarray, size: int) -> np.ndarray:
    if images.shape[1:3] == (size, size):
        return images
    return np.concatenate(
        [frame(images[i : i + CHUNK], size) for i in range(0, len(images), CHUNK)]
    )
