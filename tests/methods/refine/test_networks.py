import numpy as np
import pytest
import tensorflow as tf

from tfcgan import TfcganError
from tfcgan.methods.refine import losses
from tfcgan.methods.refine.config import preset
from tfcgan.methods.refine.networks import FAMILIES, encoder
from tfcgan.nn import adversarial


def trainable(network):
    return sum(int(np.prod(weight.shape)) for weight in network.trainable_weights)


def test_the_paper_networks_have_the_published_sizes():
    paper, shape = FAMILIES["paper"], (28, 28, 1)
    convolutions = 16 * (128 * 512 + 512 * 256 + 256 * 128 + 128 * 64 + 64 * 1)
    generator = (138 * 128 + 128) + convolutions + 2 * (512 + 256 + 128 + 64)
    assert trainable(paper.generator(shape, 10, 128)) == generator == 3_821_824
    convolutions = 16 * (11 * 64 + 64 * 128 + 128 * 256 + 256 * 512 + 512 * 1)
    discriminator = convolutions + 2 * (128 + 256 + 512)
    assert trainable(paper.discriminator(shape, 10)) == discriminator == 2_773_760
    assert trainable(paper.classifier(shape, 10)) == 1_199_882


def test_the_paper_schedule_is_five_epochs_and_five_more():
    recipe = preset("paper", 50_000)
    assert (recipe.steps, recipe.steps * recipe.pretraining) == (3_910, 1_955)


@pytest.mark.parametrize(
    ("family", "shape"),
    [("slim", (size, size, 3)) for size in (16, 17, 32, 45, 128)] + [("paper", (24, 24, 3))],
)
def test_networks_fit_any_size(family, shape):
    family, label = FAMILIES[family], tf.one_hot([0, 3], 4)
    images = family.generator(shape, 4, 8)([tf.ones((2, 8)), label])
    assert images.shape == (2, *shape)
    assert family.discriminator(shape, 4)([images, label]).shape == (2,)
    assert family.classifier(shape, 4)(images).shape == (2, 4)
    assert encoder(shape, 4, 8)([images, label])[1].shape == (2, 8)


def test_the_paper_generator_names_its_limit():
    with pytest.raises(TfcganError, match="24 to 64"):
        FAMILIES["paper"].generator((128, 128, 1), 10, 128)


def test_losses_match_hand_computations():
    odds = np.log(np.float32([3, 1]))  # probabilities of 3/4 and 1/2
    assert float(adversarial.generator_loss(odds)) == pytest.approx(-np.log(3 / 4 * 1 / 2) / 2)
    both = -np.log(3 / 4 * 1 / 2 * 1 / 4 * 1 / 2) / 2
    assert float(adversarial.discriminator_loss(odds, odds)) == pytest.approx(both)
    smoothed = losses.cross_entropy(odds[None], np.float32([[1, 0]]), smoothing=0.2)
    assert float(smoothed) == pytest.approx(-0.9 * np.log(3 / 4) - 0.1 * np.log(1 / 4))
    redrawn = losses.reconstruction_loss(np.arctanh(np.float32([0.5])), np.float32([1]))
    assert float(redrawn) == pytest.approx(-784 * np.log(3 / 4))
    divergence = losses.divergence(np.float32([[2, 0]]), np.float32([[0, 1]]))
    assert float(divergence) == pytest.approx(2 + (np.e - 2) / 2)
