from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from support import REPLICAS, assert_alike, moments_after_training, shapes

from tfcgan import MatchGAN, Schema
from tfcgan.methods.matchgan.config import PAPER, SETUPS, Recipe
from tfcgan.nn.hardware import precision
from tfcgan.settings import SETUPS as FLAG_CHOICES

SHAPE, SCHEMA = (16, 16, 1), Schema("abc", ["ab"])
STILL = {"generator_rate": 0.0, "discriminator_rate": 0.0, "classifier_rate": 0.0}
FAST = Recipe(steps=1, mirror=True, pretext="match", backbone="any", **STILL)
# The paper's losses on the slim networks, which trace in a fraction of the time.
PAPER_LOSSES = replace(PAPER, networks="slim", n_critic=1, **STILL)


def batches(count):
    images, classes = shapes(8 * count)
    labels = np.eye(3, dtype=np.int8)[classes]
    labels[::5] = -1
    return tf.data.Dataset.from_tensor_slices((images, labels)).batch(8, True)


def moments(recipe, steps, replicas=1):
    return moments_after_training(lambda: MatchGAN(SHAPE, SCHEMA, recipe), batches(steps), replicas)


@pytest.mark.parametrize(("recipe", "steps"), [(FAST, 2), (PAPER_LOSSES, 1)], ids=["fast", "paper"])
def test_replicas_give_the_update_of_one(recipe, steps):
    assert_alike(moments(recipe, steps, REPLICAS), moments(recipe, steps), 0.01)


# Rounding moves the first gradients of a generator with norms by up to half, and more through
# the cycle. A broken bfloat16 sum is over 90% off.
NO_CYCLE = replace(PAPER, n_critic=1, cycle=0, **STILL)


@pytest.mark.parametrize(("recipe", "steps"), [(FAST, 2), (NO_CYCLE, 1)], ids=["fast", "paper"])
def test_bfloat16_gradients_follow_float32(recipe, steps):
    with precision("mixed_bfloat16"):
        reduced = moments(recipe, steps)
    assert_alike(reduced, moments(recipe, steps), 0.7)


@pytest.mark.parametrize(
    ("setup", "on_labelled", "on_unlabelled"),
    [
        ("A", "", None),
        ("B", "discriminator_match generator_match", None),
        ("C", "", ""),
        ("D", "discriminator_match generator_match", "discriminator_match generator_match"),
        ("E", "discriminator_match", ""),
        ("F", "discriminator_match generator_match", ""),
        ("G", "discriminator_match generator_match", "generator_match"),
        ("H", "discriminator_triplet generator_triplet", "generator_triplet"),
        ("rotation", *["discriminator_rotation generator_rotation"] * 2),
    ],
)
def test_each_setup_has_the_losses_of_its_row(setup, on_labelled, on_unlabelled):
    keras.utils.set_random_seed(0)
    model = MatchGAN(SHAPE, SCHEMA, replace(PAPER_LOSSES, **SETUPS[setup]))
    always = "discriminator_adversarial discriminator_penalty generator_adversarial generator_class"
    labelled = f"{always} discriminator_class generator_cycle {on_labelled}"
    second = labelled if on_unlabelled is None else f"{always} {on_unlabelled}"
    for step, (batch, wanted) in enumerate(zip(batches(2), (labelled, second), strict=True)):
        model.phase = model.phase_at(step)
        losses = model.train_step(batch)
        assert set(losses) == set(wanted.split())
        assert np.isfinite(list(losses.values())).all()


def test_the_flag_offers_every_setup():
    assert set(FLAG_CHOICES) == set(SETUPS)
