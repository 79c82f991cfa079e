"""Batches that follow from the seed and the step alone, so that a run resumes exactly."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


def shuffled(count: int, batch_size: int, seed: int) -> Callable[[int], np.ndarray]:
    """A function from a step to its rows. Every pass over the rows has its own order."""

    @functools.lru_cache(maxsize=2)
    def order(epoch: int) -> np.ndarray:
        return np.random.default_rng([seed, count, epoch]).permutation(count)

    def rows(step: int) -> np.ndarray:
        epoch, offset = divmod(step * batch_size, count)
        parts = [order(epoch)[offset : offset + batch_size]]
        while missing := batch_size - sum(map(len, parts)):
            parts.append(order(epoch + len(parts))[:missing])
        return np.concatenate(parts)

    return rows


def stream(batch_at: Callable[[int], Any], first_step: int = 0) -> tf.data.Dataset:
    """The endless data set of `batch_at(step)`, which returns a tuple of arrays."""
    signature = tf.nest.map_structure(
        lambda array: tf.TensorSpec((None, *array.shape[1:]), array.dtype), batch_at(first_step)
    )
    batches = tf.data.Dataset.from_generator(
        lambda: map(batch_at, itertools.count(first_step)), output_signature=signature
    )
    options = tf.data.Options()
    options.autotune.enabled = False  # `fit` would end by waiting up to a minute for its thread
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    # Unless `repeat` declares it endless, a strategy spends 3 ms a step looking for its end.
    return batches.repeat().prefetch(2).with_options(options)
