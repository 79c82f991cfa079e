"""Choosing the images that are most worth labelling."""

import numpy as np
from sklearn.cluster import KMeans

from tfcgan.labels.diffusion import coordinates
from tfcgan.labels.graph import neighbour_graph, random_walk, spectrum_of
from tfcgan.labels.start import DIRECTIONS

SMOOTHING = 2  # steps of a walk: an image's neighbours must be typical too


def pick(
    embedding: np.ndarray, need: np.ndarray, labelled: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """A typical image from each of `count` groups, the neediest group first.

    `need` weighs each image. One with none is never picked. Groups that hold one of the
    `labelled` rows come last.
    """
    graph, groups = neighbour_graph(embedding), min(count + len(labelled), len(embedding))
    spectrum = spectrum_of(graph, DIRECTIONS, np.random.default_rng(seed))
    points = coordinates(spectrum, min(groups, DIRECTIONS // 2))
    kmeans = KMeans(groups, n_init=4, random_state=seed).fit(points, sample_weight=need + 1e-9)
    group = kmeans.labels_
    typical = np.sum(points * kmeans.cluster_centers_[group], axis=1)
    for _ in range(SMOOTHING):
        typical = (typical + random_walk(graph) @ typical) / 2
    worth = np.bincount(group, need, groups)
    worth[group[labelled]] = 0
    open_rows = np.flatnonzero(need)
    order = open_rows[np.argsort(-typical[open_rows], kind="stable")]
    firsts = np.zeros(len(order), bool)
    firsts[np.unique(group[order], return_index=True)[1]] = True
    return order[np.lexsort([-worth[group[order]], ~firsts])][:count]
