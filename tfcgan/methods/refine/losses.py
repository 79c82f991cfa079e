"""Each loss is a mean over the batch."""

from keras import KerasTensor as Tensor
from keras import ops

REFERENCE_VALUES = 28 * 28


def cross_entropy(logits: Tensor, one_hot: Tensor, smoothing: float = 0) -> Tensor:
    """A row of zeros in `one_hot` adds nothing."""
    targets = (1 - smoothing) * one_hot + smoothing * ops.mean(one_hot, axis=-1, keepdims=True)
    return -ops.mean(ops.sum(targets * ops.log_softmax(logits), axis=-1))


def reconstruction_loss(before_tanh: Tensor, images: Tensor) -> Tensor:
    """Each pixel's binary cross-entropy, as summed over 28 x 28 values at any image size."""
    # (tanh(r) + 1) / 2 is sigmoid(2r), and the logit form cannot saturate.
    each = ops.softplus(2 * before_tanh) - (images + 1) * before_tanh
    return REFERENCE_VALUES * ops.mean(each)


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL divergence from the standard normal (Kingma and Welling 2014)."""
    return ops.mean(ops.sum(mean**2 + ops.exp(log_variance) - log_variance - 1, axis=-1)) / 2
