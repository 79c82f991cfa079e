"""Guessing the attributes of unlabelled images from a pretrained backbone's features."""

import numpy as np
from scipy import optimize, special
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from tfcgan.data.store import Images
from tfcgan.labels.pretrained import Backbone
from tfcgan.labels.schema import Schema

MOST_LABELLED, MOST_GUESSED = 3_000, 10_000
PENALTIES = np.logspace(-1, 2, 7)
STEEPEST = 12  # a few labels can look more certain than they are


def guess_attributes(
    backbone: Backbone, images: Images, rows: np.ndarray, labels: np.ndarray, schema: Schema
) -> np.ndarray:
    """Logits for each of `rows`, whose `labels` these are. They are 0 where nothing is guessed."""
    labelled = _spread((labels >= 0).any(axis=1), MOST_LABELLED)
    guessed = _spread((labels < 0).any(axis=1), MOST_GUESSED)
    needed = np.union1d(labelled, guessed)
    features = backbone(images, rows[needed]).astype(np.float32)
    features = StandardScaler(copy=False).fit_transform(features)
    features /= features.shape[1] ** 0.5
    known, unknown = (features[np.searchsorted(needed, each)] for each in (labelled, guessed))
    fitting = np.asarray(schema.fitting(labels[labelled]))
    logits = np.zeros(labels.shape, np.float32)
    for group, count in enumerate(schema.counts.astype(int)):
        options = fitting[:, group, :count]
        if (sure := options.sum(axis=1) == 1).sum() > count:
            scores = _probe(known[sure], options[sure], unknown)
            # A logit is measured from the option "none", which comes last.
            logits[guessed] += (scores - scores[:, -1:]) @ schema.vectors[group, :count]
    return logits


def _probe(features: np.ndarray, options: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Ridge regression, made as sure of itself as its leave-one-out guesses deserve."""
    ridge = RidgeCV(PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(features, options)
    held_out = ridge.cv_results_[..., np.abs(PENALTIES - ridge.alpha_).argmin()]

    def surprise(slope: float) -> float:
        return -np.sum(options * special.log_softmax(slope * held_out, axis=1))

    return optimize.minimize_scalar(surprise, bounds=(0, STEEPEST)).x * ridge.predict(others)


def _spread(chosen: np.ndarray, most: int) -> np.ndarray:
    rows = np.flatnonzero(chosen)
    return rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(int)]
