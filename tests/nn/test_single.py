import numpy as np
import pytest

from tfcgan.methods.matchgan.networks import FAMILIES, class_head
from tfcgan.nn.single import for_one_image


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_matrix_products_give_what_convolutions_give(family):
    rng, shape = np.random.default_rng(0), (19, 19, 3)
    images, change = rng.uniform(-1, 1, (2, *shape)).astype(np.float32), np.eye(2, dtype=np.float32)
    generator, head = family.generator(shape, 2), class_head(family.discriminator(shape, 2))
    wanted = generator([images, change])[:1]
    np.testing.assert_allclose(
        for_one_image(generator)([images[:1], change[:1]]), wanted, atol=1e-4
    )
    np.testing.assert_allclose(for_one_image(head)(images[:1]), head(images)[:1], atol=1e-4)
