import numpy as np
import pytest
from support import shapes

from tfcgan.labels.graph import neighbour_graph
from tfcgan.labels.naming import name_clusters
from tfcgan.labels.noise import add_noise
from tfcgan.labels.spreading import neighbour_votes
from tfcgan.labels.start import infer_start


@pytest.mark.parametrize(("noise", "entropy"), [(0.9, None), (0.85, 1.5), (0.5, None)])
def test_mostly_wrong_labels_become_right(digits, noise, entropy):
    truth = digits.train.labels
    given = add_noise(truth, 10, noise, np.random.default_rng(5), entropy)
    start = infer_start(digits.train.images, given, 10, seed=0)
    assert (start.logits(given).argmax(axis=1) == truth).mean() > 0.96
    assert start.channel.noise == pytest.approx(noise, abs=0.04)


def test_clean_labels_win_where_clusters_are_not_the_classes(digits):
    ink = digits.train.images.sum(axis=(1, 2, 3))
    heavy = (ink > np.median(ink)).astype(int)
    start = infer_start(digits.train.images, heavy, 2, seed=0)
    assert (start.logits(heavy).argmax(axis=1) == heavy).mean() > 0.995


@pytest.mark.parametrize("classes", [2, 10])
def test_labels_that_the_images_say_nothing_about_stand(digits, classes):
    given = np.random.default_rng(5).integers(classes, size=5_000)
    start = infer_start(digits.train.images, given, classes, seed=0)
    assert not start.informed
    assert (start.logits(given).argmax(axis=1) == given).all()


def test_two_clusters_with_the_same_labels_are_not_named_with_certainty():
    cut = np.arange(300) % 3
    given = np.where(cut == 2, 2, np.arange(300) // 3 % 2)
    np.testing.assert_allclose(name_clusters(cut, given, 3).certainty, [0.5, 0.5, 1], atol=0.01)


def test_no_image_hears_its_own_label():
    rng = np.random.default_rng(0)
    graph = neighbour_graph(rng.normal(size=(2_000, 8)).astype(np.float32))
    given = rng.integers(4, size=2_000)
    votes = neighbour_votes(graph, given, 4, rng)
    assert (votes.argmax(axis=1) == given[:, None]).mean(axis=0).max() < 0.29


@pytest.mark.parametrize("images", [np.zeros((20, 16, 16, 3), np.uint8), shapes(20)[0]])
@pytest.mark.parametrize("classes", [2, 20])
def test_tiny_and_blank_sets_get_labels(images, classes):
    given = np.arange(20) % classes
    logits = infer_start(images, given, classes, seed=0).logits(given)
    assert logits.shape == (20, classes)
    assert np.isfinite(logits).all()
