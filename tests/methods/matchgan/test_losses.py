import numpy as np
import pytest
import tensorflow as tf

from tfcgan import Schema
from tfcgan.methods.matchgan import losses, networks, pretext
from tfcgan.nn.draws import Draws

ODDS = np.log(np.float32([[3, 1], [1, 1]]))


def test_the_paper_networks_have_the_published_sizes():
    assert networks.paper_generator((128, 128, 3), 5).count_params() == 8_430_528
    discriminator = networks.paper_discriminator((128, 128, 3), 5)
    assert discriminator.count_params() == 44_762_048
    assert networks.head(2 * discriminator.outputs[2].shape[1], 2).count_params() == 32_768


@pytest.mark.parametrize("shape", [(16, 16, 1), (27, 27, 3), (100, 100, 3)])
def test_the_slim_networks_fit_any_size_and_no_change_is_no_change(shape):
    images = tf.random.uniform((2, *shape), -1, 1)
    edited = networks.slim_generator(shape, 2)([images, tf.constant([[0.0, 0], [0, 1]])]).numpy()
    assert (edited == images.numpy()).all(axis=(1, 2, 3)).tolist() == [True, False]
    assert networks.slim_discriminator(shape, 2)(images)[1].shape == (2, 2)
    assert networks.classifier(shape, 2)(images).shape == (2, 2)


def test_critic_and_cycle_losses():
    assert float(losses.critic_loss(np.float32([[1, 3]]), np.float32([[0, 1]]))) == -1.5
    images = np.float32([1, -3, 8, 8]).reshape(2, 2, 1, 1)
    assert float(losses.distance(images, 0 * images, np.float32([1, 0]))) == 1


def test_the_class_loss_sums_attributes_and_averages_images():
    labels = np.float32([[1, 0], [0, 1]])
    sigmoids = -np.log(3 / 4 * 1 / 2 * 1 / 2 * 1 / 2) / 2
    assert float(losses.class_loss(Schema("ab", ["ab"]), ODDS, labels)) == pytest.approx(sigmoids)
    softmax = -np.log(3 / 4 * 1 / 2) / 2
    assert float(losses.class_loss(Schema("ab", classes=True), ODDS, labels)) == pytest.approx(
        softmax
    )


def test_the_penalty_is_on_the_sum_of_patches_between_real_and_fake():
    real, fake = tf.constant([6.0, 8], shape=(1, 2, 1, 1)), tf.zeros((1, 2, 1, 1))
    # Halfway is (3, 4), where the slope of the summed x^2 / 2 has length 5.
    penalty = losses.gradient_penalty(lambda x: x**2 / 2, real, fake, tf.constant([0.5]))
    assert float(penalty) == pytest.approx(16)


def test_the_penalty_stays_finite_at_a_zero_gradient():
    weight, images = tf.Variable(0.0), tf.ones((2, 2, 2, 1))
    with tf.GradientTape() as tape:
        penalty = losses.gradient_penalty(lambda x: weight * x, images, images, tf.zeros(2))
    assert float(penalty) == pytest.approx(1, abs=1e-4)
    assert np.isfinite(tape.gradient(penalty, weight))


def test_match_and_triplet_losses():
    embedding, vectors = tf.constant([[0.0], [0], [3], [3]]), tf.constant([[0.0], [0], [1], [1]])
    arguments = embedding, vectors, tf.ones(4), Draws(0, 0, 4)

    def head(pair):  # the odds against a match are e to the distance
        apart = tf.abs(pair[:, 0] - pair[:, 1])
        return tf.stack([apart, 0 * apart], axis=1)

    wanted = (np.log(2) + np.log(1 + np.exp(-3))) / 2
    assert float(pretext.match(head, *arguments)) == pytest.approx(wanted)
    assert float(pretext.triplet(5, *arguments)) == pytest.approx(0 - 3 + 5, abs=1e-4)


def test_the_rotation_loss_is_low_only_for_a_head_that_sees_the_turn():
    images = tf.tile(tf.constant([1.0, 0, 0, 0], shape=(1, 2, 2, 1)), [4, 1, 1, 1])

    def corners(x):  # counter-clockwise from the top left
        return tf.gather(tf.reshape(x, (4, 4)), [0, 2, 3, 1], axis=1)

    loss = pretext.rotation(lambda x: np.log(7) * x, corners, images, Draws(0, 0, 4))
    assert float(loss) == pytest.approx(-np.log(7 / 10))


def test_guidance_is_cross_entropy_summed_over_groups():
    log_options, wanted = (
        np.log(np.float32([[[0.25, 0.75], [0.5, 0.5]]])),
        np.float32([[[0, 1], [0.9, 0.1]]]),
    )
    assert float(losses.guidance_loss(log_options, wanted)) == pytest.approx(-np.log(0.75 * 0.5))
