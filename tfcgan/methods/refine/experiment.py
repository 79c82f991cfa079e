"""Damaging true labels, and scoring a model against them. Training sees only `given` and `rows`."""

import logging
from collections.abc import Callable

import numpy as np

from tfcgan import charts
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.labels.noise import add_noise, choose_share
from tfcgan.methods.job import Findings, Metric
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.networks import FAMILIES
from tfcgan.metrics.accuracy import accuracy, confusion_counts
from tfcgan.metrics.gan_train import quick_accuracy
from tfcgan.metrics.oracle import train_oracle
from tfcgan.nn.hardware import precision
from tfcgan.settings import Settings

HELD_OUT = 0.1
ORACLE_STEPS = 800
SAMPLES, GLANCE = 10_000, 1_000

log = logging.getLogger(__name__)

Draw = Callable[[np.ndarray, np.ndarray], np.ndarray]  # (classes, seeds) to images
Classify = Callable[[np.ndarray], np.ndarray]  # images to logits
Relabel = Callable[[np.ndarray], np.ndarray]  # rows of the source to probabilities


class Experiment:
    def __init__(self, settings: Settings, recipe: Recipe, dataset: Dataset, policy: str) -> None:
        rng = np.random.default_rng([settings.seed, 1])  # a stream that training does not use
        self._names, self._truth = dataset.names, dataset.train
        classes, count = len(dataset.names), len(dataset.train)
        self.given = add_noise(
            self._truth.labels, classes, settings.noise or 0, rng, settings.noise_entropy
        )
        wrong = 1 - accuracy(self.given, self._truth.labels)
        log.info("Noise %g leaves %.1f%% of the labels wrong.", settings.noise, 100 * wrong)

        held = choose_share(count, 0 if dataset.test else HELD_OUT, rng)
        self._test = dataset.test or self._truth.take(held)
        self._test = self._test.take(np.flatnonzero(self._test.labels != UNKNOWN))
        self._tested = f"{len(self._test):,} {'test' if dataset.test else 'held-out'} images"
        rows = rng.permutation(np.setdiff1d(np.arange(count), held))
        by_class = [rows[self._truth.labels[rows] == label] for label in range(classes)]
        self.rows = np.sort(np.concatenate([own[: recipe.images_per_class] for own in by_class]))
        self._real = rows[:SAMPLES]

        with precision(policy):
            network = FAMILIES[recipe.networks].classifier(dataset.image_shape, classes)
        steps = min(recipe.steps, ORACLE_STEPS)
        self._oracle = train_oracle(network, self._truth.take(rows), steps, settings.seed)

    def label_accuracy(self, labels: np.ndarray, rows: np.ndarray, which: str) -> Metric:
        return Metric(
            accuracy(labels, self._truth.labels[rows]),
            f"Share of {len(rows):,} images whose label {which} is the true one",
        )

    def glance(self, findings: Findings, draw: Draw, classify: Classify, relabel: Relabel) -> None:
        rows, tests = self._real[: 2 * GLANCE], np.arange(len(self._test))
        labels = relabel(rows).argmax(axis=1)
        findings.metrics["label_accuracy"] = self.label_accuracy(labels, rows, "so far")
        self._score(findings, draw, classify, GLANCE, tests[:: max(1, len(tests) // GLANCE)])

    def conclude(self, findings: Findings, draw: Draw, classify: Classify) -> None:
        images, asked = self._score(findings, draw, classify, SAMPLES, np.arange(len(self._test)))
        real, test = self._truth.take(self._real), self._test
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
