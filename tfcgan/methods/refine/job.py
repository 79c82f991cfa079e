"""A refinement run: from a data set to batches, pictures and cleaned labels."""

import functools
import logging
import math

import numpy as np
from scipy import special

from tfcgan import charts, pictures
from tfcgan.data.batches import shuffled
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.data.store import check_size
from tfcgan.errors import TfcganError, some
from tfcgan.labels.start import Start, infer_start
from tfcgan.methods.job import Findings, Job, Metric, Networks
from tfcgan.methods.refine.config import PAPER_IMAGES_PER_CLASS, Recipe, preset
from tfcgan.methods.refine.experiment import Experiment
from tfcgan.methods.refine.model import RefineGAN
from tfcgan.methods.refine.networks import FAMILIES
from tfcgan.methods.refine.sampling import draw
from tfcgan.methods.refine.signatures import signatures
from tfcgan.metrics.accuracy import accuracy, confusion_counts
from tfcgan.nn.hardware import Hardware, float32_copy, precision
from tfcgan.nn.pixels import chunked, to_signed
from tfcgan.settings import Settings

GRID_CLASSES, GRID_COLUMNS = 20, 16
SURE = 0.95

log = logging.getLogger(__name__)


class RefineJob(Job):
    model: RefineGAN
    default_source = "mnist"
    signatures = staticmethod(signatures)

    @staticmethod
    def select(settings: Settings, dataset: Dataset) -> Dataset:
        if not dataset.has_classes:
            raise TfcganError(
                f"{dataset.source} has attributes, and refine needs named classes; "
                "use --method matchgan"
            )
        if len(unlabelled := dataset.train.ids[dataset.train.labels == UNKNOWN].astype(str)):
            raise TfcganError(f"refine needs a class for every image: {some(unlabelled.tolist())}")
        check_size(dataset.source, math.prod(dataset.train.images.shape))
        return dataset

    @staticmethod
    def recipe_for(settings: Settings, dataset: Dataset) -> Recipe:
        if settings.preset == "paper" and settings.is_experiment:
            sizes = np.bincount(dataset.train.labels).clip(max=PAPER_IMAGES_PER_CLASS)
            return preset("paper", int(sizes.sum()))
        return preset(settings.preset, len(dataset.train))

    def __init__(
        self, settings: Settings, recipe: Recipe, dataset: Dataset, hardware: Hardware
    ) -> None:
        self._names, self._shape = dataset.names, dataset.image_shape
        self._images, self._ids = dataset.train.images, dataset.train.ids
        classes = len(self._names)
        with hardware.strategy.scope(), precision(hardware.precision):
            self.model = RefineGAN(self._shape, classes, recipe, settings.seed)
        live = {"generator": self.model.generator, "classifier": self.model.classifier}
        self._draw = chunked(functools.partial(draw, live, recipe))
        self._classify = chunked(lambda x: self.model.classifier(to_signed(x), training=False))

        self._experiment = None
        self._given, self._rows = dataset.train.labels, np.arange(len(dataset.train))
        if settings.is_experiment:
            self._experiment = Experiment(settings, recipe, dataset, hardware.precision)
            self._given, self._rows = self._experiment.given, self._experiment.rows
        self._order = shuffled(len(self._rows), recipe.batch_size, settings.seed)

        self._first_labels = self._given[self._rows]
        self._evidence = np.zeros((len(self._given), classes), np.float32)
        self._certainty = np.ones(classes)
        self._warnings: list[str] = []
        if recipe.graph_start:
            given = self._first_labels
            start = infer_start(self._images[self._rows], given, classes, settings.seed)
            self._warnings = _warnings(start, self._names)
            if start.informed:
                log.info("The images suggest a noise level of %.2f.", start.channel.noise)
            self._first_labels, self._certainty = start.logits(given).argmax(1), start.certainty
            self._evidence = start.channel.evidence(self._given)  # all that held-out images have
            self._evidence[self._rows] = start.logits(given, recipe.anchor)

    def batch_at(self, step: int) -> tuple[np.ndarray, ...]:
        chosen = self._order(step)
        rows = self._rows[chosen]
        return self._images[rows], self._first_labels[chosen], self._evidence[rows]

    def glance(self) -> Findings:
        findings = self._samples()
        if self._experiment:
            self._experiment.glance(findings, self._draw, self._classify, self._relabel)
        return findings

    def conclude(self) -> Findings:
        findings, names = self._samples(), np.array(self._names)
        everything = np.arange(len(self._images))
        probabilities = self._relabel(everything)
        labels = probabilities.argmax(axis=1)
        findings.tables["labels"] = {
            "image": self._ids,
            "given": names[self._given],
            "label": names[labels],
            "confidence": (probabilities.max(axis=1) * self._certainty[labels]).round(4),
        }
        findings.metrics["labels_changed"] = Metric(
            1 - accuracy(labels, self._given), "Share of labels.csv that differs from the given"
        )
        findings.pictures["label_changes"] = charts.confusion(
            confusion_counts(self._given, labels, len(names)), self._names, "given", "label"
        )
        findings.warnings += self._warnings
        if experiment := self._experiment:
            for name, which, compared, rows in (
                ("label_accuracy_given", "as given", self._given, everything),
                ("label_accuracy_start", "at the start", self._first_labels, self._rows),
                ("label_accuracy", "after refinement", labels, everything),
            ):
                findings.metrics[name] = experiment.label_accuracy(compared, rows, which)
            experiment.conclude(findings, self._draw, self._classify)
        return findings

    def networks(self) -> Networks:
        model, sizes = self.model, (self._shape, len(self._names))
        family, latent = FAMILIES[model.recipe.networks], model.recipe.latent
        return {
            "generator": float32_copy(model.generator, family.generator, *sizes, latent),
            "classifier": float32_copy(model.classifier, family.classifier, *sizes),
        }

    def _relabel(self, rows: np.ndarray) -> np.ndarray:
        logits = self._classify(self._images[rows]) + self._evidence[rows]
        return special.softmax(logits.astype(np.float64), axis=1)

    def _samples(self) -> Findings:
        labels, seeds = np.indices((min(len(self._names), GRID_CLASSES), GRID_COLUMNS))
        images = self._draw(labels.ravel(), seeds.ravel())
        return Findings({"samples": pictures.grid(images.reshape(*labels.shape, *self._shape))})


def _warnings(start: Start, names: tuple[str, ...]) -> list[str]:
    if not start.informed:
        return [
            "The images' structure says too little about these labels, so they stand unchecked."
        ]
    if doubtful := np.array(names)[start.certainty < SURE].tolist():
        return [
            "The labels hold too little to be sure which group of images is which class. "
            f"These may be swapped: {some(doubtful, 10)}. Look at the samples."
        ]
    return []


JOB = RefineJob
