"""What the other images' labels say about each image's class."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse

from tfcgan.data.dataset import UNKNOWN
from tfcgan.labels.diffusion import diffuse
from tfcgan.labels.graph import random_walk

FOLDS = 5
DEPTHS = (1, 3, 9, 27)
LANDMARKS = 1_000
PENALTIES = (0.1, 10)
FAINTEST = 0.01  # of belief, shared among all classes


def gather_votes(
    embedding: np.ndarray,
    graph: sparse.csr_array,
    points: np.ndarray,
    given: np.ndarray,
    classes: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Votes [kind, image, class]: diffusion's, a kernel ridge's, then walks of each length.

    No image hears its own label, so the votes can be weighed by how well they predict the labels.
    """
    count, labelled = len(given), given != UNKNOWN
    order = rng.permutation(np.flatnonzero(labelled))
    folds = np.full(count, -1)
    folds[order[np.argsort(given[order], kind="stable")]] = np.arange(len(order)) % FOLDS
    walk = random_walk(graph).astype(np.float32)
    depths = [depth for depth in DEPTHS if depth**2 <= max(9, count / classes)]
    features = _kernel_features(embedding, rng)
    grams = [part.T @ part for part in (features[folds == fold] for fold in range(FOLDS))]

    def voters(fold: int, rows: np.ndarray) -> Iterator[np.ndarray]:
        heard = labelled & (folds != fold)
        belief = diffuse(points, np.where(heard, given, UNKNOWN), classes)
        yield np.log(belief[rows] + FAINTEST / classes)
        spread = np.eye(classes, dtype=np.float32)[given]
        spread -= spread[heard].mean(axis=0)
        spread[~heard] = 0
        gram, moments = sum(grams) - grams[fold], features.T @ spread
        for penalty in PENALTIES:
            factor = linalg.cho_factor(gram + penalty * np.eye(len(gram)))
            yield features[rows] @ linalg.cho_solve(factor, moments).astype(np.float32)
        for depth in range(1, depths[-1] + 1):
            spread = walk @ spread
            if depth in depths:
                yield spread[rows]

    votes = np.zeros((1 + len(PENALTIES) + len(depths), count, classes), np.float32)
    for fold in range(FOLDS):
        rows = np.flatnonzero((folds == fold) | ~labelled)
        share = np.where(labelled[rows], 1, 1 / FOLDS).astype(np.float32)[:, None]
        for kind, vote in zip(votes, voters(fold, rows), strict=True):
            kind[rows] += share * vote
    return votes


def _kernel_features(embedding: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each image's likeness to a sample of the images, beside its embedding."""
    landmarks = embedding[rng.permutation(len(embedding))[:LANDMARKS]]
    likeness = embedding @ landmarks.T
    np.exp(2.5 * (likeness - 1), out=likeness)
    likeness -= likeness.mean(axis=0)
    return np.hstack([likeness, embedding])
