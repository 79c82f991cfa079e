"""Networks for photos: a generator that retouches in layers, and a discriminator of patches.

A generator that may set each pixel's colour freely learns blotches long before it learns edits.
"""

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import layers, ops

from tfcgan.methods.matchgan.parts import conv, direction, editor_inputs, padded, steered
from tfcgan.nn.layers import Shape, fold, leaky, through

TINTS = 2
SHADE, REACH = 0.5, 3.0  # scale the change in light, and the shift in pixels at 64 px
PLACE_GAIN = 3.0  # Adam moves a weight little in a short run


def layered_generator(shape: Shape, attributes: int) -> keras.Model:
    """A U-net that moves pixels a little, shades them, and tints them through soft masks."""
    image, change = inputs = editor_inputs(shape, attributes)
    strength, code = direction(change)
    canvas = padded(image, 8 if shape[0] <= 64 else 16)
    x, skips = leaky(conv(32)(through(fold(*canvas.shape[2:]), canvas))), []
    for width in (64, 128) if shape[0] <= 64 else (48, 64, 128):
        skips.append(x)
        x = conv(width, 2)(x)
        # Subjects are framed alike, so where a pixel lies says much about what it is.
        places = layers.Dense(x.shape[1] ** 2 * width, use_bias=False, kernel_initializer="zeros")
        x = leaky(x + layers.Reshape(x.shape[1:])(places(0 * strength + PLACE_GAIN)))
    for _ in range(3):
        x = layers.Add()([x, steered(_normal(conv(128)(x), (1, 2)), code)])
    context = layers.Dense(64, "tanh")(layers.GlobalAveragePooling2D(dtype="float32")(x))
    faint = keras.initializers.RandomNormal(stddev=0.02)
    tints = layers.Dense(TINTS * 2 * shape[2], kernel_initializer=faint, dtype="float32")
    colours = layers.Reshape((TINTS, 2, shape[2], 1), dtype="float32")(tints(code * (1 + context)))
    for skip in reversed(skips):
        x = layers.UpSampling2D(interpolation="bilinear")(layers.Conv2D(skip.shape[-1], 1)(x))
        x = conv(skip.shape[-1])(leaky(layers.Add()([x, skip])))
        x = leaky(x) if skip is skips[0] else steered(_normal(x, (1, 2)), code)

    faint = keras.initializers.RandomNormal(stddev=1e-3)
    fields = layers.Conv2D(3 + TINTS * (1 + shape[2]), 3, padding="same", kernel_initializer=faint)
    difference = _retouch(canvas, ops.cast(fields(x), "float32"), colours)
    difference = difference[:, : shape[0], : shape[1]]
    return keras.Model(inputs, image + strength[:, None, None] * difference, name="generator")


def patch_discriminator(shape: Shape, attributes: int) -> keras.Model:
    """Each patch is judged apart, so that a flaw cannot hide behind a convincing whole."""
    image = keras.Input(shape)
    x = leaky(conv(32)(through(fold(*shape[1:]), image)))
    for width in 64, 128:
        x = leaky(_normal(conv(width, 2)(x), (1, 2, 3)))
    patches = layers.Reshape((-1, 1 + attributes))(layers.Conv2D(1 + attributes, 1)(x))
    while x.shape[1] > 4:
        x = leaky(_normal(conv(128, 2)(x), (1, 2, 3)))
    embedding = layers.Identity(dtype="float32")(leaky(layers.Dense(256)(layers.Flatten()(x))))
    # The whole counts for as much as all patches together.
    whole = layers.Dense(1 + attributes, dtype="float32")(embedding)
    whole = layers.RepeatVector(patches.shape[1], dtype="float32")(whole)
    verdicts = layers.Concatenate(1, dtype="float32")([patches, whole])
    outputs = [verdicts[..., 0], verdicts[..., 1:], embedding]
    return keras.Model(image, outputs, name="discriminator")


def _retouch(image: Tensor, fields: Tensor, colours: Tensor) -> Tensor:
    """The change in pixels that half-size `fields` describe."""
    # Channels come first here: a CPU broadcasts along a short last axis very slowly.
    _, side, _, channels = image.shape
    image, fields = (ops.transpose(each, (0, 3, 1, 2)) for each in (image, fields))
    flow, rest = ops.split(fields, [2], axis=1)
    enlarge, coarse = _resizing(side // 2, side), _resizing(side // 8, side)
    flow = _filtered(flow, *[coarse @ np.repeat(np.eye(side // 8), 4, axis=1) / 4] * 2)
    shade, masks = ops.split(_filtered(rest, enlarge, enlarge), [1], axis=1)

    same = np.eye(side)
    slope = np.array(np.gradient(same, axis=0)) * REACH * side / 64
    down, across = ops.split(flow, 2, axis=1)
    change = down * _filtered(image, slope, same) + across * _filtered(image, same, slope)
    change += SHADE * shade * (image + 1.2)

    # A mask is linear in each pixel's colour, so its edges follow the image's.
    pixels = ops.reshape(image, (-1, 1, channels, side**2))
    level, leaning = ops.split(ops.reshape(masks, (-1, TINTS, 1 + channels, side**2)), [1], axis=2)
    masks = ops.sigmoid(3 * (level[:, :, 0] + ops.sum(leaning * pixels, axis=2)) - 1)
    mixed = ops.einsum("btp,btkc->bkcp", masks, colours[..., 0])
    offset, gain = ops.split(ops.reshape(mixed, (-1, 2 * channels, side, side)), 2, axis=1)
    return ops.transpose(change + offset + gain * image, (0, 2, 3, 1))


def _filtered(planes: Tensor, down: np.ndarray, across: np.ndarray) -> Tensor:
    planes = ops.einsum("bcyx,wx->bcyw", planes, across.astype(np.float32))
    return ops.einsum("hy,bcyw->bchw", down.astype(np.float32), planes)


def _resizing(old: int, new: int) -> np.ndarray:
    """Linear interpolation, as a matrix."""
    places = ((np.arange(new) + 0.5) * old / new - 0.5).clip(0, old - 1)
    return (1 - np.abs(places[:, None] - np.arange(old))).clip(0)


def _normal(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    x = ops.cast(x, "float32")
    x -= ops.mean(x, axes, keepdims=True)
    return x * ops.rsqrt(ops.mean(x * x, axes, keepdims=True) + 1e-5)
