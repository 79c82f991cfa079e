"""Which images each step sees."""

import numpy as np

from tfcgan.data.batches import shuffled
from tfcgan.labels.subsets import rows_by_vector
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.schedule import phase_at


class Sampler:
    """From a step to positions in `labels`. `hints` are logits that guess at the unknown ones."""

    def __init__(self, labels: np.ndarray, hints: np.ndarray, recipe: Recipe, seed: int) -> None:
        self._recipe, self._seed = recipe, seed
        labelled, hinted = (labels >= 0).any(axis=1), hints.any(axis=1)
        self._classes = _classes(labels, labelled)
        self._unlabelled = np.flatnonzero(hinted if hinted.any() else (labels < 0).any(axis=1))
        # Hints can be trusted with more of a batch than the classifier's own guesses can.
        self._labelled_every = max(2, min(8, int(hinted.sum() // labelled.sum())))
        used = labelled | recipe.unlabelled
        # Images of which nothing is known or guessed are a class of their own.
        guesses = np.where((labels < 0) & hinted[:, None], hints > 0, labels)
        self._guessed = _classes(guesses, used)
        self._pool = np.flatnonzero(used) if recipe.teaching else self._unlabelled
        self._order = shuffled(len(self._pool), recipe.batch_size, seed)
        self._evenly = recipe.balanced and recipe.teaching and (labelled | hinted).mean() > 0.5

    def __call__(self, step: int) -> np.ndarray:
        recipe, rng = self._recipe, np.random.default_rng([self._seed, 2, step])
        phase = phase_at(recipe, step)
        if phase.teaching:
            rows = _evened(self._classes, recipe.teaching_batches * recipe.batch_size, rng)
            if phase.self_training:
                others = np.arange(len(rows)) % self._labelled_every > 0
                rows[others] = rng.choice(self._unlabelled, others.sum())
            return rows
        if phase.labelled and not recipe.teaching:
            return self._balanced(rng)
        if self._evenly:
            return _evened(self._guessed, recipe.batch_size, rng)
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


def _classes(vectors: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
    rows = np.flatnonzero(chosen)
    return [rows[alike] for alike in rows_by_vector(vectors[rows])]


def _evened(classes: list[np.ndarray], size: int, rng: np.random.Generator) -> np.ndarray:
    """Halfway to equal classes: rare mixes of attributes count, but are not learned by heart."""
    chances = np.sqrt([len(rows) for rows in classes])
    drawn = rng.choice(len(classes), size, p=chances / chances.sum())
    return np.array([classes[c][rng.integers(len(classes[c]))] for c in drawn])
