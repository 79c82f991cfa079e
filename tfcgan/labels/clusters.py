"""Ways to cut the neighbour graph into as many clusters as there are classes."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from tfcgan.labels.graph import Spectrum

EXTRA_CLUSTERS = (0, 1, 2, 3, 4, 6, 8, 10)
FITTED_POINTS = 5_000


def candidate_cuts(
    graph: sparse.csr_array, spectrum: Spectrum, classes: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Spectral clusterings, each cut finer than the classes and then merged back.

    One class often has two styles that are further apart than two other classes are. A cut
    into exactly `classes` parts then splits the first and joins the others.
    """
    count = graph.shape[0]
    sizes = [classes + extra for extra in EXTRA_CLUSTERS if classes + extra < count - 1]
    fitted = rng.permutation(count)[: max(FITTED_POINTS, 20 * classes)]
    for size in sizes:
        points = normalize(spectrum.vectors[:, :size])
        kmeans = KMeans(size, n_init=4, random_state=rng.integers(2**31)).fit(points[fitted])
        yield _merge(graph, kmeans.predict(points), size, classes)


def links_between(graph: sparse.csr_array, cut: np.ndarray, size: int) -> np.ndarray:
    """The share of the graph's weight that joins each pair of clusters."""
    members = sparse.eye_array(size, format="csr")[cut]
    return (members.T @ graph @ members).toarray() / graph.sum()


def modularity(graph: sparse.csr_array, cut: np.ndarray, size: int) -> float:
    """How much more of the weight stays inside the clusters than chance would leave there."""
    links = links_between(graph, cut, size)
    return float(links.trace() - np.square(links.sum(axis=1)).sum())


def _merge(graph: sparse.csr_array, cut: np.ndarray, size: int, classes: int) -> np.ndarray:
    """Join the pair that costs the least modularity until `classes` clusters are left."""
    for left in range(size, classes, -1):
        links = links_between(graph, cut, left)
        gain = links - np.outer(links.sum(axis=1), links.sum(axis=1))
        gain[np.tril_indices(left)] = -np.inf
        kept, gone = np.unravel_index(gain.argmax(), gain.shape)
        cut = np.where(cut == gone, kept, cut - (cut > gone))
    return cut
