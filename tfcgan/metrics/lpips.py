"""Perceptual distance (Zhang et al. 2018)."""

import io
import pickletools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfcgan.errors import TfcganError

VGG = "timm/vgg16.tv_in1k"
WIDTHS = 64, 128, 256, 512, 512
MAX_BYTES = 2**20


def lpips(
    first: Sequence[np.ndarray], second: Sequence[np.ndarray], weights: Sequence[np.ndarray | float]
) -> np.ndarray:
    """For each pair of images, from each layer's activations [image, row, column, channel]."""
    layers = zip(first, second, weights, strict=True)
    each = [np.sum(w * (_unit(a) - _unit(b)) ** 2, axis=3).mean(axis=(1, 2)) for a, b, w in layers]
    return np.sum(each, axis=0)


def read_weights(path: Path) -> list[np.ndarray]:
    """From the `lpips` package's `vgg.pth`: five pickles, which are only scanned, then arrays."""
    with path.open("rb") as source:
        file = io.BytesIO(source.read(MAX_BYTES))
    try:
        pickles = [[value for _, value, _ in pickletools.genops(file)] for _ in range(5)]
        # The fourth names each layer's array, and the fifth gives their order in the file.
        by_layer, in_file = (
            [v for v in p if isinstance(v, str) and v.isdecimal()] for p in pickles[3:]
        )
        arrays = {}
        for key in in_file:
            arrays[key] = np.frombuffer(
                file.read(4 * int.from_bytes(file.read(8), "little")), "<f4"
            )
        return [arrays[key].reshape(width) for key, width in zip(by_layer, WIDTHS, strict=True)]
    except (ValueError, KeyError, OverflowError) as error:
        raise TfcganError(f"{path} is not the vgg.pth of the lpips package") from error


def _unit(x: np.ndarray) -> np.ndarray:
    return x / (np.linalg.norm(x, axis=3, keepdims=True) + 1e-10)
