"""Improved precision and recall (Kynkäänniemi et al. 2019)."""

import numpy as np
from sklearn.metrics import pairwise_distances_chunked

NEIGHBOUR = 3
MEBIBYTES = 128


def precision_recall(real: np.ndarray, fake: np.ndarray, k: int = NEIGHBOUR) -> tuple[float, float]:
    """The share of samples that lie among the real images, and the reverse."""
    real, fake = real.astype(float), fake.astype(float)
    return _covered(fake, real, k), _covered(real, fake, k)


def _covered(points: np.ndarray, centres: np.ndarray, k: int) -> float:
    """Each centre reaches as far as its k-th neighbour."""
    among = pairwise_distances_chunked(centres, working_memory=MEBIBYTES)
    radii = np.concatenate([np.partition(part, k, axis=1)[:, k].copy() for part in among])
    between = pairwise_distances_chunked(points, centres, working_memory=MEBIBYTES)
    return float(np.concatenate([(part <= radii).any(axis=1) for part in between]).mean())
