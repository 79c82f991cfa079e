"""Running networks on one image. Without AVX-512, oneDNN convolves it a hundred times slower."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from tfcgan.nn.quick import rewritten


def with_spare_row(function: Callable[..., tf.Tensor], *batches: tf.Tensor) -> tf.Tensor:
    """For batches of any size."""
    return function(*(tf.concat([batch, batch[:1]], axis=0) for batch in batches))[:-1]


def for_one_image(network: keras.Model) -> keras.Model:
    """The same weights, with each square convolution as one matrix product."""
    return rewritten(network, lambda layer: _product if type(layer) is layers.Conv2D else None)


def _product(conv: layers.Conv2D, x: tf.Tensor) -> tf.Tensor:
    _, side, _, filters = conv.compute_output_shape(x.shape)
    size, stride = conv.kernel_size[0], conv.strides[0]
    spare = max(0, (side - 1) * stride + size - x.shape[1])
    x = ops.pad(x, [(0, 0), *[(spare // 2, spare - spare // 2)] * 2, (0, 0)])
    pixels = np.arange(x.shape[1] ** 2, dtype=np.int32).reshape(x.shape[1:3])
    windows = np.lib.stride_tricks.sliding_window_view(pixels, (size, size))
    patches = tf.gather(tf.reshape(x, (-1, x.shape[-1])), windows[::stride, ::stride].ravel())
    y = tf.reshape(patches, (side**2, -1)) @ tf.reshape(conv.kernel, (-1, filters))
    y = tf.nn.bias_add(y, conv.bias) if conv.use_bias else y
    return tf.reshape(conv.activation(y), (1, side, side, filters))
