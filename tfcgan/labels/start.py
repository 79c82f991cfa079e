"""Labels inferred from an embedding and the given labels, before any training."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from sklearn.preprocessing import normalize

from tfcgan.data.dataset import UNKNOWN
from tfcgan.labels.clusters import candidate_cuts, modularity
from tfcgan.labels.diffusion import coordinates, diffuse, steadiness
from tfcgan.labels.graph import Spectrum, neighbour_graph, random_walk, spectrum_of
from tfcgan.labels.naming import Naming, name_clusters
from tfcgan.labels.spreading import gather_votes
from tfcgan.labels.weighing import cautious, weigh_votes

BLOCK_IMAGES, BLOCK_VALUES = 80_000, 40_000_000  # more are labelled in independent blocks
SPECTRAL_CLASSES, DIRECTIONS = 100, 50
FEW_LABELS, FEW_PER_CLASS = 30, 4  # too few to hold any out
# Among noisy labels a cut's likelihood varies by chance. Its modularity does not, and it is
# evidence that grows with the graph.
NATS_PER_IMAGE = 0.25
# The votes have more parameters than the clusters, and each gains up to a nat by chance.
NATS_PER_PARAMETER = 2
NATS_OVER_LUCK = 5
TIGHT = 0.7  # of the most modularity there can be; natural photos stay below, and shapes far above
DROWNED = 0.7  # above this noise, only whole clusters may hold enough labels
CLUSTER_BLUR = 3  # steps of a walk; images on a cluster's border become doubtful
OUTLIERS = 0.015  # no structure rules a class out: this much belief is shared among all classes


@dataclass(frozen=True)
class Start:
    belief: np.ndarray  # [image, class], from the other images and their labels
    channel: np.ndarray  # [true, given] probabilities
    certainty: np.ndarray  # for each image, the probability that its group is rightly named
    gain: float  # nats by which the belief predicts the labels; 0 if no better than luck, or untold

    def evidence(self, given: np.ndarray) -> np.ndarray:
        """How likely each given label is under each class."""
        return np.vstack([self.channel.T, np.ones(len(self.channel))], dtype=np.float32)[given]

    def posterior(self, given: np.ndarray) -> np.ndarray:
        return normalize(self.belief * self.evidence(given), "l1", copy=False)


def are_few(given: np.ndarray, classes: int) -> bool:
    return np.sum(given != UNKNOWN) < max(FEW_LABELS, FEW_PER_CLASS * classes)


def infer_start(embedding: np.ndarray, given: np.ndarray, classes: int, seed: int) -> Start:
    """`given` may hold UNKNOWN. Time and memory grow in step with the images."""
    count, rng = len(given), np.random.default_rng(seed)
    size = min(BLOCK_IMAGES, BLOCK_VALUES // classes)
    if count <= size:
        return _infer(embedding, given, classes, rng)
    labelled = np.flatnonzero(given != UNKNOWN)
    shared = labelled if len(labelled) <= size // 2 else labelled[:0]
    others = rng.permutation(np.setdiff1d(np.arange(count), shared))
    blocks = np.array_split(others, math.ceil(len(others) / (size - len(shared))))
    belief, certainty = np.empty((count, classes), np.float32), np.empty(count)
    channel, gain = np.zeros((classes, classes)), 0.0
    for block in blocks:
        rows = np.concatenate([shared, block])
        part = _infer(embedding[rows], given[rows], classes, rng)
        belief[rows], certainty[rows] = part.belief, part.certainty
        channel, gain = channel + part.channel / len(blocks), gain + part.gain
    return Start(belief, channel, certainty, gain)


def _infer(
    embedding: np.ndarray, given: np.ndarray, classes: int, rng: np.random.Generator
) -> Start:
    graph, spectrum = neighbour_graph(embedding), None
    if classes <= SPECTRAL_CLASSES:
        spectrum = spectrum_of(graph, max(DIRECTIONS, 2 * classes), rng)
        points = coordinates(spectrum, classes)
    else:
        points = normalize(embedding + random_walk(graph) @ embedding).astype(np.float32)
    if are_few(given, classes):
        belief = diffuse(points, given, classes)
        certainty = np.where(given == UNKNOWN, steadiness(points, belief, given, rng), 1)
        return Start(_softened(belief), np.eye(classes), certainty, 0)

    rows = np.flatnonzero(given != UNKNOWN)
    labels, certainty = given[rows], np.ones(len(given))
    votes = gather_votes(embedding, graph, points, given, classes, rng)
    if naming := spectrum and _best_naming(graph, spectrum, given, classes, rng):
        clusters = np.eye(classes, dtype=np.float32)[naming.labels]
        for _ in range(CLUSTER_BLUR):
            clusters = random_walk(graph).astype(np.float32) @ clusters
        votes = np.concatenate([votes, clusters[None]])
    belief, channel = weighed = weigh_votes(votes, rows, labels, rng)
    counts = np.bincount(labels)
    blind = special.xlogy(counts, counts / len(rows)).sum()  # the likelihood without the images
    gain = np.log(np.sum(belief[rows] * channel.T[labels], axis=1)).sum() - blind
    # With few labels, the priors leave chance little to gain.
    margin = NATS_PER_PARAMETER * (len(votes) + classes) * len(rows) / (len(rows) + 50 * classes)
    if naming and naming.channel.noise > DROWNED:
        tight = modularity(graph, naming.labels, classes) > TIGHT * (1 - 1 / classes)
        luck = special.gammaln(classes + 1) + NATS_OVER_LUCK  # what some naming gains anyway
        if tight and (own := naming.log_likelihood - blind) > max(luck, gain - margin):
            certainty = naming.certainty[naming.labels]
            return Start(_softened(clusters), naming.channel.matrix, certainty, own)
    if gain < margin + NATS_OVER_LUCK:
        guesses = belief @ channel.astype(np.float32)
        return Start(_softened(guesses), np.eye(classes), certainty, 0)
    return Start(_softened(belief), cautious(weighed), certainty, gain)


def _best_naming(
    graph: sparse.csr_array,
    spectrum: Spectrum,
    given: np.ndarray,
    classes: int,
    rng: np.random.Generator,
) -> Naming | None:
    def merit(naming: Naming) -> float:
        tightness = modularity(graph, naming.labels, classes)
        return naming.log_likelihood + NATS_PER_IMAGE * len(given) * tightness

    cuts = candidate_cuts(graph, spectrum, classes, rng)
    return max((name_clusters(cut, given, classes) for cut in cuts), key=merit, default=None)


def _softened(belief: np.ndarray) -> np.ndarray:
    return (1 - OUTLIERS) * belief + OUTLIERS / belief.shape[1]
