"""Scoring edits by a judge's logits [image, attribute]. In labels, a negative cell is unknown."""

from typing import NamedTuple

import numpy as np


class EditScores(NamedTuple):
    """One share for each attribute."""

    real: np.ndarray  # the judge's accuracy on real images: what a perfect editor would score
    success: np.ndarray  # real changes that the judge sees
    gan_test: np.ndarray  # all edits that it sees as asked, at its own thresholds
    kept: np.ndarray  # its verdicts on other groups' attributes that stay; NaN without any


def equal_error_thresholds(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each attribute, the logit at which as many with it are missed as without it."""
    thresholds = []
    for scores, truth in zip(logits.T, labels.T, strict=True):
        missed, rejected = (
            np.searchsorted(own := np.sort(scores[truth == value]), scores, "right")
            / max(1, len(own))
            for value in (1, 0)
        )
        thresholds.append(scores[np.abs(missed + rejected - 1).argmin()])
    return np.array(thresholds)


def score_edits(
    before: np.ndarray,
    after: np.ndarray,
    labels: np.ndarray,
    asked: np.ndarray,
    related: np.ndarray,
) -> EditScores:
    """`after[a]` follows the edit of attribute a to `asked[:, a]`. `related[a]` may change too."""
    thresholds, rows = equal_error_thresholds(before, labels), []
    for index, seen in enumerate(after):
        truth, wanted = labels[:, index], asked[:, index]
        was, now, changes = before > thresholds, seen > thresholds, truth == 1 - wanted
        shares = (
            (was[:, index] == truth)[truth >= 0],
            (now[:, index] == wanted)[changes],
            (seen[:, index] > 0) == wanted,
            (now == was)[changes][:, related[index] == 0],
        )
        rows.append([share.mean() if share.size else np.nan for share in shares])
    return EditScores(*np.transpose(rows))
