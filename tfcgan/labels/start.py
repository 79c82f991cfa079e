"""Labels inferred from the images' own structure and the given labels, before any training."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from tfcgan.labels.channel import Channel
from tfcgan.labels.clusters import candidate_cuts, modularity
from tfcgan.labels.embedding import embed
from tfcgan.labels.graph import neighbour_graph, random_walk
from tfcgan.labels.naming import Naming, name_clusters
from tfcgan.labels.spreading import neighbour_votes, weigh_votes

# Among noisy labels a cut's likelihood varies by chance. Its modularity does not, and it is
# evidence that grows with the graph.
NATS_PER_IMAGE = 0.25
# The votes have more parameters than the clusters, and each gains up to a nat by chance.
NATS_PER_PARAMETER = 2
NATS_OVER_LUCK = 5
TIGHT = 0.7  # of the most modularity there can be; natural photos stay below, and shapes far above
UNCHECKED_NOISE = 1e-6
CLUSTER_BLUR = 3  # steps of a walk; images on a cluster's border become doubtful
DOUBT = 0.2  # no structure rules a class out: this much belief is shared among all classes


@dataclass(frozen=True)
class Start:
    structure: np.ndarray  # log beliefs [image, class], from the other images and their labels
    channel: Channel
    certainty: np.ndarray  # for each class, the probability that it has the right name
    informed: bool = True  # False where the images say nothing of the labels, which then stand

    def logits(self, given: np.ndarray, trust: float = 1) -> np.ndarray:
        """The structure, weighted by `trust`, and each image's own label."""
        return trust * self.structure + self.channel.evidence(given)


def infer_start(images: np.ndarray, given: np.ndarray, classes: int, seed: int) -> Start:
    """Trust clusters or neighbours' votes, whichever predicts the given labels better.

    Where nearly all labels are wrong, only whole clusters hold enough of them to decide.
    Where clusters are not the classes, votes win, and right labels outweigh both.
    """
    rng = np.random.default_rng(seed)
    graph = neighbour_graph(embed(images))

    def merit(naming: Naming) -> float:
        tightness = modularity(graph, naming.labels, classes)
        return naming.log_likelihood + NATS_PER_IMAGE * len(given) * tightness

    cuts = candidate_cuts(graph, classes, seed)
    naming = max((name_clusters(cut, given, classes) for cut in cuts), key=merit, default=None)
    votes = neighbour_votes(graph, given, classes, rng)
    if naming:
        votes = np.dstack([votes, np.eye(classes, dtype=np.float32)[naming.labels]])
    belief, channel = weigh_votes(votes, given, rng)
    likelihood = np.log(channel.likelihoods(belief[np.arange(len(given)), given], given)).sum()
    counts = np.bincount(given)
    blind = special.xlogy(counts, counts / len(given)).sum()  # the likelihood without the images
    margin = NATS_PER_PARAMETER * (votes.shape[-1] + classes)
    certainty = np.ones(classes)
    if naming and _stands_out(naming, graph, blind) and likelihood < naming.log_likelihood + margin:
        belief, channel, certainty = votes[..., -1], naming.channel, naming.certainty
        walk = random_walk(graph)
        for _ in range(CLUSTER_BLUR):
            belief = walk @ belief
    elif likelihood < blind + margin:
        clean = Channel(UNCHECKED_NOISE, np.full(classes, 1 / classes))
        return Start(np.zeros(belief.shape, np.float32), clean, certainty, informed=False)
    return Start(np.log(belief + DOUBT / classes).astype(np.float32), channel, certainty)


def _stands_out(naming: Naming, graph: sparse.csr_array, blind: float) -> bool:
    """Whether the clusters are real, and fit the labels better than some naming would by luck."""
    classes = len(naming.certainty)
    tight = modularity(graph, naming.labels, classes) > TIGHT * (1 - 1 / classes)
    return tight and naming.log_likelihood - blind > special.gammaln(classes + 1) + NATS_OVER_LUCK
