import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcgan import Schema
from tfcgan.labels.pseudo import Doubt
from tfcgan.labels.subsets import even_subset, scattered, whole_people

FACES = Schema(["black", "blond", "brown", "male", "young"], [["black", "blond", "brown"]])
LOGITS = np.log(np.float32([[4, 2, 1, 3, 1]]))  # hair 4:2:1:1 with none, male 3/4, young 1/2


def test_the_sixteen_valid_vectors_are_equally_likely():
    drawn = FACES.draw(np.random.default_rng(0).random((32_000, 3), np.float32))
    vectors, counts = np.unique(drawn, axis=0, return_counts=True)
    assert len(vectors) == 16
    assert vectors[:, :3].sum(axis=1).max() == 1
    np.testing.assert_allclose(counts, 2_000, rtol=0.08)


def test_a_group_shares_its_probability():
    np.testing.assert_allclose(
        FACES.probabilities(LOGITS), [[4 / 8, 2 / 8, 1 / 8, 3 / 4, 1 / 2]], 1e-5
    )
    classes = Schema(["a", "b", "c", "d", "e"], classes=True)
    np.testing.assert_allclose(classes.probabilities(LOGITS), np.exp(LOGITS) / 11, 1e-5)


@pytest.mark.parametrize(
    ("labels", "probability"),
    [
        ([0, 1, 0, 0, 1], 2 / 8 * 1 / 4 * 1 / 2),
        ([0, 0, 0, 1, -1], 1 / 8 * 3 / 4),
        ([0, -1, -1, -1, -1], 4 / 8),
        ([-1, 1, -1, -1, -1], 2 / 8),
        ([-1] * 5, 1),
    ],
)
def test_only_known_cells_count(labels, probability):
    found = FACES.log_likelihood(LOGITS, np.float32([labels]))
    assert np.exp(found[0]) == pytest.approx(probability, rel=1e-5)


def test_a_label_is_overruled_only_when_chance_explains_it_better():
    doubt, labels = Doubt(FACES), np.float32([[0, 1, 0, 0, 1]])
    level = float(doubt.level)
    mixture = (1 - level) * (2 / 8 * 1 / 4 * 1 / 2) + level / 16
    assert float(doubt.surprise(LOGITS, labels)) == pytest.approx(-np.log(mixture), rel=1e-5)
    assert np.argmax(doubt.belief(LOGITS, labels)[0, 0]) == 1
    assert np.argmax(doubt.belief(10 * LOGITS, labels)[0, 0]) == 0


@given(st.lists(st.integers(0, 4), min_size=1, max_size=80), st.floats(0, 1))
def test_the_labelled_subset_is_as_even_as_the_data_allows(classes, share):
    classes, count = np.array(classes), int(share * len(classes))
    rows = even_subset(classes[:, None], count, np.random.default_rng(0))
    assert len(set(rows)) == count
    taken, there = np.bincount(classes[rows], minlength=5), np.bincount(classes, minlength=5)
    assert ((taken >= taken.max() - 1) | (taken == there)).all()


def test_people_are_labelled_whole():
    people = np.arange(120) % 20
    rows = whole_people(people, 0.1, np.random.default_rng(0))
    assert (len(set(people[rows])), len(rows)) == (2, 12)


@pytest.mark.parametrize("period", [2, 3, 10])
def test_scattered_rows_hold_each_kind_of_image_that_takes_turns(period):
    rows = scattered(60_000, 2_000)
    assert len(set(rows)) == 2_000
    np.testing.assert_allclose(np.bincount(rows % period, minlength=period), 2_000 / period, 0.2)
    assert scattered(period, 2_000).tolist() == list(range(period))
