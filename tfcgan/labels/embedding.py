"""A cheap embedding that needs no training: pooled oriented gradients."""

import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from tfcgan.data.store import Images

ORIENTATIONS = 12
CELLS = 7
WIDTH = 64
CHUNK_PIXELS = 200_000
FITTED_IMAGES, CHUNK_IMAGES = 20_000, 5_000


def embed(images: Images, rows: np.ndarray) -> np.ndarray:
    """Unit vectors whose distances reflect the shapes in those rows of uint8 `images`."""
    size = max(1, CHUNK_PIXELS // math.prod(images.shape[1:3]))

    def features(some: np.ndarray) -> np.ndarray:
        return np.concatenate([_gradients(images[part]) for part in _parts(some, size)])

    return reduced(features, rows, WIDTH)


def reduced(
    features: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, width: int
) -> np.ndarray:
    """The main directions of `features(rows)`, as unit vectors, in bounded memory."""
    fitted = np.zeros(len(rows), bool)
    fitted[:: math.ceil(len(rows) / FITTED_IMAGES)] = True
    sample = features(rows[fitted]).astype(np.float32)
    pca = PCA(min(width, len(sample) - 1, sample.shape[1]), svd_solver="covariance_eigh")
    with np.errstate(invalid="ignore"):  # identical images have no variance to share out
        pca.fit(sample)
    embedding = np.empty((len(rows), pca.n_components_), np.float32)
    embedding[fitted] = pca.transform(sample)
    for part in _parts(np.flatnonzero(~fitted), CHUNK_IMAGES):
        embedding[part] = pca.transform(features(rows[part]).astype(np.float32))
    # Half whitening: full whitening lifts noise, and none lets a few directions decide.
    embedding /= (pca.explained_variance_ + 1e-8) ** 0.25
    return normalize(embedding, copy=False)


def _parts(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _gradients(images: np.ndarray) -> np.ndarray:
    grey = images.mean(axis=-1, dtype=np.float32)
    down = ndimage.correlate1d(ndimage.correlate1d(grey, [-1, 0, 1], 1), [1, 2, 1], 2)
    across = ndimage.correlate1d(ndimage.correlate1d(grey, [-1, 0, 1], 2), [1, 2, 1], 1)
    strength = np.sqrt(down**2 + across**2).ravel()
    angle = np.arctan2(down, across).ravel() * np.float32(ORIENTATIONS / (2 * np.pi))
    lower = np.floor(angle)
    pixels, bins = np.arange(grey.size), lower.astype(np.int64)
    votes = np.zeros((grey.size, ORIENTATIONS), np.float32)
    votes[pixels, bins % ORIENTATIONS] = strength * (1 + lower - angle)
    votes[pixels, (bins + 1) % ORIENTATIONS] = strength * (angle - lower)

    count, height, width = grey.shape
    by_row = _pooling(height) @ votes.reshape(count, height, -1)
    pooled = _pooling(width) @ by_row.reshape(count, CELLS, width, ORIENTATIONS)
    return normalize(pooled.reshape(count, -1) ** np.float32(0.35))


def _pooling(length: int) -> np.ndarray:
    """Gaussian weights from the pixels of one axis to its cells."""
    cell = length / CELLS
    offsets = (np.arange(CELLS)[:, None] + 0.5) * cell - (np.arange(length) + 0.5)
    return np.exp(-2 * (offsets / cell) ** 2).astype(np.float32)
