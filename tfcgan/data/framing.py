"""Bringing images to the square that a model sees. Training and exports share this code."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfcgan.data.photos import BACKDROP
from tfcgan.settings import IMAGE_SIZES

LARGEST_DEFAULT_SIZE = 64
CHUNK = 1_024


class Crop(NamedTuple):
    side: float  # as a share of the image's shorter side
    middle: float  # how far down the image the square's middle lies

    def box(self, image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The square's top, left and side, in pixels."""
        height, width = tf.unstack(tf.cast(tf.shape(image)[-3:-1], tf.float32))
        side = tf.maximum(tf.round(self.side * tf.minimum(height, width)), 1)
        top = tf.clip_by_value(self.middle * height - side / 2 + 0.01, 0, height - side)
        return tuple(tf.unstack(tf.cast([top, (width - side) / 2, side], tf.int32)))


CENTRE = Crop(1.0, 0.5)


def default_size(shape: Sequence[int | None]) -> int:
    """The images' own size, where they have one and it trains in minutes."""
    shorter = min(side or LARGEST_DEFAULT_SIZE for side in shape[:2])
    return max(IMAGE_SIZES[0], min(shorter, LARGEST_DEFAULT_SIZE))


def split_alpha(image: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The one or three planes of colour, and the one or no plane of alpha."""
    planes = tf.where(tf.shape(image)[-1] < 3, 1, 3)
    return image[..., :planes], image[..., planes:]


def frame(image: tf.Tensor, shape: Sequence[int], crop: Crop = CENTRE) -> tf.Tensor:
    """A uint8 image or batch with one to four channels, cropped and brought to `shape`."""
    top, left, side = crop.box(image)
    square = _opaque(image[..., top : top + side, left : left + side, :])
    resized = tf.image.resize(square, shape[:2], antialias=True) + tf.zeros(3)
    if shape[2] == 1:
        resized = tf.reduce_sum(resized * [0.299, 0.587, 0.114], axis=-1, keepdims=True)
    return tf.saturate_cast(tf.round(resized), tf.uint8)


def _opaque(image: tf.Tensor) -> tf.Tensor:
    colour, alpha = split_alpha(image)

    def blended() -> tf.Tensor:
        # This is traced for images without the plane too, so it is summed rather than picked.
        opacity = tf.reduce_sum(tf.cast(alpha, tf.float32), axis=-1, keepdims=True) / 255
        ink = opacity * (tf.cast(colour, tf.float32) - BACKDROP)
        return tf.cast(tf.round(BACKDROP + ink), colour.dtype)

    return tf.cond(tf.size(alpha) > 0, blended, lambda: colour)


def frame_all(images: np.ndarray, size: int) -> np.ndarray:
    if images.shape[1:3] == (size, size):
        return images
    shape, starts = (size, size, images.shape[-1]), range(0, len(images), CHUNK)
    return np.concatenate([frame(images[i : i + CHUNK], shape) for i in starts])
