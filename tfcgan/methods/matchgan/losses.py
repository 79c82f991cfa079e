"""Each loss is a mean over the batch. Equations are the paper's."""

from collections.abc import Callable

import tensorflow as tf
from keras import KerasTensor as Tensor
from keras import ops

from tfcgan.labels.schema import Schema

TINY = 1e-12


def critic_loss(real_scores: Tensor, fake_scores: Tensor) -> Tensor:
    """Equation 1, without its penalty."""
    return ops.mean(fake_scores) - ops.mean(real_scores)


def gradient_penalty(
    score: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, shares: Tensor
) -> Tensor:
    """Equation 1's last term, on the sum of the patch scores."""
    between = fake + shares[:, None, None, None] * (real - fake)
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(between)
        scores = score(between)
    slopes = tape.gradient(scores, between)
    return ops.mean((_length(slopes, axis=(1, 2, 3)) - 1) ** 2)


def class_loss(schema: Schema, logits: Tensor, labels: Tensor) -> Tensor:
    """Equations 2 and 3: summed over the known attributes, or a softmax over classes."""
    return -ops.mean(schema.ungrouped().log_likelihood(logits, labels))


def distance(images: Tensor, others: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """The mean L1 distance of Equation 4."""
    return ops.mean(weights * ops.mean(ops.abs(images - others), axis=(1, 2, 3)))


def choice_loss(logits: Tensor, right: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Cross-entropy: of the match head (Equations 6 and 7), or of the rotation head."""
    return ops.mean(weights * ops.sparse_categorical_crossentropy(right, logits, from_logits=True))


def triplet_loss(
    anchor: Tensor, same: Tensor, other: Tensor, weights: Tensor, margin: float
) -> Tensor:
    gap = _length(anchor - same, axis=1) - _length(anchor - other, axis=1)
    return ops.mean(weights * ops.relu(gap + margin))


def guidance_loss(log_options: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy from the wanted probabilities, summed over the groups."""
    return -ops.mean(ops.sum(wanted * log_options, axis=(1, 2)))


def _length(vectors: Tensor, axis: int | tuple[int, ...]) -> Tensor:
    # The square root's slope is infinite at zero.
    return ops.sqrt(ops.sum(ops.square(vectors), axis=axis) + TINY)
