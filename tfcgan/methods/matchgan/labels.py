"""The labels that training may see."""

import logging

import numpy as np

from tfcgan.data.dataset import UNKNOWN, Split
from tfcgan.errors import TfcganError
from tfcgan.labels.noise import choose_share, count_share
from tfcgan.labels.schema import Schema
from tfcgan.labels.subsets import even_subset, shots_of_each, whole_people
from tfcgan.settings import Settings

log = logging.getLogger(__name__)


def as_vectors(labels: np.ndarray, schema: Schema) -> np.ndarray:
    if labels.ndim == 2:
        return labels
    one_hot = np.eye(len(schema.names), dtype=np.int8)[labels]
    return np.where(labels[:, None] == UNKNOWN, np.int8(UNKNOWN), one_hot)


def visible_labels(
    settings: Settings, split: Split, schema: Schema
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and their labels once an experiment has hidden or damaged them."""
    rng = np.random.default_rng([settings.seed, 1])
    vectors = as_vectors(split.labels, schema)
    rows = np.flatnonzero(((vectors == 1) @ schema.members.T <= 1).all(axis=1))
    if dropped := len(vectors) - len(rows):
        log.warning("%s images are left out: their attributes exclude each other.", f"{dropped:,}")
    truth = vectors[rows]
    kept = np.flatnonzero((truth != UNKNOWN).any(axis=1))
    if settings.labelled is not None and split.people is not None:
        kept = whole_people(split.people[rows], settings.labelled, rng)
    elif settings.labelled is not None and len(kept):
        kept = kept[even_subset(truth[kept], count_share(len(vectors), settings.labelled), rng)]
    elif settings.shots and len(kept):
        kept = kept[shots_of_each(truth[kept], settings.shots, rng)]
    labels = np.full_like(truth, UNKNOWN)
    labels[kept] = truth[kept]
    if len(redrawn := kept[choose_share(len(kept), settings.noise or 0, rng)]):
        labels[redrawn] = schema.draw(rng.random((len(redrawn), len(schema.counts)), np.float32))
        wrong = (labels != truth)[kept].any(axis=1).mean()
        log.info("Noise %g leaves %.1f%% of the labels wrong.", settings.noise, 100 * wrong)
    log.info("%s of %s images have labels.", f"{len(kept):,}", f"{len(rows):,}")

    for name, column in zip(schema.names, labels.T, strict=True):
        if "," in name or name != name.strip():
            raise TfcganError(f"{name!r} cannot be named in an edit; take out its comma or space")
        for value, kind in (1, "with"), (0, "without"):
            if value not in column:
                raise TfcganError(f"no labelled image {kind} {name}, so it cannot be learned")
    return rows, labels
