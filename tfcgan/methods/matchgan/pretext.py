"""The self-supervised tasks that D learns from real images and G from its translations."""

from collections.abc import Callable

import keras
import tensorflow as tf

from tfcgan.methods.matchgan import losses
from tfcgan.methods.matchgan.pairs import everyone, pairs, partners
from tfcgan.nn.draws import Draws

ROTATION_WEIGHTS = {"discriminator": 1.0, "generator": 0.2}  # Chen et al. 2019


def match(
    head: keras.Model, embedding: tf.Tensor, vectors: tf.Tensor, usable: tf.Tensor, draws: Draws
) -> tf.Tensor:
    partner, matches, weights = pairs(partners(vectors, usable, draws), draws)
    logits = head(tf.concat([embedding, _rows(everyone(embedding), partner)], axis=1))
    return losses.choice_loss(logits, matches, weights)


def triplet(
    margin: float, embedding: tf.Tensor, vectors: tf.Tensor, usable: tf.Tensor, draws: Draws
) -> tf.Tensor:
    found, pool = partners(vectors, usable, draws), everyone(embedding)
    same, other = _rows(pool, found.same), _rows(pool, found.other)
    return losses.triplet_loss(embedding, same, other, found.has_same * found.has_other, margin)


def rotation(
    head: keras.Model, embed: Callable[[tf.Tensor], tf.Tensor], images: tf.Tensor, draws: Draws
) -> tf.Tensor:
    turns = draws.rows % 4
    views = tf.stack([tf.image.rot90(images, k) for k in range(4)])
    turned = tf.einsum("bk,kbhwc->bhwc", tf.one_hot(turns, 4), views)
    return losses.choice_loss(head(embed(turned)), turns)


def _rows(pool: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """`tf.gather`, whose sparse gradient could not cross between replicas."""
    return tf.one_hot(rows, tf.shape(pool)[0]) @ pool
