import keras
import numpy as np
import pytest
import tensorflow as tf

from tfcgan.methods.matchgan import networks as matchgan
from tfcgan.methods.refine import networks as refine
from tfcgan.nn import winograd
from tfcgan.nn.quick import quickened


def difference(found, wanted):
    return np.linalg.norm(found - wanted) / (np.linalg.norm(wanted) + 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_every_plan_is_the_convolution(seed):
    rng = np.random.default_rng(seed)
    side, size, stride = (int(rng.integers(1, high)) for high in (20, 5, 3))
    small = -(-side // stride)
    padding = max(0, (small - 1) * stride + size - side) // 2
    x, y, kernel = (
        tf.constant(rng.normal(size=shape), tf.float32)
        for shape in [(2, side, side, 3), (2, small, small, 5), (size, size, 3, 5)]
    )
    forward = tf.nn.conv2d(x, kernel, stride, "SAME")
    backward = tf.nn.conv2d_transpose(y, kernel, x.shape, stride, "SAME")
    for plan in winograd.plans(side, small, size, stride, padding):
        assert difference(winograd.convolve(x, kernel, plan), forward) < 3e-4
        assert difference(winograd.convolve(y, kernel, plan.transposed()), backward) < 3e-4


@pytest.mark.parametrize(
    ("build", "arguments", "penalised"),
    [
        (refine.paper_generator, [(28, 28, 1), 3, 8], False),
        (refine.paper_discriminator, [(28, 28, 1), 3], False),
        (refine.paper_classifier, [(28, 28, 1), 3], None),
        (matchgan.paper_generator, [(16, 16, 3), 2], False),
        (matchgan.paper_discriminator, [(16, 16, 3), 2], True),
    ],
)
def test_a_quickened_network_learns_the_same(build, arguments, penalised):
    keras.utils.set_random_seed(0)
    network = build(*arguments)
    inputs = [tf.random.normal((4, *each.shape[1:])) for each in network.inputs]
    first = network.get_weights()

    def step(model):
        network.set_weights(first)
        with tf.GradientTape() as tape:
            with tf.GradientTape() as inner:
                inner.watch(inputs[0])
                given = inputs if inputs[1:] else inputs[0]
                output = tf.nest.flatten(model(given, training=penalised is not None))[0]
            loss = tf.reduce_sum(tf.sin(3 * output))
            if penalised:
                loss += 100 * tf.reduce_sum(inner.gradient(output, inputs[0]) ** 2)
        weights = [weight.value for weight in network.trainable_weights]
        slopes = tape.gradient(loss, weights, unconnected_gradients="zero")
        statistics = [weight.numpy() for weight in network.non_trainable_weights]
        return [output, *statistics], np.concatenate([np.ravel(slope) for slope in slopes])

    (values, slopes), (wanted_values, wanted) = step(quickened(network, 128)), step(network)
    assert max(map(difference, values, wanted_values, strict=True)) < 5e-4
    assert difference(slopes, wanted) < 0.02  # rounding puts a few units across a ReLU's corner
