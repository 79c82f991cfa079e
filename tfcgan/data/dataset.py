"""What every source is read into."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfcgan.errors import TfcganError

MAX_CLASSES = 1_000
MIN_IMAGES = 20
MAX_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Split:
    images: np.ndarray  # uint8 [image, row, column, channel], square, grey or RGB
    labels: np.ndarray  # each image's position in `Dataset.names`
    ids: np.ndarray  # how the user finds each image in the source

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Split":
        return Split(self.images[rows], self.labels[rows], self.ids[rows])


@dataclass(frozen=True)
class Dataset:
    source: str
    names: tuple[str, ...]
    train: Split
    test: Split | None = None

    def __post_init__(self) -> None:
        if len(self.train) < MIN_IMAGES:
            raise TfcganError(
                f"{self.source} has {len(self.train)} training images; {MIN_IMAGES} are needed"
            )
        if len(np.unique(self.train.labels)) < 2:
            raise TfcganError(f"{self.source} has a single class; at least two are needed")
        if len(self.names) > MAX_CLASSES:
            raise TfcganError(
                f"{self.source} has {len(self.names):,} classes; the limit is {MAX_CLASSES:,}"
            )

    @property
    def image_shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.train.images.shape
        return height, width, channels

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any pixel, label or name, and not with where the files are."""
        digest = hashlib.sha256(repr((self.names, self.image_shape)).encode())
        for split in filter(None, (self.train, self.test)):
            digest.update(np.ascontiguousarray(split.images).data)
            digest.update(split.labels.astype("<i8").data)
        return digest.hexdigest()


def check_size(source: object, size_in_bytes: int) -> None:
    """Call this before the images are read."""
    if size_in_bytes > MAX_BYTES:
        raise TfcganError(
            f"{source} holds {size_in_bytes / 2**30:,.1f} GiB of pixels; "
            f"the limit is {MAX_BYTES // 2**30} GiB"
        )
