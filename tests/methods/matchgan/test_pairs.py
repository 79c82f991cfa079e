from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfcgan import Schema
from tfcgan.methods.matchgan.batches import Sampler
from tfcgan.methods.matchgan.config import PAPER
from tfcgan.methods.matchgan.pairs import interleaved_targets, nearby_choices, pairs, partners
from tfcgan.methods.matchgan.schedule import HoldThenFall, phase_at
from tfcgan.nn.draws import Draws

FACES = Schema("abcde", ["abc"])
STEPS = st.integers(0, 10**6)


def paired(vectors, usable, step):
    draws = Draws(0, step, len(vectors))
    found = partners(tf.constant(vectors, tf.float32), tf.constant(usable, tf.float32), draws)
    return map(np.array, pairs(found, draws))


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=20), STEPS)
def test_a_pair_is_what_it_is_called_and_is_made_whenever_one_can_be(rows, step):
    classes, usable = map(np.array, zip(*rows, strict=True))
    partner, matches, weights = paired(np.eye(4)[classes], usable, step)
    for row in range(len(rows)):
        fitting = usable & ((classes == classes[row]) == matches[row]) & usable[row]
        fitting[row] = False
        assert weights[row] == fitting.any()
        assert fitting[partner[row]] == fitting.any()


@given(STEPS)
def test_the_papers_batch_has_eight_pairs_of_each_kind(step):
    labels = np.int8(FACES.draw(np.random.default_rng(0).random((200, 3), np.float32)))
    labels[100:] = -1
    sampler = Sampler(labels, 0 * labels, PAPER, 0)
    rows, labelled = sampler(step), phase_at(PAPER, step).labelled
    assert ((rows < 100) == labelled).all()
    targets = interleaved_targets(FACES, 4, Draws(0, step, 16)).numpy()
    assert (targets.reshape(4, 4, 5) == targets[:4]).all()
    batches = [targets]
    if labelled:
        assert (labels[rows].reshape(4, 4, 5) == labels[rows][::4, None]).all()
        batches.append(labels[rows])
    for vectors in batches:
        assert len(np.unique(vectors, axis=0)) == 4
        _, matches, weights = paired(vectors, np.ones(16), step)
        assert (matches.sum(), weights.sum()) == (8, 16)


@given(st.integers(1, 33), st.integers(1, 40))
def test_any_batch_size_and_number_of_attributes(size, attributes):
    labels = np.random.default_rng(0).integers(2, size=(30, attributes))
    recipe = replace(PAPER, batch_size=size, unlabelled=False)
    assert len(Sampler(labels, 0 * labels, recipe, 0)(3)) == size
    schema = Schema([str(i) for i in range(attributes)])
    assert interleaved_targets(schema, 4, Draws(0, 0, size)).shape == (size, attributes)


@given(STEPS)
def test_a_nearby_target_is_valid_and_differs(step):
    choices = tf.zeros((32, 3), tf.int64)
    after = FACES.attributes(FACES.one_hot(nearby_choices(FACES, choices, Draws(0, step, 32))))
    assert (np.array(after) != [1, 0, 0, 1, 1]).any(axis=1).all()
    assert np.sum(after[:, :3], axis=1).max() <= 1


@pytest.mark.parametrize("n_critic", range(1, 7))
def test_both_networks_see_both_kinds_of_batch_equally(n_critic):
    phases = [phase_at(replace(PAPER, n_critic=n_critic), step) for step in range(120)]
    for_generator = [phase.labelled for phase in phases if phase.generator]
    assert len(for_generator) == 120 // n_critic
    assert np.mean(for_generator) == np.mean([phase.labelled for phase in phases]) == 0.5


def test_the_rate_holds_for_half_the_run_then_falls_to_zero():
    rates = [float(HoldThenFall(2, 100)(update)) for update in (0, 50, 75, 100)]
    assert rates == pytest.approx([2, 2, 1, 0])
