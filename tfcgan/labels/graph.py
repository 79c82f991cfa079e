"""The neighbour graph of an embedding."""

from typing import NamedTuple

import faiss
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.preprocessing import normalize

NEIGHBOURS = 10
EXACT_UP_TO = 10_000


def neighbour_graph(embedding: np.ndarray) -> sparse.csr_array:
    """Symmetric weights between each point and its nearest neighbours."""
    count, width = embedding.shape
    index: faiss.Index = faiss.IndexFlatL2(width)
    if count > EXACT_UP_TO:
        index = faiss.IndexIVFFlat(index, width, int(count**0.5))
        index.nprobe = 16
        index.train(embedding)
    index.add(embedding)
    distances, columns = index.search(embedding, min(NEIGHBOURS + 1, count))

    rows = np.broadcast_to(np.arange(count)[:, None], columns.shape)
    found = columns >= 0
    distances = np.where(found, distances.clip(0), 0)
    # Each point has its own scale, so that sparse regions stay as connected as dense ones.
    weights = np.exp(-4 * distances / (distances.max(axis=1, keepdims=True) + 1e-9))
    keep = found & (columns != rows)
    graph = sparse.csr_array((weights[keep], (rows[keep], columns[keep])), (count, count))
    return graph + graph.T


class Spectrum(NamedTuple):
    """The directions along which a walk mixes most slowly, slowest first."""

    gaps: np.ndarray  # 1 less each eigenvalue
    vectors: np.ndarray  # [image, direction]


def spectrum_of(graph: sparse.csr_array, size: int, rng: np.random.Generator) -> Spectrum:
    scale = sparse.diags_array((graph.sum(axis=1) + 1e-9) ** -0.5)
    normal = (scale @ graph @ scale).astype(np.float32)
    values, vectors = eigsh(normal, min(size, graph.shape[0] - 2), which="LA", tol=1e-3, rng=rng)
    return Spectrum((1 - values[::-1]).clip(0), (scale @ vectors[:, ::-1]).astype(np.float32))


def random_walk(graph: sparse.csr_array) -> sparse.csr_array:
    """The matrix that replaces each point's value by the mean of its neighbours'."""
    return normalize(graph, "l1")
