import numpy as np
import pytest
from sklearn.preprocessing import normalize
from support import shapes

from tfcgan.labels import start as starts
from tfcgan.labels.choice import SHAPES, Embeddings
from tfcgan.labels.embedding import embed
from tfcgan.labels.graph import neighbour_graph
from tfcgan.labels.naming import name_clusters
from tfcgan.labels.noise import add_noise
from tfcgan.labels.picking import pick
from tfcgan.labels.spreading import gather_votes
from tfcgan.labels.start import infer_start
from tfcgan.labels.subsets import shots_of_each


@pytest.fixture(scope="module")
def embedded(digits):
    rows = np.arange(0, 5_000, 2)
    return embed(digits.train.images, rows), digits.train.labels[rows]


def labelled(embedding, given, classes):
    start = infer_start(embedding, given, classes, seed=0)
    posterior = start.posterior(given)
    return posterior.argmax(axis=1), posterior.max(axis=1) * start.certainty


def blobs(count, classes, spread=0.1):
    rng, truth = np.random.default_rng(0), np.arange(count) % classes
    points = normalize(rng.normal(size=(classes, 16)))[truth] + rng.normal(0, spread, (count, 16))
    return normalize(points).astype(np.float32), truth


def keeping(truth, rows):
    return np.where(np.isin(np.arange(len(truth)), rows), truth, -1)


@pytest.mark.parametrize(("noise", "entropy"), [(0.9, None), (0.85, 1.5), (0.2, None)])
def test_wrong_labels_become_right_with_fitting_confidence(embedded, noise, entropy):
    embedding, truth = embedded
    given = add_noise(truth, 10, noise, np.random.default_rng(5), entropy)
    labels, confidence = labelled(embedding, given, 10)
    assert (labels == truth).mean() > 0.95
    assert confidence.mean() == pytest.approx((labels == truth).mean(), abs=0.07)


def test_labels_that_are_wrong_in_a_consistent_way(embedded):
    embedding, truth = embedded
    given = (truth + (np.random.default_rng(0).random(len(truth)) < 0.3)) % 10
    assert (labelled(embedding, given, 10)[0] == truth).mean() > 0.97


def test_one_label_a_class(embedded):
    embedding, truth = embedded
    given = keeping(truth, shots_of_each(truth, 1, np.random.default_rng(0)))
    labels, _ = labelled(embedding, given, 10)
    assert (labels == truth).mean() > 0.95
    assert (labels == given)[given >= 0].all()


def test_a_few_suggested_images_cover_every_class(embedded):
    embedding, truth = embedded
    picked = pick(embedding, np.ones(len(truth)), truth[:0], 14, seed=0)
    assert len(set(truth[picked])) == 10
    assert (labelled(embedding, keeping(truth, picked), 10)[0] == truth).mean() > 0.95


@pytest.mark.parametrize("kind", ["ink", "catch-all", "random"])
def test_clean_labels_stand_where_clusters_are_not_the_classes(digits, embedded, kind):
    embedding, truth = embedded
    ink, rng = digits.train.images[::2].sum(axis=(1, 2, 3)), np.random.default_rng(0)
    given = {
        "ink": np.int64(ink > np.median(ink)),
        "catch-all": np.where(ink > np.quantile(ink, 0.6), 1 + truth % 3, 0),
        "random": rng.integers(10, size=len(truth)),
    }[kind]
    assert (labelled(embedding, given, given.max() + 1)[0] == given).mean() > 0.995


def test_many_classes_with_few_and_noisy_labels():
    embedding, truth = blobs(3_000, 150)
    given = add_noise(truth, 150, 0.3, np.random.default_rng(0))
    given[1_500:] = -1
    assert (labelled(embedding, given, 150)[0] == truth).mean() > 0.93


@pytest.mark.parametrize("kept", [3, 900])
def test_large_sets_go_in_blocks(monkeypatch, kept):
    monkeypatch.setattr(starts, "BLOCK_IMAGES", 400)
    embedding, truth = blobs(900, 3)
    assert (labelled(embedding, keeping(truth, range(kept)), 3)[0] == truth).all()


def test_labels_about_colour_get_the_backbone(backbone):
    images, forms = shapes(150)
    colours = np.arange(150) % 3
    embeddings = Embeddings(images * np.eye(3, dtype=np.uint8)[colours, None, None], backbone)
    given = add_noise(colours, 3, 0.3, np.random.default_rng(0))
    start, name = embeddings.start(np.arange(150), given, 3, seed=0)
    assert name == backbone
    assert (start.posterior(given).argmax(axis=1) == colours).mean() > 0.97
    assert Embeddings(images, None).start(np.arange(150), forms, 3, seed=0)[1] == SHAPES


def test_two_clusters_with_the_same_labels_are_not_named_with_certainty():
    cut = np.arange(300) % 3
    given = np.where(cut == 2, 2, np.arange(300) // 3 % 2)
    np.testing.assert_allclose(name_clusters(cut, given, 3).certainty, [0.5, 0.5, 1], atol=0.01)


def test_no_image_hears_its_own_label():
    embedding, _ = blobs(2_000, 1, spread=9)
    rng = np.random.default_rng(0)
    given = rng.integers(4, size=2_000)
    votes = gather_votes(embedding, neighbour_graph(embedding), embedding, given, 4, rng)
    assert (votes.argmax(axis=2) == given).mean(axis=1).max() < 0.29


@pytest.mark.parametrize("images", [np.zeros((40, 16, 16, 3), np.uint8), shapes(20)[0]])
@pytest.mark.parametrize("classes", [2, 20])
def test_tiny_and_blank_sets_keep_their_labels(images, classes):
    rows = np.arange(len(images))
    labels, confidence = labelled(embed(images, rows), rows % classes, classes)
    assert (labels == rows % classes).all()
    assert np.isfinite(confidence).all()
