"""An attribute classifier that shares no weights, layout or loss with any run's own."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tfcgan.data.batches import shuffled, stream
from tfcgan.data.dataset import Split
from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.hardware import Hardware, precision
from tfcgan.nn.pixels import chunked

STEPS, BATCH_SIZE, SHIFT = 1_800, 64, 4


def judge(train: Split, weights: Path) -> Callable[[np.ndarray], np.ndarray]:
    """From uint8 faces to logits. It is trained once, and kept in `weights`."""
    keras.utils.set_random_seed(1_000)
    with precision(Hardware.detect().precision):
        stack = [keras.Input(train.images.shape[1:]), layers.Rescaling(1 / 64, -2)]
        for width, kernel, stride in (24, 4, 2), (48, 4, 2), (48, 3, 1), (96, 4, 2), (128, 4, 2):
            stack.append(layers.Conv2D(width, kernel, stride, "same", activation="relu"))
        stack += [layers.Flatten(), layers.Dropout(0.3), layers.Dense(128, "relu")]
        network = keras.Sequential([*stack, layers.Dense(train.labels.shape[1], dtype="float32")])
    if weights.exists():
        network.load_weights(weights)
    else:
        order = shuffled(len(train), BATCH_SIZE, 1_000)

        def batch_at(step: int) -> tuple[np.ndarray, np.ndarray]:
            batch, rng = train.take(order(step)), np.random.default_rng(step)
            moved = np.roll(batch.images, rng.integers(-SHIFT, SHIFT + 1, 2), axis=(1, 2))
            return np.float32(moved[:, :, :: rng.choice([-1, 1])]), np.float32(batch.labels)

        loss = keras.losses.BinaryCrossentropy(from_logits=True)
        network.compile(Adam(warm_cosine(2e-3, STEPS)), loss, jit_compile=False)
        network.fit(stream(batch_at), steps_per_epoch=STEPS, shuffle=False, verbose=0)
        network.optimizer = None
        network.save_weights(weights)
    return chunked(lambda images: network(tf.cast(images, tf.float32), training=False))


def equal_error_thresholds(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each attribute, the logit at which as many with it are missed as without it."""
    thresholds = []
    for scores, truth in zip(logits.T, labels.T == 1, strict=True):
        above = scores[:, None] > scores
        imbalance = np.abs((~above[truth]).mean(axis=0) - above[~truth].mean(axis=0))
        thresholds.append(scores[imbalance.argmin()])
    return np.array(thresholds)
