"""Layers that the editors' networks share."""

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from tfcgan.nn.layers import Shape, leaky


def editor_inputs(shape: Shape, attributes: int) -> list[Tensor]:
    return [keras.Input(shape, name="image"), keras.Input((attributes,), name="condition")]


def direction(change: Tensor) -> tuple[Tensor, Tensor]:
    """How far a change in attributes goes, and a code for which way."""
    strength = ops.max(ops.abs(change), axis=1, keepdims=True)
    return strength, leaky(layers.Dense(64)(3 * change / ops.maximum(strength, 1e-6)))


def steered(x: Tensor, code: Tensor) -> Tensor:
    # In float32: a CPU sums the gradients of a bfloat16 broadcast very badly.
    scale, shift = ops.split(layers.Dense(2 * x.shape[-1], dtype="float32")(code), 2, axis=1)
    x = layers.Multiply(dtype="float32")([x, 1 + scale[:, None, None]])
    return leaky(layers.Add(dtype="float32")([x, shift[:, None, None]]))


def padded(x: Tensor, multiple: int) -> Tensor:
    spare = -x.shape[1] % multiple
    return layers.ZeroPadding2D(((0, spare), (0, spare)), dtype="float32")(x) if spare else x


def conv(width: int, stride: int = 1) -> layers.Conv2D:
    initializer = keras.initializers.VarianceScaling(1.5)
    return layers.Conv2D(width, 3, stride, "same", kernel_initializer=initializer)
