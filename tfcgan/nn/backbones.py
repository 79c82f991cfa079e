"""Frozen pretrained networks, run straight from their published weights.

keras-hub reads the same files, but takes nearly twice as long for an image on a CPU.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfcgan.errors import DownloadError, TfcganError
from tfcgan.nn.pixels import chunked

RESNET = "timm/resnet18.a1_in1k"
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
    with _opened(folder, "a DINOv2 model or a timm ResNet") as (config, weights):
        is_dinov2 = config.get("model_type") == "dinov2"
        network = _dinov2(config, weights, side, dtype) if is_dinov2 else _resnet(weights, dtype)

        def features(images: tf.Tensor) -> tf.Tensor:
            found = network(tf.cast(_normal(images, side), dtype))
            return found if is_dinov2 else tf.reduce_mean(tf.cast(found[-1], tf.float32), (1, 2))

        tf.function(features, autograph=False).get_concrete_function(_any_images(side))
    return chunked(features, ROWS)


def layers(folder: Path, side: int) -> Callable[[np.ndarray], list[np.ndarray]]:
    """From a small batch of uint8 images to the activations of each stage."""
    with _opened(folder, "a timm ResNet or VGG16") as (_, weights):
        network = _vgg(weights) if "features.0.weight" in weights else _resnet(weights, "float32")
        graph = tf.function(
            lambda x: network(_normal(x, side)), [_any_images(None)], autograph=False
        )
        graph.get_concrete_function()
    return lambda images: [each.numpy() for each in graph(images)]


def head(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The weights and biases from features to class logits."""
    with _opened(folder, "a timm ResNet") as (_, weights):
        return weights["fc.weight"].T, weights["fc.bias"]


def resized(images: tf.Tensor, side: int) -> tf.Tensor:
    """RGB floats from 0 to 255, as Pillow's bicubic filter gives them."""
    smooth = tf.image.resize(images, (side, side), "bicubic", antialias=True)
    return tf.ensure_shape(tf.clip_by_value(smooth, 0, 255) + tf.zeros(3), (None, side, side, 3))


def _normal(images: tf.Tensor, side: int) -> tf.Tensor:
    return (resized(images, side) / 255 - MEAN) / DEVIATION


def _any_images(side: int | None) -> tf.TensorSpec:
    return tf.TensorSpec((None, side, side, None), tf.uint8)


@contextmanager
def _opened(folder: Path, kind: str) -> Iterator[tuple[Mapping[str, Any], Weights]]:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        yield json.loads((folder / FILES[0]).read_bytes()), load_file(folder / FILES[1])
    except (OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError) as error:
        raise TfcganError(
            f"{folder} must hold the {' and '.join(FILES)} of {kind} "
            f"({type(error).__name__}: {error})"
        ) from error


def _dinov2(config: Mapping[str, Any], weights: Weights, side: int, dtype: str) -> Network:
    """The class token, then the mean of the patch tokens (Oquab et al. 2023)."""
    width, heads, patch = (config[k] for k in ("hidden_size", "num_attention_heads", "patch_size"))
    across = side // patch
    places = weights["embeddings.position_embeddings"][0]
    grid = places[1:].reshape(math.isqrt(len(places) - 1), -1, width)
    # Without antialiasing, some sizes sample this grid so badly that the features lose a third.
    grid = tf.image.resize(grid, (across, across), "bicubic", antialias=True)
    grid = tf.reshape(grid, (-1, width))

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


def _resnet(weights: Weights, dtype: str) -> Network:
    """The output of each stage (He et al. 2016)."""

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
        stages = {}
        for stage, index in sorted(places, key=lambda place: (place[0], int(place[1]))):
            x = stages[stage] = block(
                x, f"{stage}.{index}", 2 if index == "0" and stage != "layer1" else 1
            )
        return list(stages.values())

    return network


def _vgg(weights: Weights) -> Network:
    """The last activations of each of VGG16's blocks (Simonyan and Zisserman 2015)."""

    def network(x: tf.Tensor) -> tf.Tensor:
        blocks: list[tf.Tensor] = []
        for places in (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28):
            x = tf.nn.max_pool2d(x, 2, 2, "VALID") if blocks else x
            for place in places:
                kernel = weights[f"features.{place}.weight"].transpose(2, 3, 1, 0)
                x = tf.nn.relu(
                    tf.nn.conv2d(x, kernel, 1, "SAME") + weights[f"features.{place}.bias"]
                )
            blocks.append(x)
        return blocks

    return network
