"""Editing with trained networks: framed images, and whole photos."""

import keras
import tensorflow as tf

from tfcgan.data.framing import Crop, split_alpha
from tfcgan.labels.schema import Schema
from tfcgan.methods.matchgan import edits
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.networks import FAMILIES

# Below the first probability an attribute counts as absent, and above the second as present.
ABSENT, PRESENT = 0.3, 0.7
FADE = 0.1  # an edit fades out this far past the crop, in sides of the crop


class Editor:
    def __init__(
        self, generator: keras.Model, classifier: keras.Model, schema: Schema, recipe: Recipe
    ) -> None:
        self._generator, self._classifier, self._schema = generator, classifier, schema
        self._learned = schema if recipe.teaching else schema.ungrouped()
        self._relative = FAMILIES[recipe.networks].relative

    def probabilities(self, images: tf.Tensor) -> tf.Tensor:
        return self._learned.probabilities(self._classifier(images, training=False))

    def difference(self, images: tf.Tensor, asked: tf.Tensor) -> tf.Tensor:
        """What to add to framed images. Nothing, where they are as asked already."""
        current = tf.clip_by_value((self.probabilities(images) - ABSENT) / (PRESENT - ABSENT), 0, 1)
        target = edits.apply(asked, current, self._schema)
        condition = target - current if self._relative else target
        edited = tf.clip_by_value(self._generator([images, condition], training=False), -1, 1)
        changed = tf.reduce_any(target != current, axis=1)
        return tf.where(changed[:, None, None, None], edited - images, 0)


def paste(photo: tf.Tensor, difference: tf.Tensor, crop: Crop) -> tf.Tensor:
    """Add a framed image's difference to its uint8 photo, which so keeps its own detail."""
    colour, alpha = split_alpha(photo)
    top, left, side = crop.box(photo)
    grown = tf.image.resize(127.5 * difference, [side, side], "bicubic", antialias=True)
    for axis, start in (0, top), (1, left):
        # Past the crop, the nearest edge's difference fades, so that no seam shows.
        places = tf.range(tf.shape(photo)[axis]) - start
        nearest = tf.clip_by_value(places, 0, side - 1)
        fade = tf.maximum(1 - tf.cast(tf.abs(places - nearest) / side, tf.float32) / FADE, 0)
        grown = tf.gather(grown, nearest, axis=axis) * tf.reshape(fade, [-1, 1, 1][: 3 - axis])
    edited = tf.saturate_cast(tf.round(tf.cast(colour, tf.float32) + grown), tf.uint8)
    return tf.concat([edited, alpha], axis=-1)
