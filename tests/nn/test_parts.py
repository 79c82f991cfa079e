import keras
import numpy as np
import pytest
import tensorflow as tf
from support import on_cpus

from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.draws import Draws
from tfcgan.nn.layers import fold, through, unfold


def noise(replicas, seed=0, step=0):
    def draw():
        draws = Draws(seed, step, 8 // replicas)
        return tf.stack([draws.normal(5), draws.normal(5)], axis=1)

    strategy = on_cpus(replicas)
    return np.concatenate(strategy.experimental_local_results(strategy.run(draw)))


def test_noise_does_not_depend_on_the_number_of_replicas():
    np.testing.assert_array_equal(noise(2), noise(1))


def test_no_two_rows_steps_seeds_or_calls_share_their_noise():
    numbers = np.stack([noise(2), noise(2, step=1), noise(2, seed=1)])
    assert len(np.unique(numbers)) == numbers.size


def test_fused_adam_is_adam():
    ends = []
    for kind in Adam, keras.optimizers.Adam:
        weight, optimizer = keras.Variable([1.0, -2.0, 3.0]), kind(0.1, 0.5, 0.99, 1e-8)
        for _ in range(5):
            optimizer.apply([tf.sin(weight)], [weight])
        ends.append(weight.numpy())
    np.testing.assert_allclose(*ends, rtol=1e-5)


@pytest.mark.parametrize("steps", [1, 2, 9, 4_000])
def test_the_rate_is_positive_at_every_step_of_any_run(steps):
    rates = np.array([warm_cosine(0.01, steps)(step) for step in {0, steps // 2, steps - 1}])
    assert ((rates > 0) & (rates <= 0.01)).all()


def test_folding_is_space_to_depth_and_unfolds():
    images = tf.random.uniform((2, 6, 6, 3))
    folded = through(fold(6, 3), images)
    np.testing.assert_array_equal(folded, tf.nn.space_to_depth(images, 2))
    np.testing.assert_array_equal(through(unfold(6, 3), folded), images)
