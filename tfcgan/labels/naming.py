"""Giving clusters their class names from labels that are mostly wrong."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.optimize import linear_sum_assignment

from tfcgan.data.dataset import UNKNOWN
from tfcgan.labels.channel import Channel

PURITY = 0.97  # assumed of a cluster; labels at high noise are too few to measure it


@dataclass(frozen=True)
class Naming:
    """Each image's class by its cluster, and how well that explains the given labels."""

    labels: np.ndarray
    channel: Channel
    log_likelihood: float
    certainty: np.ndarray  # for each class, the probability that its cluster is rightly named


def name_clusters(cut: np.ndarray, given: np.ndarray, classes: int) -> Naming:
    """The most likely one-to-one match between clusters and classes."""
    known, counts = given != UNKNOWN, np.zeros((classes, classes))
    given = given[known]
    np.add.at(counts, (cut[known], given), 1)
    # Counts above chance, in standard deviations: raw counts favour what the noise favours.
    chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(given)
    scores = (counts - chance) / np.sqrt(counts.sum(axis=0) + 1)
    for _ in range(2):
        names = linear_sum_assignment(scores, maximize=True)[1]
        labels = names[cut]
        belief = np.where(labels[known] == given, PURITY, (1 - PURITY) / (classes - 1))
        channel = Channel.fit(belief, given, classes)
        # The log likelihood of each name: its labels count for it, each by its weight.
        scores = counts * channel.weights

    by_name = scores[np.argsort(names)]
    kept = by_name.diagonal()
    swapped = by_name + by_name.T - kept[:, None] - kept
    certainty = np.exp(-special.logsumexp(swapped, axis=1))
    likelihood = np.log(channel.likelihoods(belief, given)).sum()
    return Naming(labels, channel, float(likelihood), certainty)
