"""The non-saturating GAN losses (Goodfellow et al. 2014)."""

from keras import KerasTensor as Tensor
from keras import ops


def discriminator_loss(real_scores: Tensor, fake_scores: Tensor) -> Tensor:
    return ops.mean(ops.softplus(-real_scores) + ops.softplus(fake_scores))


def generator_loss(fake_scores: Tensor) -> Tensor:
    return ops.mean(ops.softplus(-fake_scores))
