"""Label noise as the refinement paper defines it."""

import math
from fractions import Fraction

import numpy as np
from scipy import optimize, special, stats

from tfcgan.errors import TfcganError


def add_noise(
    labels: np.ndarray,
    classes: int,
    level: float,
    rng: np.random.Generator,
    entropy: float | None = None,
) -> np.ndarray:
    """Redraw exactly floor(level * N) labels from all classes, the true one included."""
    shares = None if entropy is None else shares_with_entropy(classes, entropy, rng)
    rows = choose_share(len(labels), level, rng)
    noisy = labels.copy()
    noisy[rows] = rng.choice(classes, len(rows), p=shares)
    return noisy


def choose_share(count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Distinct random rows, floor(share * count) of them."""
    return rng.permutation(count)[: count_share(count, share)]


def count_share(count: int, share: float) -> int:
    # In binary floating point, 0.29 * 100 rounds down to 28.
    return math.floor(Fraction(str(share)) * count)


def shares_with_entropy(classes: int, entropy: float, rng: np.random.Generator) -> np.ndarray:
    """A random distribution over the classes whose entropy is `entropy` nats."""
    most = math.log(classes)
    if entropy > most + 0.005:  # ln 10 may be typed as 2.303
        raise TfcganError(
            f"--noise-entropy {entropy:g} is above {most:.3f}, the most that {classes} classes have"
        )
    ranks = rng.permutation(classes)

    def shares(steepness: float) -> np.ndarray:
        return special.softmax(-steepness * ranks)

    if entropy >= stats.entropy(shares(0)):
        return shares(0)
    # Entropy falls steadily with steepness, to exactly 0 once the exponentials underflow.
    return shares(optimize.brentq(lambda s: stats.entropy(shares(s)) - entropy, 0, 1000))
