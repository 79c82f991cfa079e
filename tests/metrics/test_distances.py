import pickle

import numpy as np
import pytest
from scipy import linalg, ndimage, special, stats
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.neighbors import NearestNeighbors

from tfcgan import TfcganError
from tfcgan.metrics import lpips
from tfcgan.metrics.edit_success import equal_error_thresholds, score_edits
from tfcgan.metrics.fid import fid
from tfcgan.metrics.inception_score import inception_score
from tfcgan.metrics.kid import kid
from tfcgan.metrics.perception import Perception
from tfcgan.metrics.precision_recall import precision_recall

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(1_100, 6)) @ RNG.normal(size=(6, 6)), RNG.normal(0.5, 2, (300, 6))


def column(*values):
    return np.array(values, float)[:, None]


def test_fid():
    # Means 1 and 4, variances 2 and 8: 9 + 2 + 8 - 2 * 4.
    assert fid(column(0, 2), column(2, 6)) == pytest.approx(11)
    a, b = np.cov(A.T), np.cov(B.T)
    wanted = np.sum((A.mean(0) - B.mean(0)) ** 2) + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    assert fid(A, B) == pytest.approx(wanted)
    assert fid(A[:4], A[:4]) == pytest.approx(0, abs=1e-9)


def test_kid():
    # Within: 1 and 27. Across: 1, 1, 8 and 27.
    assert kid(column(0, 1), column(1, 2)) == pytest.approx(1 + 27 - 2 * 37 / 4)
    within = [polynomial_kernel(x)[~np.eye(len(x), dtype=bool)].mean() for x in (A, B)]
    assert kid(A, B) == pytest.approx(sum(within) - 2 * polynomial_kernel(A, B).mean())


def test_inception_score():
    assert inception_score(99 * np.tile(np.eye(3), (10, 1))) == pytest.approx(3)
    assert inception_score(np.ones((30, 3))) == pytest.approx(1)
    p = special.softmax(B, axis=1)
    wanted = np.exp(stats.entropy(p.mean(axis=0)) - stats.entropy(p, axis=1).mean())
    assert inception_score(B, splits=1) == pytest.approx(wanted)


def test_precision_and_recall():
    assert precision_recall(column(0, 1, 2), column(2.5, 4, 9, 10), k=1) == pytest.approx(
        (1 / 4, 2 / 3)
    )

    def covered(points, centres):
        radii = NearestNeighbors(n_neighbors=3).fit(centres).kneighbors()[0][:, -1]
        return np.mean([(np.linalg.norm(centres - p, axis=1) <= radii).any() for p in points])

    assert precision_recall(A, B) == pytest.approx((covered(B, A), covered(A, B)))


def test_lpips():
    first, second = np.float32([[[[3, 4], [1, 0]]]]), np.float32([[[[0, 2], [5, 0]]]])
    wanted = (1 * 0.6**2 + 10 * 0.2**2) / 2 + (0.6**2 + 0.2**2) / 2
    assert lpips.lpips([first] * 2, [second] * 2, [np.array([1, 10]), 1]) == pytest.approx([wanted])


def test_lpips_weights_are_read_without_unpickling(tmp_path):
    keys, weights = list("34215"), [RNG.random(width, np.float32) for width in lpips.WIDTHS]
    content = b"".join(pickle.dumps(part, 2) for part in (1, 2, {}, [print, *keys], sorted(keys)))
    for _, array in sorted(zip(keys, weights, strict=True)):
        content += len(array).to_bytes(8, "little") + array.tobytes()
    (path := tmp_path / "vgg.pth").write_bytes(content)
    np.testing.assert_equal(lpips.read_weights(path), weights)
    path.write_bytes(content[:-4])
    with pytest.raises(TfcganError, match=r"not the vgg\.pth"):
        lpips.read_weights(path)


def test_edit_scores():
    labels = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [-1, -1]])
    before = 2.0 * labels + 1
    assert equal_error_thresholds(before, labels).tolist() == [1, 1]
    after = np.stack([before, before])
    after[0, :2] = [[3, 3], [0.5, 3]]  # one edit works but changes the other; one falls short
    scores = score_edits(before, after, labels, np.ones((5, 2)), np.eye(2, dtype=bool))
    assert np.array(scores).tolist() == [[1, 1], [0.5, 0], [0.8, 0.8], [0.5, 1]]


def test_blur_noise_and_collapse_score_worse_than_real_images(digits, backbone):
    perception, images = Perception(str(backbone), None, None), RNG.permutation(digits.train.images)
    real, others = perception.of_real(images, np.arange(150)), images[150:300]
    plain = perception.of_fake(others)
    assert min(precision_recall(real, plain)) > 0.8
    blurred = ndimage.gaussian_filter(others, (0, 2, 2, 0))
    noisy = (others + RNG.normal(0, 50, others.shape)).clip(0, 255).astype(np.uint8)
    for damaged in blurred, noisy, others[[0] * 150]:
        fake = perception.of_fake(damaged)
        assert fid(real, fake) > 3 * fid(real, plain)
        assert kid(real, fake) > kid(real, plain)
        assert precision_recall(real, fake)[1] < 0.5
        assert perception.distances(others[:4], damaged[:4]).mean() > 0
    assert not perception.distances(others[:4], others[:4]).any()
