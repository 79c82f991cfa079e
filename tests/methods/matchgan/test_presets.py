from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from tfcgan import Settings
from tfcgan.data.dataset import Dataset, Split
from tfcgan.methods.matchgan.config import SMALL, SMALL_PHOTOS, Recipe
from tfcgan.methods.matchgan.job import MatchJob


def scenes(count, size=32):
    noise = np.random.default_rng(0).normal(size=(count, size, size, 3))
    return (128 + 300 * ndimage.gaussian_filter(noise, (0, 2, 2, 0))).clip(0, 255).astype(np.uint8)


def recipe_for(images):
    rows = np.arange(len(images))
    dataset = Dataset("", ("Red",), Split(images, rows[:, None] % 2, rows), None)
    return replace(MatchJob.recipe_for(Settings("matchgan"), dataset), mirror=False)


@pytest.mark.parametrize("count", [20, 500])
def test_small_photos_and_small_shapes_get_their_own_editors(digits, count):
    assert recipe_for(scenes(count)) == SMALL_PHOTOS
    assert recipe_for(digits.train.images[:count]) == SMALL
    assert recipe_for(255 - digits.train.images[:count]) == SMALL
    assert recipe_for(scenes(count, 40)) == Recipe()


def test_shapes_on_a_rough_background_are_still_shapes(digits):
    rough = np.random.default_rng(0).integers(64, size=(500, 28, 28, 3))
    assert recipe_for((digits.train.images[::10] * 0.75 + rough).astype(np.uint8)) == SMALL
