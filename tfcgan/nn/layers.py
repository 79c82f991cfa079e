"""Pieces of networks, from built-in layers so that saved networks load anywhere."""

from collections.abc import Iterable

import keras
from keras import layers

Shape = tuple[int, int, int]


def fold(size: int, channels: int) -> list[keras.Layer]:
    """Each 2 x 2 block of a square image becomes one pixel.

    A CPU convolves few pixels of many channels several times faster than the reverse.
    """
    half, odd = (size + 1) // 2, size % 2
    return [
        *([layers.ZeroPadding2D(((0, 1), (0, 1)))] if odd else []),
        layers.Reshape((half, 2, half, 2 * channels)),
        layers.Permute((1, 3, 2, 4)),
        layers.Reshape((half, half, 4 * channels)),
    ]


def unfold(size: int, channels: int) -> list[keras.Layer]:
    """The reverse of `fold`, which gives an image of that even size and those channels."""
    return [
        layers.Reshape((size // 2, size // 2, 2, 2 * channels)),
        layers.Permute((1, 3, 2, 4)),
        layers.Reshape((size, size, channels)),
    ]


def leaky(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.LeakyReLU(0.2)(x)


def through(stack: Iterable[keras.Layer], x: keras.KerasTensor) -> keras.KerasTensor:
    for layer in stack:
        x = layer(x)
    return x
