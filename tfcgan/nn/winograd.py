"""Convolutions with a third of the multiplications (Lavin and Gray 2016), as matrix products.

A tile of the image and the kernel are polynomials. Both are evaluated at a few points, multiplied
there, and interpolated. Each stage is linear, so gradients of any order get the same saving.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import tensorflow as tf

MAX_POINTS = 9  # rounding grows fast beyond: here it is 3 parts in 100,000
PIXEL_COST, WEIGHT_COST = 85, 60  # of transforming one number, in multiplications


class Plan(NamedTuple):
    """A convolution along one axis. A stride's phases, or a kernel's taps, join the channels."""

    spread: np.ndarray  # [point, tile, phase, input pixel]
    mixing: np.ndarray  # [point, phase, tap]
    gather: np.ndarray  # [point, tile, 1, output pixel]
    is_transposed: bool = False  # then `spread` and `gather` have changed places

    def transposed(self) -> Plan:
        return Plan(self.gather, self.mixing, self.spread, is_transposed=True)

    def cost(self, rows: int, channels: int, filters: int) -> int:
        (points, tiles, fed, _), made = self.spread.shape, self.gather.shape[2]
        before, after = fed**2 * channels, made**2 * filters
        pixels = rows * tiles**2 * (before * after + PIXEL_COST * (before + after))
        return points**2 * (pixels + (points > 1) * WEIGHT_COST * before * after)


def plans(inputs: int, outputs: int, size: int, stride: int, padding: int) -> Iterator[Plan]:
    """One for each size of tile. The first is the plain product of patches and kernel."""
    largest = 1 if size % stride else min(outputs, MAX_POINTS + 1 - size // stride)
    for tile in range(1, largest + 1):
        phases, tiles = size if tile == 1 else stride, math.ceil(outputs / tile)
        taps = size // phases
        points = tile + taps - 1
        places = stride * tile * np.arange(tiles)[:, None] + np.arange(points * phases) - padding
        reads = places.reshape(tiles, points, phases, 1) == np.arange(inputs)
        writes = np.eye(tiles * tile, outputs).reshape(tiles, tile, 1, outputs)
        yield Plan(
            np.einsum("jp,tjsi->ptsi", np.linalg.inv(_powers(points, points)), reads),
            np.tensordot(_powers(points, taps), np.eye(size).reshape(taps, phases, size), 1),
            np.einsum("pj,tjso->ptso", _powers(points, tile), writes),
        )


def convolve(x: tf.Tensor, kernel: tf.Tensor, plan: Plan) -> tf.Tensor:
    """Square images, and a kernel as Keras keeps it for that kind of layer."""
    (points, tiles, fed, inputs), (*_, made, outputs) = plan.spread.shape, plan.gather.shape
    size, _, first, second = kernel.shape
    channels, filters = (second, first) if plan.is_transposed else (first, second)
    x = _both_ways(plan.spread.reshape(-1, inputs), x, channels)
    x = tf.reshape(x, (-1, *[points, tiles, fed] * 2, channels))
    x = tf.reshape(tf.transpose(x, (1, 4, 0, 2, 5, 3, 6, 7)), (points**2, -1, fed**2 * channels))
    if points > 1:
        mixing = np.einsum("pak,qbl->pqabkl", plan.mixing, plan.mixing).reshape(-1, size**2)
        kernel = tf.constant(mixing, tf.float32) @ tf.reshape(kernel, (size**2, -1))
    y = tf.matmul(x, tf.reshape(kernel, (points**2, -1, second)), transpose_b=plan.is_transposed)
    y = tf.reshape(y, (points, points, -1, tiles, tiles, made, made, filters))
    y = tf.transpose(y, (2, 0, 3, 5, 1, 4, 6, 7))
    return _both_ways(plan.gather.reshape(-1, outputs).T, y, filters)


def _both_ways(matrix: np.ndarray, x: tf.Tensor, channels: int) -> tf.Tensor:
    """The matrix applied down and across each image."""
    (after, before), matrix = matrix.shape, tf.constant(matrix, tf.float32)
    x = matrix @ tf.reshape(x, (-1, before, before * channels))
    x = matrix @ tf.reshape(x, (-1, before, channels))
    return tf.reshape(x, (-1, after, after, channels))


def _powers(points: int, terms: int) -> np.ndarray:
    """Homogeneous polynomials at equal angles, which round far less than at whole numbers."""
    angles, degrees = np.pi * np.arange(points)[:, None] / points, np.arange(terms)
    return np.sin(angles) ** degrees * np.cos(angles) ** degrees[::-1]
