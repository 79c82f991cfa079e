"""Choosing some of the images: to stand for the rest, or to keep their labels."""

import numpy as np


def scattered(count: int, most: int) -> np.ndarray:
    """Fixed random rows, in order. Every nth row is biased where kinds of image alternate."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def even_subset(vectors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows taken from each distinct vector in turn, so as evenly as the data allows."""
    order = rng.permutation(len(vectors))
    turns = np.empty(len(order), int)
    for rows in rows_by_vector(vectors[order]):
        turns[rows] = np.arange(len(rows))
    return order[np.argsort(turns, kind="stable")[:count]]


def shots_of_each(vectors: np.ndarray, shots: int, rng: np.random.Generator) -> np.ndarray:
    """That many rows of each distinct vector, or all that it has."""
    return np.concatenate([rng.permutation(rows)[:shots] for rows in rows_by_vector(vectors)])


def whole_people(people: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """All rows of that share of the people, and of at least one."""
    everyone = rng.permutation(np.unique(people))
    return np.flatnonzero(np.isin(people, everyone[: max(1, round(share * len(everyone)))]))


def rows_by_vector(vectors: np.ndarray) -> list[np.ndarray]:
    _, classes, counts = np.unique(vectors, axis=0, return_inverse=True, return_counts=True)
    return np.split(np.argsort(classes, kind="stable"), np.cumsum(counts)[:-1])
