"""Damaging true labels, and scoring a model against them. Training sees only `given` and `rows`."""

import logging
from collections.abc import Callable

import numpy as np

from tfcgan import charts
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.errors import TfcganError
from tfcgan.labels.noise import add_noise, choose_share
from tfcgan.labels.subsets import scattered, shots_of_each
from tfcgan.methods.job import Arrays, Findings, Metric, Once
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.networks import FAMILIES
from tfcgan.metrics.accuracy import accuracy, confusion_counts
from tfcgan.metrics.gan_train import quick_accuracy
from tfcgan.metrics.oracle import train_oracle, verdicts
from tfcgan.nn.hardware import precision
from tfcgan.settings import Settings

HELD_OUT = 0.1
ORACLE_STEPS = 800
SAMPLES, GLANCE = 10_000, 1_000

log = logging.getLogger(__name__)

Draw = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (classes, seeds) to images
Classify = Callable[[np.ndarray], np.ndarray]  # images to logits


class Experiment:
    def __init__(self, settings: Settings, recipe: Recipe, dataset: Dataset) -> None:
        rng = np.random.default_rng([settings.seed, 1])  # a stream that training does not use
        self._names, self._truth = dataset.names, dataset.train
        self._settings, self._recipe, self._shape = settings, recipe, dataset.image_shape
        truth, classes = dataset.train.labels, len(dataset.names)
        known, hides = truth != UNKNOWN, settings.shots or settings.labelled is not None
        self.given = np.full_like(truth, UNKNOWN)
        if not hides:
            self._give(np.flatnonzero(known), rng)

        held = choose_share(
            len(truth), 0 if dataset.test or settings.labels_only else HELD_OUT, rng
        )
        self._test = dataset.test or self._truth.take(held)
        self._test = self._test.take(np.flatnonzero(self._test.labels != UNKNOWN))
        self._tested = f"{len(self._test):,} {'test' if dataset.test else 'held-out'} images"
        rows = rng.permutation(np.setdiff1d(np.arange(len(truth)), held))
        most = None if settings.labels_only else recipe.images_per_class
        by_class = [rows[truth[rows] == label][:most] for label in range(UNKNOWN, classes)]
        self.rows, self._real = np.sort(np.concatenate(by_class)), rows[known[rows]]

        if hides:
            kept = self.rows[known[self.rows]]
            if settings.shots:
                self._give(kept[shots_of_each(truth[kept], settings.shots, rng)], rng)
            else:
                self._give(kept[choose_share(len(kept), settings.labelled or 0, rng)], rng)
        if len(set(self.given[self.rows]) - {UNKNOWN}) < 2:
            raise TfcganError("the experiment leaves labels of fewer than two classes")

    def prepare_oracle(self, policy: str, once: Once) -> None:
        """Call this before `glance` or `conclude`."""
        with precision(policy):
            network = FAMILIES[self._recipe.networks].classifier(self._shape, len(self._names))

        def trained() -> Arrays:
            steps, truth = min(self._recipe.steps, ORACLE_STEPS), self._truth.take(self._real)
            train_oracle(network, truth, steps, self._settings.seed)
            return network.get_weights()

        network.set_weights(once("oracle", trained))
        self._oracle = verdicts(network)

    def label_accuracy(self, labels: np.ndarray, rows: np.ndarray, which: str) -> Metric:
        known = (truth := self._truth.labels[rows]) != UNKNOWN
        return Metric(
            accuracy(labels[known], truth[known]),
            f"Share of {known.sum():,} images whose label {which} is the true one",
        )

    def glance(self, findings: Findings, draw: Draw, classify: Classify) -> None:
        self._score(findings, draw, classify, GLANCE, scattered(len(self._test), GLANCE))

    def conclude(self, findings: Findings, draw: Draw, classify: Classify) -> None:
        images, asked = self._score(findings, draw, classify, SAMPLES, np.arange(len(self._test)))
        real, test = self._truth.take(self._real[:SAMPLES]), self._test
        baseline = quick_accuracy(real.images[:], real.labels, test)
        score = quick_accuracy(images[: len(real)], asked[: len(real)], test)
        protocol = f"PCA to 50 and an RBF SVM, tested on {self._tested}, trained on {len(real):,}"
        findings.metrics |= {
            "gan_train_gap": Metric(baseline - score, "gan_train_real minus gan_train"),
            "gan_train": Metric(score, f"{protocol} samples"),
            "gan_train_real": Metric(baseline, f"{protocol} real images with true labels"),
            "oracle_accuracy": Metric(
                accuracy(self._oracle(test.images[:]), test.labels),
                f"The oracle, a classifier trained on the true labels, on {self._tested}",
            ),
        }

    def _give(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        truth, noise = self._truth.labels[rows], self._settings.noise or 0
        entropy = self._settings.noise_entropy
        self.given[rows] = add_noise(truth, len(self._names), noise, rng, entropy)
        wrong = np.sum(self.given[rows] != truth) / max(1, len(rows))
        log.info("%s labels are given, %.1f%% of them wrong.", f"{len(rows):,}", 100 * wrong)

    def _score(
        self, findings: Findings, draw: Draw, classify: Classify, samples: int, tests: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        test, asked = self._test.take(tests), np.arange(samples) % len(self._names)
        findings.metrics["classifier_accuracy"] = Metric(
            accuracy(classify(test.images[:]).argmax(axis=1), test.labels),
            f"The run's classifier on {self._tested}",
        )
        images = draw(asked, np.arange(samples))
        seen = self._oracle(images)
        findings.metrics["generator_accuracy"] = Metric(
            accuracy(seen, asked),
            f"Share of {samples:,} class-balanced samples that the oracle sees as asked for",
        )
        counts = confusion_counts(asked, seen, len(self._names))
        findings.pictures["confusion"] = charts.confusion(
            counts, self._names, "class asked for", "class the oracle sees"
        )
        return images, asked
