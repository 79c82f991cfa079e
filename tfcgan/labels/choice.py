"""Choosing between the cheap embedding and a pretrained backbone's, by the images and labels."""

import logging
from functools import cached_property

import numpy as np

from tfcgan.data.dataset import UNKNOWN
from tfcgan.data.store import Images
from tfcgan.labels.embedding import embed, reduced
from tfcgan.labels.pretrained import Backbone, affordable_side, available
from tfcgan.labels.start import Start, are_few, infer_start
from tfcgan.labels.subsets import scattered

SHAPES = "oriented gradients"
SAMPLE = 2_000
ALIKE = 0.62  # cosine to the nearest neighbour: about 0.5 among photos, and 0.75 among shapes
PLAIN = 0.4  # share of pixels in the border's colour: below 0.3 in photos, and above 0.5 in shapes
SAME_COLOUR = 16  # of 255
CONVINCING = 0.7  # mean belief
CLEARLY_BETTER = 1.25
WIDTH = 128

log = logging.getLogger(__name__)


def are_photos(images: Images) -> bool:
    """And not shapes, which have a plain background or close neighbours."""
    sample = images[scattered(len(images), SAMPLE)]
    border = np.median(sample[:, [0, -1]], axis=(1, 2), keepdims=True)
    plain = np.mean(np.abs(sample - border).max(axis=-1) <= SAME_COLOUR) > PLAIN
    return not (plain or _are_alike(embed(sample, np.arange(len(sample)))))


class Embeddings:
    """A backbone takes a hundred times as long, so it is fetched and run only when needed."""

    def __init__(self, images: Images, backbone: str | None) -> None:
        self._images, self._wanted = images, backbone

    def without_labels(self, rows: np.ndarray) -> tuple[np.ndarray, str]:
        """The embedding of those rows that suits the images, and its name."""
        shapes = embed(self._images, rows)
        if self._suffices(shapes) or not self._name:
            return shapes, SHAPES
        return self._pretrained(rows), self._name

    def start(
        self, rows: np.ndarray, given: np.ndarray, classes: int, seed: int
    ) -> tuple[Start, str]:
        """The start that predicts the `given` labels of those rows best, and its embedding."""
        if are_few(given, classes):
            embedding, name = self.without_labels(rows)
            return infer_start(embedding, given, classes, seed), name
        shapes = embed(self._images, rows)
        start, suffices = infer_start(shapes, given, classes, seed), self._suffices(shapes)
        convincing = start.gain and start.belief.max(axis=1).mean() > CONVINCING
        if (suffices and convincing) or not self._name:
            return start, SHAPES
        if suffices and len(rows) > SAMPLE:
            order = np.random.default_rng(seed).permutation(len(rows))
            some = order[np.argsort(given[order] == UNKNOWN, kind="stable")][:SAMPLE]
            trial = reduced(lambda each: self._backbone(self._images, each), rows[some], WIDTH)
            gains = [infer_start(e, given[some], classes, seed).gain for e in (trial, shapes[some])]
            if gains[0] <= CLEARLY_BETTER * gains[1]:
                return start, SHAPES
        other = infer_start(self._pretrained(rows), given, classes, seed)
        better = other.gain > start.gain or (other.gain == start.gain and not suffices)
        return (other, self._name) if better else (start, SHAPES)

    def _suffices(self, shapes: np.ndarray) -> bool:
        """A backbone that is named is always tried."""
        return not self._wanted and _are_alike(shapes[scattered(len(shapes), SAMPLE)])

    def _pretrained(self, rows: np.ndarray) -> np.ndarray:
        return reduced(self._features.__getitem__, rows, WIDTH)

    @cached_property
    def _name(self) -> str:
        return available(self._wanted)

    @cached_property
    def _backbone(self) -> Backbone:
        return Backbone(self._name, affordable_side(len(self._images)))

    @cached_property
    def _features(self) -> np.ndarray:
        """Of every image, so that runs which hold out other rows share the cache."""
        log.info("Embedding %s images with %s.", f"{len(self._images):,}", self._name)
        return self._backbone(self._images, np.arange(len(self._images)))


def _are_alike(shapes: np.ndarray) -> bool:
    cosines = shapes @ shapes.T - 2 * np.eye(len(shapes), dtype=np.float32)
    return cosines.max(axis=1).mean() > ALIKE
