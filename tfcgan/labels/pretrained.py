"""Features from a pretrained backbone, kept on disk so that each image is paid for once."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tfcgan.data.store import Images
from tfcgan.errors import DownloadError
from tfcgan.files import cached
from tfcgan.nn import backbones
from tfcgan.nn.hardware import best_precision

DEFAULT = "facebook/dinov2-small"
SIDE, LARGER_SIDES = 112, (140, 168, 196, 224)
AFFORDABLE_PIXELS = {"float32": 200_000_000, "mixed_bfloat16": 600_000_000}  # minutes on 2 cores
BLOCK = 500  # images in one file of the cache

log = logging.getLogger(__name__)


def available(wanted: str | None) -> str:
    """The backbone to use, or "" for none. One that the user names is never replaced."""
    if wanted == "none":
        return ""
    try:
        backbones.locate(wanted or DEFAULT)
    except DownloadError as error:
        if wanted:
            raise
        log.warning("%s. Going on without a pretrained backbone.", error)
        return ""
    return wanted or DEFAULT


def affordable_side(images: int) -> int:
    """Features improve as images are enlarged, and time grows with the square of the side."""
    most = AFFORDABLE_PIXELS[best_precision()] / images
    return max((side for side in LARGER_SIDES if side**2 <= most), default=SIDE)


class CachedFeatures:
    """`weights` and `variant` tell this network's features from any other's."""

    def __init__(
        self, network: Callable[[np.ndarray], np.ndarray], weights: Path, variant: str
    ) -> None:
        self.network = network
        with weights.open("rb") as file:
            self._identity = hashlib.file_digest(file, "sha256").digest() + variant.encode()

    def __call__(self, images: Images, rows: np.ndarray) -> np.ndarray:
        """In float16, which halves what a large set takes."""
        blocks = np.split(rows, range(BLOCK, len(rows), BLOCK))
        blocks = tqdm(blocks, desc="embedding", unit="block", leave=False, delay=10)
        return np.concatenate([self._block(images[block]) for block in blocks])

    def _block(self, images: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(self._identity + repr(images.shape).encode() + images.tobytes())
        return cached(
            "embeddings", key.hexdigest(), lambda: self.network(images).astype(np.float16)
        )


class Backbone(CachedFeatures):
    def __init__(self, name: str, side: int = SIDE) -> None:
        folder, dtype = backbones.locate(name), best_precision().removeprefix("mixed_")
        network = backbones.load(folder, side, dtype)
        super().__init__(network, folder / backbones.FILES[1], f"{side} px, {dtype}")
