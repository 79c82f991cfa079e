"""The neighbour graph of an embedding."""

import faiss
import numpy as np
from scipy import sparse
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


def random_walk(graph: sparse.csr_array) -> sparse.csr_array:
    """The matrix that replaces each point's value by the mean of its neighbours'."""
    return normalize(graph, "l1")
