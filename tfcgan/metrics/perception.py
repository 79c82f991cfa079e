"""The pretrained networks through which images are compared."""

from pathlib import Path

import numpy as np

from tfcgan.data.store import Images
from tfcgan.labels.pretrained import SIDE, Backbone, CachedFeatures
from tfcgan.metrics import lpips
from tfcgan.nn import backbones, inception

SMALLEST_SIDE = 64  # smaller images are enlarged for LPIPS
BATCH = 16


class Perception:
    """`backbone` is a ResNet. The two files bring the canonical networks in its place."""

    def __init__(self, backbone: str, inception_file: Path | None, lpips_file: Path | None) -> None:
        self._layer_weights = lpips.read_weights(lpips_file) if lpips_file else []
        self._layers = backbones.locate(lpips.VGG if lpips_file else backbone)
        self.distance_name = (
            "LPIPS 0.1 (VGG)"
            if lpips_file
            else f"unweighted LPIPS in {backbone}, not the published one"
        )
        if inception_file:
            network, self._head = inception.load(inception_file)
            self._features = CachedFeatures(network, inception_file, "inception")
            self.name = f"the Inception graph in {inception_file.name}"
        else:
            self._head = backbones.head(backbones.locate(backbone))
            self._features = Backbone(backbone)
            self.name = f"{backbone} at {SIDE} px, so not comparable with published figures"

    def of_real(self, images: Images, rows: np.ndarray) -> np.ndarray:
        return self._features(images, rows).astype(np.float32)

    def of_fake(self, images: np.ndarray) -> np.ndarray:
        return self._features.network(images)

    def logits(self, features: np.ndarray) -> np.ndarray:
        return features @ self._head[0] + self._head[1]

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        layers, found = backbones.layers(self._layers, max(SMALLEST_SIDE, first.shape[1])), []
        for at in range(0, len(first), BATCH):
            a, b = layers(first[at : at + BATCH]), layers(second[at : at + BATCH])
            found.append(lpips.lpips(a, b, self._layer_weights or [np.ones(1)] * len(a)))
        return np.concatenate(found)
