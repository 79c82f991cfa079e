"""A cheap embedding that needs no training: pooled oriented gradients."""

import numpy as np
from scipy import ndimage
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

ORIENTATIONS = 12
CELLS = 7
WIDTH = 64
CHUNK_PIXELS = 200_000


def embed(images: np.ndarray) -> np.ndarray:
    """Unit vectors whose distances reflect the shapes in uint8 `images`."""
    count, height, width, _ = images.shape
    rows = max(1, CHUNK_PIXELS // (height * width))
    features = np.concatenate([_gradients(images[i : i + rows]) for i in range(0, count, rows)])
    pca = PCA(min(WIDTH, count - 1), svd_solver="covariance_eigh", copy=False)
    with np.errstate(invalid="ignore"):  # identical images have no variance to share out
        projected = pca.fit_transform(features)
    # Half whitening: full whitening lifts noise, and none lets a few directions decide.
    return normalize(projected / (pca.explained_variance_ + 1e-8) ** 0.25).astype(np.float32)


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
