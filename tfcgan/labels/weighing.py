"""How far the votes, and the given labels, can each be trusted."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from tfcgan.labels.diffusion import softmax

FITTED_LABELS, FITTED_VALUES = 30_000, 1_500_000
FIRST_WEIGHT = 0.5  # with few labels to go by, the first kind of vote decides
USUAL_LOG_ODDS, NOISE_SPREAD = -4, 2  # a prior: labels are right until they prove wrong
LABELS_PER_PARAMETER = 5
CAUTION = 0.8
CLEAN_CUT = 0.93
SLACK, SLACK_PER_LABEL = 4, 0.05  # nats
CRISP, CRISP_PAIR = 0.78, 0.9  # the belief that a class's images have in it, among many or two


class Weighed(NamedTuple):
    belief: np.ndarray  # [image, class], without the image's own label
    channel: np.ndarray  # [true, given] probabilities


class _Fit(NamedTuple):
    cost: float  # in nats, with one for each parameter of the noise
    weights: np.ndarray
    biases: np.ndarray
    redrawn: np.ndarray

    def belief(self, votes: np.ndarray, scales: np.ndarray | float = 1) -> np.ndarray:
        logits = np.tensordot(np.float32(self.weights / scales), votes, 1)
        return softmax(logits + np.float32(self.biases))


def weigh_votes(
    votes: np.ndarray, rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Weighed:
    """The weights and the noise that best predict the `labels` of `rows`.

    Wrong labels are taken to be evenly redrawn. A class that the images do not show well looks
    like noise that favours it, so such noise is believed only where the classes are crisp.
    """
    classes = votes.shape[-1]
    fitted = rng.permutation(len(rows))[: min(FITTED_LABELS, FITTED_VALUES // classes)]
    features, labels = votes.take(rows[fitted], axis=1), labels[fitted]
    scales = features.std(axis=2).mean(axis=1) + 1e-9
    scales[0] = 1
    features /= scales[:, None, None]
    fits = [_fit(features, labels, 0)]
    for causes in (1, classes) if classes > 2 else (1,):
        if len(fitted) < LABELS_PER_PARAMETER * causes * classes:
            break
        fit = _fit(features, labels, causes)
        if _crispness(fit.belief(features)) > (CRISP if classes > 2 else CRISP_PAIR):
            fits.append(fit)
    best = min(fits, key=lambda fit: fit.cost)
    # Sharp classes with noise fit as well as blurred ones without. But several clean clusters,
    # one for each class, are no coincidence.
    clean_cut = classes > 2 and _crispness(softmax(features[0].copy())) > CLEAN_CUT
    if clean_cut and _crispness(best.belief(features)) < CRISP_PAIR:
        sharp = _fit(features, labels, 0, least_first_weight=1)
        best = sharp if sharp.cost < best.cost + SLACK + SLACK_PER_LABEL * len(labels) else best
    return Weighed(best.belief(votes, scales), _channel(best.redrawn))


def cautious(weighed: Weighed) -> np.ndarray:
    """The channel, less the noise that may only be classes which the images do not tell apart."""
    belief, channel = weighed
    proven = np.maximum(channel - CAUTION * _overlap(belief) ** 2, channel / 50)
    return _channel(proven * (1 - np.eye(len(channel))))


def _overlap(belief: np.ndarray) -> np.ndarray:
    """The mean belief among each class's images."""
    return belief.T @ belief / (belief.sum(axis=0)[:, None] + 1e-9)


def _crispness(belief: np.ndarray) -> float:
    return float(np.mean(np.square(belief).sum(axis=0) / (belief.sum(axis=0) + 1e-9)))


def _channel(redrawn: np.ndarray) -> np.ndarray:
    return redrawn + np.eye(redrawn.shape[1]) * (1 - redrawn.sum(axis=1, keepdims=True))


def _fit(
    features: np.ndarray, labels: np.ndarray, causes: int, least_first_weight: float = 0
) -> _Fit:
    """The noise is even with no `causes`, uneven with one, and else follows the true class."""
    kinds, _, classes = features.shape
    one_hot = sparse.eye_array(classes, format="csr")[labels]
    prior = np.zeros(kinds + classes + 1 + causes * classes)
    prior[0], prior[kinds + classes] = FIRST_WEIGHT, USUAL_LOG_ODDS
    firmness = np.ones_like(prior)
    firmness[1:kinds], firmness[kinds + classes] = 4, NOISE_SPREAD**-2

    def unpacked(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, biases, level, own = np.split(parameters, np.cumsum([kinds, classes, 1]))
        own = own.reshape(causes, classes) if causes else np.zeros((1, classes))
        logits = np.pad(level - np.log(classes) + own, [(0, 0), (0, 1)])
        return weights, biases, special.softmax(logits, axis=1)[:, :-1]

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases, redrawn = unpacked(parameters)
        channel = _channel(redrawn)
        belief = softmax(np.tensordot(np.float32(weights), features, 1) + np.float32(biases))
        joint = belief * channel.T.astype(np.float32)[labels]
        likelihood = joint.sum(axis=1, keepdims=True) + 1e-30
        posterior = joint / likelihood
        slope = np.float32(belief - posterior)
        counts = (one_hot.T @ posterior).T
        noise = redrawn * (counts.sum(axis=1, keepdims=True) - counts / (channel + 1e-30))
        own = noise.reshape(len(redrawn), -1, classes).sum(axis=1).ravel()[: causes * classes]
        gradient = np.hstack([np.tensordot(features, slope), slope.sum(0), noise.sum(), own])
        strain = firmness * (parameters - prior)
        surprise = -np.log(likelihood).sum(dtype=float)
        return strain @ (parameters - prior) / 2 + surprise, gradient + strain

    start = prior.copy()
    start[1:kinds], start[kinds + classes] = 0.3, 0
    bounds = [
        (least_first_weight, None),
        *[(0, None)] * (kinds - 1),
        *[(-30, 30)] * (len(prior) - kinds),
    ]
    best = optimize.minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": 150})
    return _Fit(best.fun + causes * classes, *unpacked(best.x))
