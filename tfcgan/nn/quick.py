"""A network's own weights and arithmetic, in the forms that a CPU trains fastest."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tfcgan.nn import winograd

Form = Callable[[Any, tf.Tensor], tf.Tensor]

DIRECT_COST = 1.2  # oneDNN's convolution, for each multiplication that it needs


def quickened(network: keras.Model, rows: int) -> keras.Model:
    """For training on batches of about that many rows."""
    if tf.config.get_visible_devices("GPU"):
        return network
    return rewritten(network, partial(_form, rows=rows))


def rewritten(network: keras.Model, choose: Callable[[keras.Layer], Form | None]) -> keras.Model:
    """The same weights. A layer that `choose` has a form for is computed by that."""

    def call(layer: keras.Layer, *inputs: Any, **options: Any) -> Any:
        form = isinstance(layer, keras.Layer) and choose(layer)
        return _Rewritten(layer, form)(*inputs) if form else layer(*inputs, **options)

    if isinstance(network, keras.Sequential):
        network = keras.Model(network.inputs[0], network.outputs[0])
    return keras.models.clone_model(network, clone_function=lambda same: same, call_function=call)


class _Rewritten(keras.Layer):
    def __init__(self, layer: keras.Layer, form: Form) -> None:
        super().__init__(dtype=layer.dtype_policy, name=layer.name)
        self.layer, self._form, self.built = layer, form, True

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return self.layer.compute_output_shape(shape)

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return self._form(self.layer, x)


def _form(layer: keras.Layer, rows: int) -> Form | None:
    kind, alone = type(layer), tf.distribute.get_strategy().num_replicas_in_sync == 1
    if kind is layers.LeakyReLU:
        return _leaky
    if layer.compute_dtype != "float32":  # bfloat16 has too few digits to interpolate with
        return None
    if kind in (layers.Conv2D, layers.Conv2DTranspose):
        plan = _best_plan(layer, rows)
        return plan and partial(_convolution, plan)
    if kind is layers.BatchNormalization and alone:
        return _batch_norm
    return _pool if kind is layers.AdaptiveAveragePooling2D else None


def _best_plan(conv: layers.Conv2D, rows: int) -> winograd.Plan | None:
    (*_, before, channels), (*_, after, filters) = conv.input.shape, conv.output.shape
    size, stride, transposed = conv.kernel_size[0], conv.strides[0], type(conv) is not layers.Conv2D
    large, small = (after, before) if transposed else (before, after)
    padding = max(0, (small - 1) * stride + size - large) // 2
    plans = [
        plan.transposed() if transposed else plan
        for plan in winograd.plans(large, small, size, stride, padding)
    ]
    best = min(plans, key=lambda plan: plan.cost(rows, channels, filters))
    direct = rows * (small * size) ** 2 * channels * filters
    # Without AVX-512, oneDNN is a hundred times slower where the kernel overhangs the image.
    overhangs = size >= large
    return best if overhangs or best.cost(rows, channels, filters) < DIRECT_COST * direct else None


def _convolution(plan: winograd.Plan, conv: layers.Conv2D, x: tf.Tensor) -> tf.Tensor:
    y = winograd.convolve(x, conv.kernel.value, plan)
    return conv.activation(tf.nn.bias_add(y, conv.bias) if conv.use_bias else y)


def _batch_norm(norm: layers.BatchNormalization, x: tf.Tensor) -> tf.Tensor:
    """One kernel, where Keras makes a dozen passes."""
    y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
        x, norm.gamma.value, norm.beta.value, epsilon=norm.epsilon
    )
    count = tf.cast(tf.size(x) // x.shape[-1], tf.float32)
    for moving, now in (norm.moving_mean, mean), (norm.moving_variance, variance * (1 - 1 / count)):
        moving.assign(norm.momentum * moving + (1 - norm.momentum) * now)
    return y


def _pool(layer: layers.AdaptiveAveragePooling2D, x: tf.Tensor) -> tf.Tensor:
    edges, pixels = np.linspace(0, x.shape[1], layer.output_size[0] + 1), np.arange(x.shape[1])
    inside = (pixels + 1 > edges[:-1, None] + 1e-9) & (pixels < edges[1:, None] - 1e-9)
    means = (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)
    return tf.einsum("nyjc,iy->nijc", tf.einsum("nyxc,jx->nyjc", x, means), means)


def _leaky(layer: layers.LeakyReLU, x: tf.Tensor) -> tf.Tensor:
    """Its second derivative is zero, which a gradient penalty would carry through the network."""
    sides = tf.stop_gradient(x)
    return tf.raw_ops.LeakyReluGrad(gradients=x, features=sides, alpha=layer.negative_slope)
