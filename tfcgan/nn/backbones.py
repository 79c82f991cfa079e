"""Frozen pretrained networks, run straight from their published weights.

keras-hub reads the same files, but takes nearly twice as long for an image on a CPU.
"""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfcgan.errors import DownloadError, TfcganError
from tfcgan.nn.pixels import chunked

FILES = "config.json", "model.safetensors"
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours
ROWS = 16

Weights = Mapping[str, np.ndarray]
Network = Callable[[tf.Tensor], tf.Tensor]


def locate(name: str) -> Path:
    """The folder of that name, or else the Hugging Face hub's model, downloaded once."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    import huggingface_hub as hub

    def fetch(file: str) -> str:
        stored = hub.try_to_load_from_cache(name, file)
        return stored if isinstance(stored, str) else hub.hf_hub_download(name, file)

    try:
        return [Path(fetch(file)) for file in FILES][-1].parent
    except Exception as error:  # the hub's client passes on the errors of its HTTP library
        cause = type(error).__name__
        raise DownloadError(f"{name} is no folder, and cannot be downloaded ({cause})") from error


def load(folder: Path, side: int, dtype: str) -> Callable[[np.ndarray], np.ndarray]:
    """From uint8 images, which it resizes to `side`, to their features."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        config, weights = json.loads((folder / FILES[0]).read_bytes()), load_file(folder / FILES[1])
        build = _dinov2 if config.get("model_type") == "dinov2" else _resnet
        network = build(config, weights, side, dtype)

        def features(images: tf.Tensor) -> tf.Tensor:
            resized = tf.image.resize(images, (side, side), "bicubic", antialias=True)
            normal = (tf.clip_by_value(resized / 255, 0, 1) - MEAN) / DEVIATION
            return tf.cast(network(tf.cast(normal, dtype)), tf.float32)

        features(tf.zeros((1, side, side, 3), tf.uint8))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise TfcganError(
            f"{folder} must hold the {' and '.join(FILES)} of a DINOv2 model or a timm ResNet "
            f"({type(error).__name__}: {error})"
        ) from error
    return chunked(features, ROWS)


def _dinov2(config: Mapping[str, Any], weights: Weights, side: int, dtype: str) -> Network:
    """The class token, then the mean of the patch tokens (Oquab et al. 2023)."""
    width, heads, patch = (config[k] for k in ("hidden_size", "num_attention_heads", "patch_size"))
    across = side // patch
    places = weights["embeddings.position_embeddings"][0]
    grid = places[1:].reshape(math.isqrt(len(places) - 1), -1, width)
    grid = tf.reshape(tf.image.resize(grid, (across, across), "bicubic"), (-1, width))

    def constant(array: np.ndarray) -> tf.Tensor:
        return tf.constant(np.asarray(array).astype(dtype))

    def standard(x: tf.Tensor) -> tf.Tensor:
        # Each row as one channel of a batch norm: a single kernel, which sums in float32.
        ones, rows = tf.ones(tf.shape(x)[:1]), tf.reshape(x, (1, -1, width, 1))
        normal = tf.raw_ops.FusedBatchNormV3(
            x=rows,
            scale=ones,
            offset=0 * ones,
            mean=[],
            variance=[],
            epsilon=config["layer_norm_eps"],
            data_format="NCHW",
        )
        return tf.reshape(normal.y, (-1, width))

    def dense(x: tf.Tensor, name: str, norm: str = "", scale: str = "") -> tf.Tensor:
        """The norm's gain and shift before the layer, and the scale after it, are folded in."""
        kernel, bias = weights[f"{name}.weight"].T, weights[f"{name}.bias"]
        if norm:
            bias = bias + weights[f"{norm}.bias"] @ kernel
            kernel = weights[f"{norm}.weight"][:, None] * kernel
        gain = weights[f"{scale}.lambda1"] if scale else 1
        return tf.nn.bias_add(x @ constant(kernel * gain), constant(bias * gain))

    def block(x: tf.Tensor, at: str) -> tf.Tensor:
        normal, shape = standard(x), (-1, across**2 + 1, heads, width // heads)
        query, key, value = (
            tf.transpose(
                tf.reshape(dense(normal, f"{at}.attention.attention.{part}", f"{at}.norm1"), shape),
                (0, 2, 1, 3),
            )
            for part in ("query", "key", "value")
        )
        attention = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * shape[-1] ** -0.5)
        mixed = tf.reshape(tf.transpose(attention @ value, (0, 2, 1, 3)), (-1, width))
        x += dense(mixed, f"{at}.attention.output.dense", scale=f"{at}.layer_scale1")
        hidden = tf.nn.gelu(dense(standard(x), f"{at}.mlp.fc1", f"{at}.norm2"))
        return x + dense(hidden, f"{at}.mlp.fc2", scale=f"{at}.layer_scale2")

    def network(images: tf.Tensor) -> tf.Tensor:
        name = "embeddings.patch_embeddings.projection"
        kernel = constant(weights[f"{name}.weight"].transpose(2, 3, 1, 0))
        x = tf.reshape(tf.nn.conv2d(images, kernel, patch, "VALID"), (-1, across**2, width))
        first = constant(weights["embeddings.cls_token"] + places[0])
        x += tf.cast(grid + weights[f"{name}.bias"], dtype)
        x = tf.reshape(tf.concat([tf.repeat(first, tf.shape(x)[0], 0), x], 1), (-1, width))
        for index in range(config["num_hidden_layers"]):
            x = block(x, f"encoder.layer.{index}")
        x = tf.reshape(tf.cast(standard(x), tf.float32), (-1, across**2 + 1, width))
        x = tf.stack([x[:, 0], tf.reduce_mean(x[:, 1:], axis=1)], axis=1)
        x = x * weights["layernorm.weight"] + weights["layernorm.bias"]
        return tf.reshape(x, (-1, 2 * width))

    return network


def _resnet(config: Mapping[str, Any], weights: Weights, side: int, dtype: str) -> Network:
    """The mean of the last stage (He et al. 2016)."""

    def conv(x: tf.Tensor, name: str, norm: str, stride: int = 1) -> tf.Tensor:
        gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
        kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0) * gain
        x = tf.nn.conv2d(x, kernel.astype(dtype), stride, margins(len(kernel) // 2))
        return tf.nn.bias_add(x, bias.astype(dtype))

    def margins(size: int) -> list[list[int]]:
        return [[0, 0], [size, size], [size, size], [0, 0]]

    def block(x: tf.Tensor, at: str, stride: int) -> tf.Tensor:
        inner, depth = x, 3 if f"{at}.conv3.weight" in weights else 2
        for index in range(1, depth + 1):
            step = stride if index == depth - 1 else 1
            inner = tf.nn.relu(inner) if index > 1 else inner
            inner = conv(inner, f"{at}.conv{index}", f"{at}.bn{index}", step)
        if f"{at}.downsample.0.weight" in weights:
            x = conv(x, f"{at}.downsample.0", f"{at}.downsample.1", stride)
        return tf.nn.relu(x + inner)

    def network(images: tf.Tensor) -> tf.Tensor:
        x = tf.nn.relu(conv(images, "conv1", "bn1", 2))
        x = tf.nn.max_pool2d(tf.pad(x, margins(1)), 3, 2, "VALID")
        places = {tuple(key.split(".")[:2]) for key in weights if key.startswith("layer")}
        for stage, index in sorted(places, key=lambda place: (place[0], int(place[1]))):
            x = block(x, f"{stage}.{index}", 2 if index == "0" and stage != "layer1" else 1)
        return tf.reduce_mean(tf.cast(x, tf.float32), axis=(1, 2))

    return network
