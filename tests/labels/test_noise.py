import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tfcgan import TfcganError
from tfcgan.labels.noise import add_noise, shares_with_entropy


@given(st.integers(1, 500), st.integers(0, 100), st.integers(0, 99))
def test_exactly_the_floor_is_redrawn(count, percent, seed):
    labels = np.full(count, -1)
    noisy = add_noise(labels, 7, percent / 100, np.random.default_rng(seed))
    assert (noisy >= 0).sum() == count * percent // 100
    assert (labels == -1).all()


def test_a_redrawn_label_can_be_the_true_one():
    labels = np.arange(100_000) % 10
    noisy = add_noise(labels, 10, 0.95, np.random.default_rng(0))
    assert (noisy != labels).mean() == pytest.approx(0.855, abs=0.004)


@given(st.integers(2, 1000), st.floats(0, 1))
def test_any_entropy_can_be_reached(classes, part):
    entropy = part * math.log(classes)
    shares = shares_with_entropy(classes, entropy, np.random.default_rng(0))
    assert stats.entropy(shares) == pytest.approx(entropy, abs=1e-6)


def test_redrawn_labels_have_the_entropy_asked_for():
    noisy = add_noise(np.zeros(50_000, int), 10, 1.0, np.random.default_rng(0), entropy=0.7)
    assert stats.entropy(np.bincount(noisy)) == pytest.approx(0.7, abs=0.02)


def test_an_impossible_entropy_names_the_limit():
    with pytest.raises(TfcganError, match=r"2\.303"):
        shares_with_entropy(10, 3, np.random.default_rng(0))
