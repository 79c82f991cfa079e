"""Which attribute vectors are valid, and probabilities over them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

IMPOSSIBLE = -1e9


class Schema:
    """A vector is one option from each group: one of the group's attributes, or none of them.

    An attribute in no declared group is a group of its own, whose softmax is a sigmoid.
    With `classes`, all names form one group, and "none" is not an option.
    Tensors of options are [image, group, option]. In labels, a negative cell is unknown.
    """

    def __init__(
        self, names: Sequence[str], groups: Sequence[Sequence[str]] = (), classes: bool = False
    ) -> None:
        self.names, self.classes = tuple(names), classes
        groups = [names] if classes else groups
        free = [[name] for name in names if not any(name in group for group in groups)]
        groups = [*groups, *free]
        self.counts = np.array([len(group) + (not classes) for group in groups], np.float32)
        slots = int(self.counts.max())
        self.vectors = np.zeros((len(groups), slots, len(names)), np.float32)
        for index, group in enumerate(groups):
            self.vectors[index, range(len(group)), [self.names.index(n) for n in group]] = 1
        self.members = self.vectors.sum(axis=1)  # [group, attribute]
        self.related = self.members.T @ self.members  # 1 where two attributes share a group
        self._valid = np.arange(slots) < self.counts[:, None]

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Schema:
        """From the `data` part of a run's configuration."""
        return cls(data["names"], data["groups"], data["has_classes"])

    def ungrouped(self) -> Schema:
        return Schema(self.names, classes=self.classes)

    def log_options(self, logits: Tensor) -> Tensor:
        scores = ops.einsum("ba,goa->bgo", logits, self.vectors)
        return ops.log_softmax(ops.where(self._valid, scores, IMPOSSIBLE))

    def attributes(self, options: Tensor) -> Tensor:
        return ops.einsum("bgo,goa->ba", options, self.vectors)

    def probabilities(self, logits: Tensor) -> Tensor:
        return self.attributes(ops.exp(self.log_options(logits)))

    def fitting(self, labels: Tensor) -> Tensor:
        """1 for each option that no known cell contradicts."""
        absent, present = (ops.cast(ops.equal(labels, value), "float32") for value in (0, 1))
        clashes = ops.einsum("ba,goa->bgo", absent, self.vectors)
        clashes += ops.einsum("ba,goa->bgo", present, self.members[:, None] - self.vectors)
        return ops.cast(ops.logical_and(clashes == 0, self._valid), "float32")

    def log_likelihood(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Of each image's known cells."""
        allowed = self.log_options(logits) + IMPOSSIBLE * (1 - self.fitting(labels))
        return ops.sum(ops.logsumexp(allowed, axis=-1), axis=-1)

    def one_hot(self, choices: Tensor) -> Tensor:
        """Options from each group's choice, which is counted round the group."""
        wrapped = ops.mod(ops.cast(choices, "int32"), self.counts.astype(np.int32))
        return ops.one_hot(wrapped, self.vectors.shape[1])

    def contrary(self, probabilities: np.ndarray) -> np.ndarray:
        """The values that show each attribute's edit: a lone one flips, a grouped one is set."""
        grouped = self.members.sum(axis=1) @ self.members > 1
        return (grouped | (probabilities < 0.5)).astype(int)

    def draw(self, uniform: Tensor) -> Tensor:
        """Valid vectors, all equally likely, from numbers [image, group] between 0 and 1."""
        return self.attributes(self.one_hot(uniform * self.counts))
