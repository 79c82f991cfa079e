"""Holding framed images: in memory while they are few, else on disk."""

import math
import tempfile
import threading
from collections.abc import Iterable

import numpy as np

from tfcgan.errors import TfcganError

MAX_IN_MEMORY = 2**30
MAX_BYTES = 64 * 2**30


class DiskImages:
    """Rows of a temporary file. A memory map would count every row read as memory in use."""

    def __init__(self, shape: tuple[int, ...], chunks: Iterable[np.ndarray]) -> None:
        self.shape = shape
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        for chunk in chunks:
            self._file.write(chunk.tobytes())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        chosen = range(len(self))[rows] if isinstance(rows, slice) else rows.tolist()
        images = np.empty((len(chosen), *self.shape[1:]), np.uint8)
        with self._lock:
            for image, row in zip(images, chosen, strict=True):
                self._file.seek(row * image.nbytes)
                self._file.readinto(image.data)
        return images


Images = np.ndarray | DiskImages


def collect(source: object, shape: tuple[int, ...], chunks: Iterable[np.ndarray]) -> Images:
    check_size(source, math.prod(shape), MAX_BYTES)
    if math.prod(shape) > MAX_IN_MEMORY:
        return DiskImages(shape, chunks)
    images, filled = np.empty(shape, np.uint8), 0
    for chunk in chunks:
        images[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
    return images


def check_size(source: object, size_in_bytes: int, limit: int = 8 * 2**30) -> None:
    """Call this before the images are read. The default limit is for images held in memory."""
    if size_in_bytes > limit:
        raise TfcganError(
            f"{source} holds {size_in_bytes / 2**30:,.1f} GiB of pixels; "
            f"the limit is {limit // 2**30} GiB"
        )
