"""Features from a pretrained backbone, kept on disk so that each image is paid for once."""

import hashlib
import logging
import os
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tfcgan.data.store import Images
from tfcgan.errors import DownloadError
from tfcgan.files import replacing
from tfcgan.nn import backbones
from tfcgan.nn.hardware import Hardware

DEFAULT = "facebook/dinov2-small"
SIDE = 112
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


class Backbone:
    def __init__(self, name: str) -> None:
        folder = backbones.locate(name)
        dtype = Hardware.detect().precision.removeprefix("mixed_")
        self._network = backbones.load(folder, SIDE, dtype)
        with (folder / backbones.FILES[1]).open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").digest()
        self._identity = weights + f"{SIDE}{dtype}".encode()
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self._cache = home / "tfcgan" / "embeddings"

    def __call__(self, images: Images, rows: np.ndarray) -> np.ndarray:
        """In float16, which halves what a large set takes."""
        blocks = np.split(rows, range(BLOCK, len(rows), BLOCK))
        blocks = tqdm(blocks, desc="embedding", unit="block", leave=False, delay=10)
        return np.concatenate([self._block(images[block]) for block in blocks])

    def _block(self, images: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(self._identity + repr(images.shape).encode() + images.tobytes())
        path = self._cache / f"{key.hexdigest()}.npy"
        try:
            return np.load(path, allow_pickle=False)
        except OSError, ValueError, EOFError:
            features = self._network(images).astype(np.float16)
        try:
            with replacing(path) as draft:
                np.save(draft, features)
        except OSError as error:
            log.debug("Embeddings are not cached: %s", error)
        return features
