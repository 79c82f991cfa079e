"""GAN-train (Shmelkov et al. 2018): how well samples teach a classifier about real images."""

from collections.abc import Callable

import numpy as np
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from tfcgan.data.dataset import Split
from tfcgan.metrics.accuracy import accuracy

COMPONENTS = 50


def quick_classifier(images: np.ndarray, labels: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """PCA and an RBF SVM, fitted to `images`."""
    if len(np.unique(labels)) == 1:
        return lambda others: np.full(len(others), labels[0])
    pca = PCA(min(COMPONENTS, len(images)), random_state=0)
    with np.errstate(invalid="ignore"):  # a collapsed generator has no variance to share out
        svm = SVC().fit(pca.fit_transform(_flat(images)), labels)
    return lambda others: svm.predict(pca.transform(_flat(others)))


def quick_accuracy(images: np.ndarray, labels: np.ndarray, test: Split) -> float:
    return accuracy(quick_classifier(images, labels)(test.images[:]), test.labels)


def _flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1) / np.float32(255)
