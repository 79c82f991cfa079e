"""Inception score (Salimans et al. 2016)."""

import numpy as np
from scipy import special

SPLITS = 10


def inception_score(logits: np.ndarray, splits: int = SPLITS) -> float:
    """The mean over `splits` runs of rows, which must be in random order."""
    scores = []
    for part in np.array_split(special.softmax(logits.astype(float), axis=1), splits):
        scores.append(np.exp(special.rel_entr(part, part.mean(axis=0)).sum(axis=1).mean()))
    return float(np.mean(scores))
