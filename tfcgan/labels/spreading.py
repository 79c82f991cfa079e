"""What each image's neighbours, near and far, say about its class."""

import numpy as np
from scipy import optimize, sparse, special

from tfcgan.labels.channel import Channel
from tfcgan.labels.graph import random_walk

FOLDS = 5
DEPTHS = (1, 2, 4, 8, 16, 32)
FITTED_VALUES = 200_000


def neighbour_votes(
    graph: sparse.csr_array, given: np.ndarray, classes: int, rng: np.random.Generator
) -> np.ndarray:
    """Votes [image, class, depth] after walks of each length. No image hears its own label."""
    walk = random_walk(graph).astype(np.float32)
    centred = np.eye(classes, dtype=np.float32)[given]
    centred -= centred.mean(axis=0)
    folds = rng.permutation(len(given)) % FOLDS
    votes = np.zeros((len(given), classes, len(DEPTHS)), np.float32)
    for fold in range(FOLDS):
        silent = folds == fold
        spread = np.where(silent[:, None], 0, centred)
        for depth in range(1, DEPTHS[-1] + 1):
            spread = walk @ spread
            if depth in DEPTHS:
                votes[silent, :, DEPTHS.index(depth)] = spread[silent]
    return votes


def weigh_votes(
    votes: np.ndarray, given: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, Channel]:
    """Class probabilities from the weights, and the noise, that best predict the given labels."""
    count, classes, kinds = votes.shape
    scales = np.sqrt(np.einsum("ick,ick->k", votes, votes) / (count * classes)) + 1e-6
    fitted = rng.permutation(count)[: FITTED_VALUES // classes]
    features, labels = votes[fitted] / scales.astype(np.float64), given[fitted]
    rows = np.arange(len(fitted))
    shares = (np.bincount(given, minlength=classes) + 1) / (count + classes)

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases, redrawn = np.split(parameters, [kinds, kinds + classes])
        belief = special.softmax(features @ weights + biases, axis=1)
        *redrawn, kept = special.softmax(np.append(redrawn, 0))
        likelihood = kept * belief[rows, labels] + np.take(redrawn, labels)
        true = kept * belief[rows, labels] / likelihood  # the chance that a label was kept
        slope = belief * true[:, None]
        slope[rows, labels] -= true
        gradient = np.concatenate(
            [
                np.einsum("ic,ick->k", slope, features) + weights,
                slope.sum(axis=0) + biases,
                len(rows) * np.array(redrawn) - np.bincount(labels, 1 - true, classes),
            ]
        )
        penalty = (weights @ weights + biases @ biases) / 2
        return penalty - np.log(likelihood).sum(), gradient

    start = np.concatenate([np.full(kinds, 0.3), np.zeros(classes), np.log(shares)])
    bounds = [(0, None)] * kinds + [(None, None)] * classes + [(-30, 30)] * classes
    best = optimize.minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": 200}).x
    weights, biases = (best[:kinds] / scales).astype(np.float32), best[kinds : kinds + classes]
    belief = special.softmax(votes @ weights + biases, axis=1)
    return belief, Channel.fit(belief[np.arange(count), given], given, classes)
