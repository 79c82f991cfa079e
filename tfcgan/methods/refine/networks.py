"""Generators take (latent, one-hot class), discriminators (image, one-hot class).

Images run from -1 to 1. Every network's output is float32, whatever it computes in.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import keras
from keras import layers, ops

from tfcgan.errors import TfcganError
from tfcgan.nn.layers import Shape, fold, leaky, through, unfold

CLASS_GAIN = 3.0  # a bare one-hot vector is drowned by the latent beside it
PAPER_SIZES = (24, 64)


def slim_generator(shape: Shape, classes: int, latent: int) -> keras.Model:
    size, _, channels = shape
    doublings = max(2, math.ceil(math.log2(size / 8)))
    side = math.ceil(size / 2**doublings)
    inputs = [keras.Input((latent,), name="latent"), keras.Input((classes,), name="label")]
    x = layers.Concatenate()([inputs[0], layers.Rescaling(CLASS_GAIN)(inputs[1])])
    for width in 256, 256, side * side * 64:
        x = leaky(layers.Dense(width)(x))
    x = layers.Reshape((side, side, 64))(x)
    for _ in range(doublings - 1):
        # No bias: on a CPU, its bfloat16 gradient is wrong for this layer.
        x = leaky(layers.Conv2DTranspose(32, 4, 2, "same", use_bias=False)(x))
        side *= 2
    x = through([layers.Conv2D(4 * channels, 3, padding="same"), *unfold(2 * side, channels)], x)
    if spare := 2 * side - size:
        x = layers.Cropping2D(((0, spare), (0, spare)))(x)
    return keras.Model(inputs, _tanh(x), name="generator")


def slim_discriminator(shape: Shape, classes: int) -> keras.Model:
    x, label = inputs = [keras.Input(shape), keras.Input((classes,))]
    x = leaky(layers.Conv2D(32, 3, padding="same")(through(fold(*shape[1:]), x)))
    for _ in range(_halvings(shape)):
        x = leaky(layers.Conv2D(64, 4, 2, "same")(x))
    x = leaky(layers.Dense(128)(layers.Flatten()(x)))
    scores = layers.Dense(1 + classes, dtype="float32")(x)
    score = scores[:, 0] + ops.sum(scores[:, 1:] * label, axis=1)
    return keras.Model(inputs, score, name="discriminator")


def slim_classifier(shape: Shape, classes: int) -> keras.Sequential:
    stack = [
        keras.Input(shape),
        *fold(*shape[1:]),
        layers.Conv2D(32, 3, padding="same", activation="relu"),
        *(layers.Conv2D(64, 4, 2, "same", activation="relu") for _ in range(_halvings(shape))),
        layers.Conv2D(64, 3, activation="relu"),
        layers.Flatten(),
        layers.Dense(128, activation="relu"),
        layers.Dense(classes, dtype="float32"),
    ]
    return keras.Sequential(stack, name="classifier")


def encoder(shape: Shape, classes: int, latent: int) -> keras.Model:
    """The mean and log variance of the latent that would draw an image."""
    x, label = inputs = [keras.Input(shape), keras.Input((classes,))]
    if (pool := math.ceil(shape[0] / 32)) > 1:
        x = layers.AveragePooling2D(pool)(x)
    x = layers.Concatenate()([layers.Flatten()((x + 1) / 2), CLASS_GAIN * label])
    for width in 256, 256:
        x = leaky(layers.Dense(width)(x))
    return keras.Model(inputs, ops.split(layers.Dense(2 * latent, dtype="float32")(x), 2, axis=1))


def paper_generator(shape: Shape, classes: int, latent: int) -> keras.Model:
    size, _, channels = shape
    if not PAPER_SIZES[0] <= size <= PAPER_SIZES[1]:
        low, high = PAPER_SIZES
        raise TfcganError(f"--preset paper needs --image-size from {low} to {high}, not {size}")
    inputs = [keras.Input((latent,), name="latent"), keras.Input((classes,), name="label")]
    x = layers.Dense(latent)(layers.Concatenate()(inputs))
    # On a single pixel, a 4 x 4 transposed convolution is this matrix product.
    x = layers.Reshape((4, 4, 512))(layers.Dense(4 * 4 * 512, **_dcgan())(x))
    for width in 256, 128, 64, channels:
        x = layers.ReLU()(_batch_norm(x))
        x = layers.Conv2DTranspose(width, 4, 2, "same", **_dcgan())(x)
    x = layers.AdaptiveAveragePooling2D(size, dtype="float32")(x)
    return keras.Model(inputs, _tanh(x), name="generator")


def paper_discriminator(shape: Shape, classes: int) -> keras.Model:
    image, label = inputs = [keras.Input(shape), keras.Input((classes,))]
    planes = layers.RepeatVector(shape[0] * shape[1])(label)
    x = layers.Concatenate()([image, layers.Reshape((*shape[:2], classes))(planes)])
    for width, stride in (64, 2), (128, 2), (256, 2), (512, 1):
        x = layers.Conv2D(width, 4, stride, **_dcgan())(layers.ZeroPadding2D(1)(x))
        x = leaky(x if width == 64 else _batch_norm(x))
    x = layers.Conv2D(1, 4, dtype="float32", **_dcgan())(layers.ZeroPadding2D(1)(x))
    return keras.Model(inputs, ops.mean(x, axis=(1, 2, 3)), name="discriminator")


def paper_classifier(shape: Shape, classes: int) -> keras.Sequential:
    stack = [
        keras.Input(shape),
        layers.Conv2D(32, 3, activation="relu"),
        layers.Conv2D(64, 3, activation="relu"),
        layers.MaxPooling2D(),
        layers.Dropout(0.25),
        layers.Flatten(),
        layers.Dense(128, activation="relu"),
        layers.Dropout(0.5),
        layers.Dense(classes, dtype="float32"),
    ]
    return keras.Sequential(stack, name="classifier")


@dataclass(frozen=True)
class Family:
    generator: Callable[[Shape, int, int], keras.Model]
    discriminator: Callable[[Shape, int], keras.Model]
    classifier: Callable[[Shape, int], keras.Sequential]


FAMILIES = {
    "slim": Family(slim_generator, slim_discriminator, slim_classifier),
    "paper": Family(paper_generator, paper_discriminator, paper_classifier),
}


def _halvings(shape: Shape) -> int:
    """How many stride-2 convolutions bring a folded image to 8 pixels or fewer."""
    return max(1, math.ceil(math.log2(shape[0] / 16)))


def _tanh(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Activation("tanh", dtype="float32")(x)


def _batch_norm(x: keras.KerasTensor) -> keras.KerasTensor:
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5, synchronized=True)(x)


def _dcgan() -> dict[str, object]:
    return {"use_bias": False, "kernel_initializer": keras.initializers.RandomNormal(0, 0.02)}
