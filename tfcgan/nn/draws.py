"""Random numbers that depend on the seed, the step and the row of the global batch."""

from collections.abc import Callable

import keras
import tensorflow as tf

DRAWS_PER_SEED = 1_000


class Draws:
    """One training step's randomness. Each call gives new numbers, one row for each image.

    Keras's own seed generators repeat their numbers on every replica and are not checkpointed.
    Here each replica draws for the whole batch and keeps its rows, so neither the number of
    replicas nor a restart changes a run.
    """

    def __init__(self, seed: int, step: tf.Tensor, rows: tf.Tensor | int) -> None:
        context = tf.distribute.get_replica_context()
        self._first = context.replica_id_in_sync_group * rows
        self._count, self.total = rows, context.num_replicas_in_sync * rows
        self.rows = self._first + tf.range(rows)  # this replica's places in the global batch
        self._stream, self._step = seed * DRAWS_PER_SEED, tf.cast(step, tf.int64)

    def normal(self, *shape: int) -> tf.Tensor:
        return self._draw(tf.random.stateless_normal, shape)

    def uniform(self, *shape: int) -> tf.Tensor:
        """From 0 to 1."""
        return self._draw(tf.random.stateless_uniform, shape)

    def signed(self, *shape: int) -> tf.Tensor:
        """From -1 to 1."""
        return 2 * self.uniform(*shape) - 1

    def integers(self, limit: int) -> tf.Tensor:
        return tf.minimum(tf.cast(self.uniform() * limit, tf.int32), limit - 1)

    def with_dropout(self, network: keras.Sequential, x: tf.Tensor) -> tf.Tensor:
        """Run a network for training, with its dropout masks drawn here."""
        for layer in network.layers:
            if isinstance(layer, keras.layers.Dropout):
                kept = self.uniform(*x.shape[1:]) >= layer.rate
                x *= tf.cast(kept, x.dtype) / (1 - layer.rate)
            else:
                x = layer(x, training=True)
        return x

    def shared(self, *shape: int) -> tf.Tensor:
        """From 0 to 1, and the same on every replica."""
        return tf.random.stateless_uniform(shape, self._key())

    def _draw(self, sampler: Callable[..., tf.Tensor], shape: tuple[int, ...]) -> tf.Tensor:
        numbers = sampler([self.total, *shape], self._key())
        return tf.slice(numbers, [self._first] + [0] * len(shape), [self._count, *shape])

    def _key(self) -> tf.Tensor:
        self._stream += 1
        return tf.stack([tf.constant(self._stream, tf.int64), self._step])
