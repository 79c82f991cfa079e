"""Agreement between two lists of classes."""

import numpy as np


def accuracy(found: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.mean(found == wanted))


def confusion_counts(rows: np.ndarray, columns: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(rows * classes + columns, minlength=classes**2).reshape(classes, classes)
