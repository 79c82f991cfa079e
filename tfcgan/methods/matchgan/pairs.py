"""Target attributes, and pairs of images, chosen over the global batch."""

from typing import NamedTuple

import tensorflow as tf

from tfcgan.labels.schema import Schema
from tfcgan.nn.draws import Draws

CANDIDATES = 256
EXTRA_CHANGE = 0.15  # the chance that each other group changes along with the chosen one


class Partners(NamedTuple):
    """For each of this replica's rows, a row of the global batch, and 1 if there is one."""

    same: tf.Tensor
    has_same: tf.Tensor
    other: tf.Tensor
    has_other: tf.Tensor


def everyone(rows: tf.Tensor) -> tf.Tensor:
    """The rows of all replicas. Gradients flow back to each."""
    context = tf.distribute.get_replica_context()
    return context.all_gather(rows, axis=0) if context.num_replicas_in_sync > 1 else rows


def partners(vectors: tf.Tensor, usable: tf.Tensor, draws: Draws) -> Partners:
    """At random and without mining. Only rows that are `usable` take part."""
    equal = tf.reduce_all(vectors[:, None] == everyone(vectors), axis=-1)
    allowed = usable[:, None] * everyone(usable) * (1 - tf.one_hot(draws.rows, draws.total))
    luck = allowed * (1 + draws.uniform(draws.total))

    def best(among: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        chances = tf.where(among, luck, 0)
        return tf.argmax(chances, axis=1), tf.sign(tf.reduce_max(chances, axis=1))

    return Partners(*best(equal), *best(~equal))


def pairs(found: Partners, draws: Draws) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each row's partner, whether they match, and the pair's weight. Every other row matches."""
    matches = draws.rows % 2 == 0
    partner = tf.where(matches, found.same, found.other)
    return partner, tf.cast(matches, tf.int32), tf.where(matches, found.has_same, found.has_other)


def interleaved_targets(schema: Schema, count: int, draws: Draws) -> tf.Tensor:
    """`count` distinct vectors, uniformly drawn, which the rows take in turn."""
    candidates = schema.draw(draws.shared(CANDIDATES, len(schema.counts)))
    distinct = tf.raw_ops.UniqueV2(x=candidates, axis=[0]).y[:count]
    return tf.gather(distinct, draws.rows % tf.shape(distinct)[0])


def nearby_choices(schema: Schema, choices: tf.Tensor, draws: Draws) -> tf.Tensor:
    """Each image's choices with one group changed, and now and then more: what users ask for."""
    groups = len(schema.counts)
    # A group with more options has more edits to learn.
    chosen = tf.argmax(draws.uniform(groups) ** (1 / (schema.counts - 1) ** 0.5), axis=1)
    changed = tf.one_hot(chosen, groups) + draws.uniform(groups) >= 1 - EXTRA_CHANGE * 2 / max(
        2, groups - 1
    )
    steps = 1 + tf.cast(draws.uniform(groups) * (schema.counts - 1), choices.dtype)
    return tf.where(changed, choices + steps, choices)
