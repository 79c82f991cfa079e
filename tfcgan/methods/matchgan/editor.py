"""Editing with trained networks: framed images, and whole photos."""

import math

import keras
import numpy as np
import tensorflow as tf

from tfcgan.data.framing import Crop, split_alpha
from tfcgan.labels.schema import Schema
from tfcgan.methods.matchgan import edits
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.networks import FAMILIES
from tfcgan.nn.pixels import chunked, to_bytes, to_signed

# Below the first probability an attribute counts as absent, and above the second as present.
ABSENT, PRESENT = 0.1, 0.9
FADE = 0.1  # an edit fades out this far past the crop, in sides of the crop


class Editor:
    def __init__(
        self, generator: keras.Model, classifier: keras.Model, schema: Schema, recipe: Recipe
    ) -> None:
        self._generator, self._classifier, self._schema = generator, classifier, schema
        self._learned = schema if recipe.teaching else schema.ungrouped()
        self._relative = FAMILIES[recipe.networks].relative
        self._boost = recipe.boost
        self._edit = chunked(
            lambda x, asked: to_bytes(to_signed(x) + self.difference(to_signed(x), asked)), 50
        )

    def set_one(self, images: np.ndarray, attribute: int, values: np.ndarray) -> np.ndarray:
        """Framed uint8 images, each with that attribute at its value."""
        asked = np.full((len(images), len(self._schema.names)), edits.LEFT_ALONE, np.float32)
        asked[:, attribute] = values
        return self._edit(images, asked)

    def probabilities(self, images: tf.Tensor) -> tf.Tensor:
        return self._learned.probabilities(self._classifier(images, training=False))

    def difference(self, images: tf.Tensor, asked: tf.Tensor) -> tf.Tensor:
        """What to add to framed images. Nothing, where they are as asked already."""
        current = tf.clip_by_value((self.probabilities(images) - ABSENT) / (PRESENT - ABSENT), 0, 1)
        target = edits.apply(asked, current, self._schema)
        condition = target - current if self._relative else target
        change = self._generator([images, condition], training=False) - images
        edited = tf.clip_by_value(images + self._boost * change, -1, 1)
        changed = tf.reduce_any(target != current, axis=1)
        return tf.where(changed[:, None, None, None], edited - images, 0)


def paste(photo: tf.Tensor, difference: tf.Tensor, crop: Crop) -> tf.Tensor:
    """Add a framed image's difference to its uint8 photo, which so keeps its own detail."""
    colour, alpha = split_alpha(photo)
    top, left, side = tf.unstack(tf.cast(crop.box(photo), tf.float32))
    size = difference.shape[0]
    # Past the crop, the nearest edge's difference fades, so that no seam shows.
    margin = math.ceil(FADE * size) + 2
    places = np.arange(-margin, size + margin)
    nearest = places.clip(0, size - 1)
    fade = np.minimum(1, (margin - np.abs(places - nearest)) / (margin - 2))
    faded = tf.gather(tf.gather(difference, nearest), nearest, axis=1)
    faded *= 127.5 * np.outer(fade, fade)[..., None]
    scale = side / size
    grown = tf.raw_ops.ScaleAndTranslate(
        images=faded[None],
        size=tf.shape(photo)[:2],
        scale=[scale, scale],
        translation=[top - margin * scale, left - margin * scale],
        kernel_type="keyscubic",
    )[0]
    edited = tf.cast(tf.clip_by_value(tf.cast(colour, tf.float32) + grown + 0.5, 0, 255), tf.uint8)
    return tf.concat([edited, alpha], axis=-1)
