"""Kernel distance (Bińkowski et al. 2018)."""

import numpy as np

ROWS = 1_000


def kid(real: np.ndarray, fake: np.ndarray) -> float:
    """The unbiased squared MMD under the cubic kernel, over all pairs of activations."""
    real, fake = real.astype(float), fake.astype(float)
    return _within(real) + _within(fake) - 2 * _total(real, fake) / (len(real) * len(fake))


def _within(x: np.ndarray) -> float:
    own = np.sum((np.sum(x * x, axis=1) / x.shape[1] + 1) ** 3)
    return float(_total(x, x) - own) / (len(x) * (len(x) - 1))


def _total(x: np.ndarray, y: np.ndarray) -> float:
    parts = (x[at : at + ROWS] @ y.T / x.shape[1] + 1 for at in range(0, len(x), ROWS))
    return float(sum(np.sum(part * part * part) for part in parts))
