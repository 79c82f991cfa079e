from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from support import REPLICAS, assert_alike, moments_after_training, shapes

from tfcgan import RefineGAN
from tfcgan.methods.refine.config import PAPER, Recipe
from tfcgan.nn.hardware import best_precision, precision

SHAPE = (24, 24, 1)
# With weights that stand still, Adam cannot magnify rounding between one step and the next.
STILL = {"generator_rate": 0.0, "discriminator_rate": 0.0, "classifier_rate": 0.0, "decay": False}


def batches(count, size=8):
    return tf.data.Dataset.from_tensor_slices(shapes(count * size, 24)).batch(size, True)


@pytest.mark.parametrize("recipe", [Recipe(), PAPER], ids=["fast", "paper"])
def test_replicas_give_the_update_of_one(recipe):
    recipe = replace(recipe, steps=2, pretraining=0.5, samples_every=1, **STILL)
    one, several = (
        moments_after_training(lambda: RefineGAN(SHAPE, 3, recipe), batches(2), replicas)
        for replicas in (1, REPLICAS)
    )
    assert_alike(several, one, 0.01)


@pytest.mark.skipif(best_precision() == "float32", reason="bfloat16 is not used on this machine")
@pytest.mark.parametrize("recipe", [Recipe(), PAPER], ids=["fast", "paper"])
def test_bfloat16_gradients_follow_float32(recipe):
    def moments(policy):
        with precision(policy):
            return moments_after_training(
                lambda: RefineGAN(SHAPE, 3, replace(recipe, **STILL)), batches(1, 16), 1
            )

    assert_alike(moments("mixed_bfloat16"), moments("float32"), 0.3)


def test_xla_gives_the_same_losses():
    def first_losses(jit_compile):
        keras.utils.set_random_seed(0)
        model = RefineGAN(SHAPE, 3)
        model.compile(jit_compile=jit_compile)
        return model.train_on_batch(*shapes(8, 24), return_dict=True)

    assert first_losses(True) == pytest.approx(first_losses(False), rel=1e-3)


def test_refinement_ignores_the_labels_and_pretraining_does_not():
    images, labels = shapes(8, 24)

    def losses(pretraining, labels):
        keras.utils.set_random_seed(0)
        model = RefineGAN(SHAPE, 3, Recipe(pretraining=pretraining))
        model.compile()
        return model.train_on_batch(images, labels, return_dict=True)

    assert losses(0, labels) == losses(0, labels * 0)
    assert losses(1, labels) != losses(1, labels * 0)


def test_a_keras_user_can_fit_and_draw():
    images, labels = shapes(300)  # the last batch is short
    keras.utils.set_random_seed(0)
    model = RefineGAN((16, 16, 1), 3, Recipe(steps=150))
    model.compile()
    data = tf.data.Dataset.from_tensor_slices((images / np.float32(127.5) - 1, labels)).batch(32)
    history = model.fit(data, epochs=15, verbose=0, shuffle=False).history
    assert set(history) == {"generator", "discriminator", "classifier"}

    asked = np.arange(60) % 3
    drawn = (model(asked).numpy() + 1) * 127.5
    means = np.stack([images[labels == label].mean(axis=0) for label in range(3)])
    nearest = np.square(drawn[:, None] - means).sum(axis=(2, 3, 4)).argmin(axis=1)
    assert (nearest == asked).mean() > 0.9
