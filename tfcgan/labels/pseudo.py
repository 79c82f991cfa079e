"""Teaching a classifier attributes from few or wrong labels, and labelling with it."""

import keras
from keras import KerasTensor as Tensor
from keras import ops

from tfcgan.labels.schema import IMPOSSIBLE, Schema

PACE = 4  # Adam moves a weight little in a short run, and this one has far to go


class Doubt(keras.Layer):
    """The learned share of images whose whole vector was drawn at random from the valid ones."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(dtype="float32")
        self.schema = schema
        self.log_odds = self.add_weight((), keras.initializers.Constant(-2 / PACE))
        self.built = True

    @property
    def level(self) -> Tensor:
        return ops.sigmoid(PACE * self.log_odds)

    def surprise(self, logits: Tensor, labels: Tensor) -> Tensor:
        """The negative log likelihood. Labels that chance explains best teach next to nothing."""
        return -ops.mean(ops.logsumexp(self._explanations(logits, labels), axis=1))

    def belief(self, logits: Tensor, labels: Tensor) -> Tensor:
        """The probability of each option, given both the image and its labels."""
        trust = ops.softmax(self._explanations(logits, labels))[:, :1, None]
        log_options = self.schema.log_options(logits)
        if_true = ops.softmax(log_options + IMPOSSIBLE * (1 - self.schema.fitting(labels)))
        return trust * if_true + (1 - trust) * ops.exp(log_options)

    def _explanations(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Log probabilities of the labels and their being true, and their being redrawn."""
        true = self.schema.log_likelihood(logits, labels)
        chance = self.schema.log_likelihood(ops.zeros_like(logits), labels)
        log_odds = PACE * self.log_odds
        return ops.stack([true - ops.softplus(log_odds), chance - ops.softplus(-log_odds)], axis=1)


def with_hints(logits: Tensor, hints: Tensor) -> Tensor:
    """The classifier has learned from the hints, so the plain sum would count them twice."""
    return ops.where(hints == 0, logits, 0.4 * logits + hints)
