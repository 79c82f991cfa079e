"""The refinement paper's few-shot start: a linear SVM on a frozen embedding."""

import numpy as np
from scipy import special
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from tfcgan.data.dataset import UNKNOWN

SHARPNESS = 5


def svm_belief(features: np.ndarray, given: np.ndarray, classes: int) -> np.ndarray:
    """A softmax over the margins of MetaOptNet's head (Crammer and Singer's SVM)."""
    features, known = features.astype(np.float32), given != UNKNOWN
    features = normalize(features - features.mean(axis=0))
    svm = LinearSVC(multi_class="crammer_singer", random_state=0).fit(features[known], given[known])
    margins = svm.decision_function(features)
    if margins.ndim == 1:
        margins = np.column_stack([-margins, margins]) / 2
    belief = np.full((len(given), classes), 1e-9, np.float32)
    belief[:, svm.classes_] = special.softmax(SHARPNESS * margins, axis=1)
    return belief
