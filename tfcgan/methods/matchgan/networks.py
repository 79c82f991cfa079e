"""Generators take (image, condition). Discriminators give (patch scores, class logits, embedding).

Images run from -1 to 1. Every network's output is float32, whatever it computes in.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from tfcgan.methods.matchgan.layered import layered_generator, patch_discriminator
from tfcgan.methods.matchgan.parts import conv, direction, editor_inputs, padded, steered
from tfcgan.nn.layers import Shape, fold, leaky, through, unfold


def slim_generator(shape: Shape, attributes: int) -> keras.Model:
    """A U-net that is told the change in attributes and adds a change in pixels.

    The change in pixels grows with the one asked for, so no change returns the image itself.
    """
    image, change = inputs = editor_inputs(shape, attributes)
    strength, code = direction(change)
    x, skips = padded(image, 8 if shape[0] <= 64 else 16), []
    x = leaky(conv(32)(through(fold(*x.shape[2:]), x)))
    for width in (64, 128) if shape[0] <= 64 else (48, 64, 128):
        skips.append(x)
        x = leaky(conv(width, 2)(x))
    for _ in range(3):
        x = layers.Add()([x, steered(conv(128)(x), code)])
    for skip in reversed(skips):
        _, side, _, width = skip.shape
        x = through([layers.Conv2D(4 * width, 1), *unfold(side, width)], x)
        x = conv(width)(leaky(layers.Add()([x, skip])))
        x = leaky(x) if skip is skips[0] else steered(x, code)

    planes, faint = shape[2] + 1, keras.initializers.RandomNormal(stddev=1e-3)
    x = layers.Conv2D(4 * planes, 3, padding="same", kernel_initializer=faint)(x)
    x = ops.cast(through(unfold(2 * x.shape[1], planes), x), "float32")[:, : shape[0], : shape[1]]
    # A gain beside the offset recolours hair and keeps its strands.
    difference = x[..., 1:] + x[..., :1] * (image + 1)
    return keras.Model(inputs, image + strength[:, None, None] * difference, name="generator")


def slim_discriminator(shape: Shape, attributes: int) -> keras.Model:
    image = keras.Input(shape)
    x = leaky(conv(32)(through(fold(*shape[1:]), image)))
    for width in 64, 128:
        x = leaky(conv(width, 2)(x))
    patches = layers.Flatten(dtype="float32")(layers.Conv2D(1, 1)(x))
    while x.shape[1] > 4:
        x = leaky(conv(128, 2)(x))
    embedding = layers.Identity(dtype="float32")(leaky(layers.Dense(256)(layers.Flatten()(x))))
    scores = patches + layers.Dense(1, dtype="float32")(embedding)
    classes = layers.Dense(attributes, dtype="float32")(embedding)
    return keras.Model(image, [scores, classes, embedding], name="discriminator")


def classifier(shape: Shape, attributes: int) -> keras.Model:
    image = keras.Input(shape)
    x = layers.ReLU()(conv(32)(through(fold(*shape[1:]), image)))
    for width in (64, 96, 128, 128)[: max(1, math.ceil(math.log2(shape[0] / 8)))]:
        x = layers.ReLU()(conv(width, 2)(x))
    x = layers.Flatten()(layers.ReLU()(conv(128)(x)))
    logits = layers.Dense(attributes, dtype="float32")(layers.Dense(128, "relu")(x))
    return keras.Model(image, logits, name="classifier")


def paper_generator(shape: Shape, attributes: int, first: int = 64) -> keras.Model:
    """StarGAN's generator, which is told the target attributes."""

    def normed(kind: type, width: int, kernel: int, stride: int, x: Tensor) -> Tensor:
        x = kind(width, kernel, stride, "same", use_bias=False, kernel_initializer=_torch())(x)
        return layers.GroupNormalization(groups=-1, epsilon=1e-5)(x)

    image, target = inputs = editor_inputs(shape, attributes)
    planes = layers.Reshape((*shape[:2], attributes))(layers.RepeatVector(shape[0] ** 2)(target))
    x = padded(layers.Concatenate()([image, planes]), 4)
    for width, kernel, stride in (first, 7, 1), (2 * first, 4, 2), (4 * first, 4, 2):
        x = layers.ReLU()(normed(layers.Conv2D, width, kernel, stride, x))
    for _ in range(6):
        inner = layers.ReLU()(normed(layers.Conv2D, 4 * first, 3, 1, x))
        x = layers.Add()([x, normed(layers.Conv2D, 4 * first, 3, 1, inner)])
    for width in 2 * first, first:
        x = layers.ReLU()(normed(layers.Conv2DTranspose, width, 4, 2, x))
    x = layers.Conv2D(shape[2], 7, padding="same", use_bias=False, kernel_initializer=_torch())(x)
    x = layers.Activation("tanh", dtype="float32")(x)[:, : shape[0], : shape[1]]
    return keras.Model(inputs, x, name="generator")


def paper_discriminator(shape: Shape, attributes: int, first: int = 64) -> keras.Model:
    x = image = keras.Input(shape)
    for depth in range(min(6, int(math.log2(shape[0])))):
        x = layers.Conv2D(first * 2**depth, 4, 2, "same", kernel_initializer=_torch())(x)
        x = layers.LeakyReLU(0.01)(x)
    head = {"use_bias": False, "kernel_initializer": _torch(), "dtype": "float32"}
    scores = layers.Flatten(dtype="float32")(layers.Conv2D(1, 3, padding="same", **head)(x))
    # A convolution as large as its input is a dense layer.
    embedding = layers.Flatten(dtype="float32")(x)
    classes = layers.Dense(attributes, **head)(embedding)
    return keras.Model(image, [scores, classes, embedding], name="discriminator")


def class_head(discriminator: keras.Model) -> keras.Model:
    logits = ops.mean(by_patch(discriminator.outputs[1]), axis=1)
    return keras.Model(discriminator.input, logits, name="classifier")


def by_patch(classes: Tensor) -> Tensor:
    """A discriminator gives class logits for each patch, or one row for them all."""
    return classes if len(classes.shape) == 3 else classes[:, None]


def head(width: int, outputs: int) -> keras.Model:
    """The match head, over two embeddings side by side, or the rotation head."""
    dense = layers.Dense(outputs, use_bias=False, kernel_initializer=_torch(), dtype="float32")
    return keras.Sequential([keras.Input((width,)), dense])


@dataclass(frozen=True)
class Family:
    generator: Callable[[Shape, int], keras.Model]
    discriminator: Callable[[Shape, int], keras.Model]
    relative: bool  # G's condition is the change in attributes, and not the target


FAMILIES = {
    "layered": Family(layered_generator, patch_discriminator, relative=True),
    "slim": Family(slim_generator, slim_discriminator, relative=True),
    "paper": Family(paper_generator, paper_discriminator, relative=False),
    "narrow": Family(  # a quarter as wide, so that a CPU can rerun the paper's comparisons
        partial(paper_generator, first=16), partial(paper_discriminator, first=16), relative=False
    ),
}


def _torch() -> keras.Initializer:
    """PyTorch's default, which the authors' networks start from."""
    return keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")
