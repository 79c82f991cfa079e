"""What every source is read into."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfcgan.data.framing import CENTRE, CHUNK, Crop
from tfcgan.data.store import Images
from tfcgan.errors import TfcganError

UNKNOWN = -1
MAX_CLASSES = 1_000
MIN_IMAGES = 20


@dataclass(frozen=True)
class Split:
    """`labels` is a class for each image, or a row of 0 and 1 with a cell for each attribute."""

    images: Images  # uint8 [image, row, column, channel], square, grey or RGB
    labels: np.ndarray  # in the order of `Dataset.names`; any may be UNKNOWN
    ids: np.ndarray  # how the user finds each image in the source
    people: np.ndarray | None = None  # who is in each image, where labels come by the person
    photo_size: tuple[int, int] | None = None  # height and width before framing, if all share them

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Split:
        return Split(self.images[rows], self.labels[rows], self.ids[rows])


@dataclass(frozen=True)
class Dataset:
    source: str
    names: tuple[str, ...]
    train: Split
    test: Split | None = None
    groups: tuple[tuple[str, ...], ...] = ()  # attributes that exclude each other
    crop: Crop = CENTRE
    mirror: bool = False  # a mirrored image keeps its labels

    def __post_init__(self) -> None:
        labels = self.train.labels
        if len(labels) < MIN_IMAGES:
            raise TfcganError(
                f"{self.source} has {len(labels)} training images; {MIN_IMAGES} are needed"
            )
        if len(self.names) > MAX_CLASSES:
            raise TfcganError(
                f"{self.source} has {len(self.names):,} classes; the limit is {MAX_CLASSES:,}"
            )

    def check_labelled(self) -> None:
        known = self.train.labels[self.train.labels != UNKNOWN]
        if not known.size:
            raise TfcganError(
                f"{self.source} has no labels or class folders; give some with --labels "
                "(tfcgan suggest picks the images to label)"
            )
        if self.has_classes and len(np.unique(known)) < 2:
            raise TfcganError(f"{self.source} has a single class; at least two are needed")

    @property
    def has_classes(self) -> bool:
        return self.train.labels.ndim == 1

    @property
    def image_shape(self) -> tuple[int, int, int]:
        _, height, width, channels = self.train.images.shape
        return height, width, channels

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any pixel, label or name, and not with where the files are."""
        digest = hashlib.sha256(repr((self.names, self.image_shape)).encode())
        for split in filter(None, (self.train, self.test)):
            for start in range(0, len(split), CHUNK):
                digest.update(split.images[start : start + CHUNK].tobytes())
            digest.update(split.labels.astype("<i8").tobytes())
        return digest.hexdigest()
