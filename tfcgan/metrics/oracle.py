"""The judge of a generator: a classifier that has seen the true labels."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from tqdm import trange

from tfcgan.data.batches import shuffled
from tfcgan.data.dataset import Split
from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.augment import warp
from tfcgan.nn.draws import Draws
from tfcgan.nn.model import Player
from tfcgan.nn.pixels import chunked, to_signed

BATCH_SIZE = 128
RATE = 3e-3


def train_oracle(network: keras.Sequential, truth: Split, steps: int, seed: int) -> None:
    player = Player([network], Adam(warm_cosine(RATE, steps)))

    @tf.function(autograph=False)
    def learn(images: tf.Tensor, labels: tf.Tensor) -> None:
        draws = Draws(seed, player.optimizer.iterations, BATCH_SIZE)
        warped = warp(to_signed(images), draws)
        with tf.GradientTape() as tape:
            logits = draws.with_dropout(network, warped)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        player.descend(tape, loss)

    order = shuffled(len(truth), BATCH_SIZE, seed)
    for step in trange(steps, desc="oracle", unit="step", leave=False, disable=None):
        batch = truth.take(order(step))
        learn(batch.images, batch.labels)


def verdicts(network: keras.Sequential) -> Callable[[np.ndarray], np.ndarray]:
    """A function from uint8 images to their classes."""
    return chunked(lambda images: tf.argmax(network(to_signed(images), training=False), axis=1))
