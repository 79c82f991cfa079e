"""Fréchet distance (Heusel et al. 2017)."""

import numpy as np


def fid(real: np.ndarray, fake: np.ndarray) -> float:
    """Between the Gaussians that fit two sets of activations."""
    real, fake = real.astype(float), fake.astype(float)
    a, b = (np.linalg.qr((x - x.mean(axis=0)) / np.sqrt(len(x) - 1), "r") for x in (real, fake))
    # These roots of the covariances give the trace of their product's root, even if singular.
    cross = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    shift = real.mean(axis=0) - fake.mean(axis=0)
    return float(shift @ shift + np.sum(a**2) + np.sum(b**2) - 2 * cross)
