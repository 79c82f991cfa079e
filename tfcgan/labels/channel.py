"""A model of how true classes turn into given labels, fitted without any true label."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Channel:
    """With probability `noise`, a label was redrawn from `shares`. Otherwise it is true."""

    noise: float
    shares: np.ndarray

    @classmethod
    def fit(cls, belief: np.ndarray, given: np.ndarray, classes: int) -> Channel:
        """Maximum likelihood. `belief[i]` is the probability that image i is of class `given[i]`.

        With u = noise * shares, the likelihood of a label is (1 - sum(u)) * belief + u[label].
        """
        redrawn = np.full(classes, 0.5 / classes)
        for _ in range(200):
            blame = redrawn[given] / ((1 - redrawn.sum()) * belief + redrawn[given])
            # Half a label's worth each way keeps the noise off 0 and 1.
            redrawn = (np.bincount(given, blame, classes) + 0.5 / classes) / (len(given) + 1)
        return cls(float(redrawn.sum()), redrawn / redrawn.sum())

    @property
    def weights(self) -> np.ndarray:
        """The log odds that a label of each class adds to that class."""
        return np.log1p((1 - self.noise) / (self.noise * self.shares))

    def likelihoods(self, belief: np.ndarray, given: np.ndarray) -> np.ndarray:
        """The probability of each given label."""
        return (1 - self.noise) * belief + self.noise * self.shares[given]

    @property
    def matrix(self) -> np.ndarray:
        """[true, given] probabilities."""
        return (1 - self.noise) * np.eye(len(self.shares)) + self.noise * self.shares
