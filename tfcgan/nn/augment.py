"""Random changes that leave an image's class alone."""

import tensorflow as tf

from tfcgan.nn.draws import Draws

TURN, ZOOM, SHEAR, SHIFT = 0.2, 0.12, 0.15, 0.07
CONTRAST, BRIGHTNESS, HOLE, GRAIN = 0.2, 0.1, 0.35, 0.3


def warp(images: tf.Tensor, draws: Draws, strength: float = 1) -> tf.Tensor:
    """Turn, zoom, shear and shift each square float32 image a little."""
    size = images.shape[1]
    turn, wide, tall, shear, right, down = tf.unstack(strength * draws.signed(6), axis=1)
    cos, sin = tf.cos(TURN * turn), tf.sin(TURN * turn)
    a, b = (1 + ZOOM * wide) * cos, SHEAR * shear - sin
    c, d = sin, (1 + ZOOM * tall) * cos
    centre = (size - 1) / 2
    x = centre * (1 - a - b) + SHIFT * size * right
    y = centre * (1 - c - d) + SHIFT * size * down
    flat = tf.zeros_like(x)
    warped = tf.raw_ops.ImageProjectiveTransformV3(
        images=images,
        transforms=tf.stack([a, b, x, c, d, y, flat, flat], axis=1),
        output_shape=[size, size],
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="NEAREST",
    )
    return tf.ensure_shape(warped, images.shape)


def mirror(images: tf.Tensor, draws: Draws) -> tf.Tensor:
    return tf.where(draws.uniform(1, 1, 1) < 0.5, tf.reverse(images, [2]), images)


def grain(images: tf.Tensor, draws: Draws, strength: float = 1) -> tf.Tensor:
    return images + strength * GRAIN * draws.uniform(1, 1, 1) * draws.signed(*images.shape[1:])


def disturb(images: tf.Tensor, draws: Draws) -> tf.Tensor:
    """Change the light a little, and grey out a square."""
    size = images.shape[1]
    lit = images * (1 + CONTRAST * draws.signed(1, 1, 1)) + BRIGHTNESS * draws.signed(1, 1, 1)
    near = tf.abs(tf.linspace(0.0, 1.0, size) - draws.uniform(2, 1)) < HOLE / 2
    return tf.where(near[:, 0, :, None, None] & near[:, 1, None, :, None], 0.0, lit)
