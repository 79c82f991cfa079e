"""Which images each step sees."""

import numpy as np

from tfcgan.data.batches import shuffled
from tfcgan.labels.subsets import rows_by_vector
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.schedule import phase_at


class Sampler:
    """From a step to positions in `labels`."""

    def __init__(self, labels: np.ndarray, recipe: Recipe, seed: int) -> None:
        self._recipe, self._seed = recipe, seed
        self._labelled = np.flatnonzero((labels >= 0).any(axis=1))
        self._classes = [self._labelled[rows] for rows in rows_by_vector(labels[self._labelled])]
        self._unlabelled = np.flatnonzero((labels < 0).any(axis=1))
        # Halfway to equal classes: rare mixes of attributes count, but are not learned by heart.
        self._chances = np.sqrt([len(rows) for rows in self._classes])
        self._chances /= self._chances.sum()
        self._pool = np.arange(len(labels)) if recipe.unlabelled else self._labelled
        if not recipe.teaching:
            self._pool = self._unlabelled
        self._order = shuffled(len(self._pool), recipe.batch_size, seed)

    def __call__(self, step: int) -> np.ndarray:
        recipe, rng = self._recipe, np.random.default_rng([self._seed, 2, step])
        phase = phase_at(recipe, step)
        if phase.teaching:
            size = recipe.teaching_batches * recipe.batch_size
            classes = rng.choice(len(self._classes), size, p=self._chances)
            rows = np.array(
                [self._classes[c][rng.integers(len(self._classes[c]))] for c in classes]
            )
            if phase.self_training:
                rows[1::2] = rng.choice(self._unlabelled, size // 2)
            return rows
        if phase.labelled and not recipe.teaching:
            return self._balanced(rng)
        return self._pool[self._order(step)]

    def _balanced(self, rng: np.random.Generator) -> np.ndarray:
        """A few classes drawn uniformly, each with an equal block of the batch."""
        size = self._recipe.batch_size
        count = min(self._recipe.classes_per_batch, len(self._classes), max(1, size // 2))
        blocks = np.array_split(np.arange(size), count)
        classes = rng.choice(len(self._classes), count, replace=False)
        return np.concatenate(
            [
                rng.choice(rows := self._classes[c], len(block), replace=len(rows) < len(block))
                for c, block in zip(classes, blocks, strict=True)
            ]
        )
