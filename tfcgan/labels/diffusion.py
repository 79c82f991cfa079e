"""Spreading a few labels far: over coordinates in which the graph's clusters are compact."""

import numpy as np
from sklearn.preprocessing import normalize

from tfcgan.data.dataset import UNKNOWN
from tfcgan.labels.graph import Spectrum

REACH = 1.5  # directions count alike up to this many times the last class's spectral gap
TIGHTNESS = 10  # of a class round its centre
BALANCE = 0.75  # how hard the classes' sizes are drawn to those of their labels, from 0 to 1
ROUNDS, BALANCINGS = 12, 6
REDRAWS = 8
ABSENT = -30  # the logit of a class without a label


def coordinates(spectrum: Spectrum, classes: int) -> np.ndarray:
    """Unit vectors whose products say how readily a walk joins two images."""
    gaps = spectrum.gaps + REACH * spectrum.gaps[: classes + 1][-1] + 1e-4
    points = spectrum.vectors / gaps.astype(np.float32)
    return normalize(points - points.mean(axis=0))


def diffuse(points: np.ndarray, given: np.ndarray, classes: int) -> np.ndarray:
    """Class probabilities. The labels start a soft k-means, and go on drawing each class."""
    rows = np.flatnonzero(given != UNKNOWN)
    one_hot = np.eye(classes, dtype=np.float32)[given[rows]]
    counts = one_hot.sum(axis=0)
    shares = (counts + 1) / (len(rows) + classes)
    # Centred, as in Poisson learning (Calder et al. 2020), or one class would flood the graph.
    pull = points @ (points[rows].T @ (one_hot - counts / len(rows)))
    pull /= pull.std(axis=0) + 1e-9
    pull[:, counts == 0] = ABSENT
    belief = _balanced(3 * pull, shares)
    for _ in range(ROUNDS):
        centres = normalize(belief.T @ points)
        belief = _balanced(points @ (TIGHTNESS * centres.T) + pull, shares)
    return belief


def steadiness(
    points: np.ndarray, belief: np.ndarray, given: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """How often each image keeps its class when as many other images are the labelled ones."""
    (count, classes), labels = belief.shape, belief.argmax(axis=1)
    sizes = np.bincount(given[given != UNKNOWN], minlength=classes)
    kept = np.zeros(count)
    for _ in range(REDRAWS):
        others = np.full(count, UNKNOWN)
        for label, size in enumerate(sizes):
            chances = belief[:, label].astype(float) + 1e-12
            others[rng.choice(count, size, p=chances / chances.sum())] = label
        kept += diffuse(points, others, classes).argmax(axis=1) == labels
    # The redraws take the result for true, and so flatter it the more, the less steady it is.
    return kept / REDRAWS * (kept.mean() / REDRAWS)


def softmax(logits: np.ndarray) -> np.ndarray:
    """In place, and with a floor: a CPU is very slow with numbers too small to be normal."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits.clip(ABSENT, None, out=logits), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def _balanced(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Sinkhorn's scaling, held back so that classes may differ in size."""
    odds, scale = softmax(logits), np.ones_like(shares)
    for _ in range(BALANCINGS):
        sizes = (1 / (odds @ scale)) @ odds / len(odds)
        scale = (shares / (sizes + 1e-9)) ** BALANCE
    odds *= scale
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
