"""A judge of attributes that shares no weights, layout or loss with any run's own classifier."""

import hashlib
from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from tfcgan.data.batches import shuffled, stream
from tfcgan.data.store import Images
from tfcgan.files import cached
from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.hardware import best_precision, precision
from tfcgan.nn.pixels import chunked

BATCH_SIZE, SEED = 64, 1_000

Judge = Callable[[np.ndarray], np.ndarray]  # uint8 images to logits


def train_judge(images: Images, labels: np.ndarray, steps: int, mirror: bool) -> Judge:
    """`labels` has a 1, 0 or -1 for each image and attribute. The weights are cached."""
    rows = np.flatnonzero((labels >= 0).any(axis=1))
    order, shift = shuffled(len(rows), BATCH_SIZE, SEED), images.shape[1] // 16
    keras.utils.set_random_seed(SEED)
    with precision(best_precision()):
        stack = [keras.Input(images.shape[1:]), layers.Rescaling(1 / 64, -2)]
        for width, kernel, stride in (24, 4, 2), (48, 4, 2), (48, 3, 1), (96, 4, 2), (128, 4, 2):
            stack.append(layers.Conv2D(width, kernel, stride, "same", activation="relu"))
        stack += [layers.Flatten(), layers.Dropout(0.3), layers.Dense(128, "relu")]
        network = keras.Sequential([*stack, layers.Dense(labels.shape[1], dtype="float32")])

    def batch_at(step: int) -> tuple[np.ndarray, np.ndarray]:
        chosen, rng = rows[order(step)], np.random.default_rng(step)
        moved = np.roll(images[chosen], rng.integers(-shift, shift + 1, 2), axis=(1, 2))
        moved = moved[:, :, :: rng.choice([-1, 1]) if mirror else 1]
        return moved.astype(np.float32), labels[chosen].astype(np.float32)

    def loss(truth: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
        return ops.mean(ops.where(truth < 0, 0, ops.softplus(logits) - truth * logits), axis=1)

    def trained() -> np.ndarray:
        network.compile(Adam(warm_cosine(2e-3, steps)), loss, jit_compile=False)
        network.fit(stream(batch_at), steps_per_epoch=steps, shuffle=False, verbose=0)
        return np.concatenate([weight.ravel() for weight in network.get_weights()])

    digest = hashlib.sha256(repr((images.shape, steps, mirror)).encode() + labels.tobytes())
    for at in range(0, len(rows), BATCH_SIZE):
        digest.update(images[rows[at : at + BATCH_SIZE]].tobytes())
    flat = cached("judges", digest.hexdigest(), trained)
    for weight in network.weights:
        own, flat = np.split(flat, [np.prod(weight.shape)])
        weight.assign(own.reshape(weight.shape))
    return chunked(lambda batch: network(tf.cast(batch, tf.float32), training=False))
