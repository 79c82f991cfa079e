"""Running networks on one image. Without AVX-512, oneDNN convolves it a hundred times slower."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops


def with_spare_row(function: Callable[..., tf.Tensor], *batches: tf.Tensor) -> tf.Tensor:
    """For batches of any size."""
    return function(*(tf.concat([batch, batch[:1]], axis=0) for batch in batches))[:-1]


def for_one_image(network: keras.Model) -> keras.Model:
    """The same weights, with each square convolution as one matrix product."""

    def call(layer: keras.Layer, *inputs: Any, **options: Any) -> Any:
        if type(layer) is keras.layers.Conv2D:
            return _Product(layer)(*inputs)
        return layer(*inputs, **options)

    return keras.models.clone_model(network, clone_function=lambda same: same, call_function=call)


class _Product(keras.Layer):
    def __init__(self, conv: keras.layers.Conv2D) -> None:
        super().__init__(dtype="float32")
        self.conv, self.built = conv, True

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return self.conv.compute_output_shape(shape)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        conv, (_, side, _, filters) = self.conv, self.compute_output_shape(x.shape)
        size, stride = conv.kernel_size[0], conv.strides[0]
        spare = max(0, (side - 1) * stride + size - x.shape[1])
        x = ops.pad(x, [(0, 0), *[(spare // 2, spare - spare // 2)] * 2, (0, 0)])
        pixels = np.arange(x.shape[1] ** 2, dtype=np.int32).reshape(x.shape[1:3])
        windows = np.lib.stride_tricks.sliding_window_view(pixels, (size, size))
        patches = tf.gather(tf.reshape(x, (-1, x.shape[-1])), windows[::stride, ::stride].ravel())
        y = tf.reshape(patches, (side**2, -1)) @ tf.reshape(conv.kernel, (-1, filters))
        y = tf.nn.bias_add(y, conv.bias) if conv.use_bias else y
        return tf.reshape(conv.activation(y), (1, side, side, filters))
