"""A refinement run: from a data set to batches, pictures and cleaned labels."""

import functools
import math

import numpy as np

from tfcgan import pictures
from tfcgan.data.attributes import as_classes
from tfcgan.data.batches import shuffled
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.data.store import check_size
from tfcgan.errors import TfcganError
from tfcgan.labels.subsets import scattered
from tfcgan.methods.job import Findings, Job, Networks, Once, afresh
from tfcgan.methods.refine.config import PAPER_IMAGES_PER_CLASS, Recipe, preset
from tfcgan.methods.refine.evaluation import trial
from tfcgan.methods.refine.labelling import Labelling
from tfcgan.methods.refine.model import RefineGAN
from tfcgan.methods.refine.networks import FAMILIES
from tfcgan.methods.refine.sampling import draw
from tfcgan.methods.refine.signatures import signatures
from tfcgan.nn.hardware import Hardware, float32_copy, precision
from tfcgan.nn.pixels import chunked, to_signed
from tfcgan.settings import Settings

GRID_CLASSES, GRID_COLUMNS = 20, 16
GLANCE = 2_000
MAX_BELIEFS = 250_000_000  # images times classes


class RefineJob(Job):
    model: RefineGAN
    default_source = "mnist"
    wants_classes = True
    signatures, trial = staticmethod(signatures), staticmethod(trial)

    @staticmethod
    def select(settings: Settings, dataset: Dataset) -> Dataset:
        if settings.attributes and dataset.has_classes and not settings.labels:
            raise TfcganError(f"{dataset.source} has classes, so it has no attributes to choose")
        dataset = as_classes(dataset, settings.attributes)
        check_size(dataset.source, math.prod(dataset.train.images.shape))
        if len(dataset.train) * len(dataset.names) > MAX_BELIEFS:
            raise TfcganError(f"{dataset.source} has over {MAX_BELIEFS:,} images times classes")
        return dataset

    @staticmethod
    def recipe_for(settings: Settings, dataset: Dataset) -> Recipe:
        if settings.preset == "paper" and settings.is_experiment:
            sizes = np.bincount(dataset.train.labels - UNKNOWN).clip(max=PAPER_IMAGES_PER_CLASS)
            return preset("paper", int(sizes.sum()))
        return preset(settings.preset, len(dataset.train))

    @staticmethod
    def label(settings: Settings, recipe: Recipe, dataset: Dataset) -> Findings:
        return Labelling(settings, recipe, dataset, afresh).conclude()

    def __init__(
        self, settings: Settings, recipe: Recipe, dataset: Dataset, hardware: Hardware, once: Once
    ) -> None:
        self._names, self._shape = dataset.names, dataset.image_shape
        with hardware.strategy.scope(), precision(hardware.precision):
            self.model = RefineGAN(self._shape, len(self._names), recipe, settings.seed)
        live = {"generator": self.model.generator, "classifier": self.model.classifier}
        self._draw = chunked(functools.partial(draw, live, recipe))
        self._classify = chunked(lambda x: self.model.classifier(to_signed(x), training=False))
        self._images = dataset.train.images
        self._labels = Labelling(settings, recipe, dataset, once)
        self._order = shuffled(len(self._labels.rows), recipe.batch_size, settings.seed)
        if self._labels.experiment:
            self._labels.experiment.prepare_oracle(hardware.precision, once)

    def batch_at(self, step: int) -> tuple[np.ndarray, ...]:
        chosen, labels = self._order(step), self._labels
        return self._images[labels.rows[chosen]], labels.first[chosen], labels.evidence(chosen)

    def glance(self) -> Findings:
        findings = Findings({"samples": self._samples()})
        if experiment := self._labels.experiment:
            chosen = scattered(len(self._labels.rows), GLANCE)
            rows = self._labels.rows[chosen]
            labels = np.argmax(
                self._classify(self._images[rows]) + self._labels.evidence(chosen), 1
            )
            findings.metrics["label_accuracy"] = experiment.label_accuracy(labels, rows, "so far")
            experiment.glance(findings, self._draw, self._classify)
        return findings

    def conclude(self) -> Findings:
        findings = self._labels.conclude(self._classify)
        findings.pictures = {"samples": self._samples(), **findings.pictures}
        if experiment := self._labels.experiment:
            experiment.conclude(findings, self._draw, self._classify)
        return findings

    def variety(self) -> float:
        labels, drawn, real = self._labels, 0.0, 0.0
        for label in np.unique(labels.first)[:GRID_CLASSES]:
            images = self._images[labels.rows[labels.first == label][:GRID_COLUMNS]]
            seeds = np.arange(len(images))
            drawn += self._draw(np.full_like(seeds, label), seeds).std(axis=0).mean()
            real += images.std(axis=0).mean()
        return drawn / real if real else 1

    def networks(self) -> Networks:
        model, sizes = self.model, (self._shape, len(self._names))
        family, latent = FAMILIES[model.recipe.networks], model.recipe.latent
        return {
            "generator": float32_copy(model.generator, family.generator, *sizes, latent),
            "classifier": float32_copy(model.classifier, family.classifier, *sizes),
        }

    def _samples(self) -> np.ndarray:
        labels, seeds = np.indices((min(len(self._names), GRID_CLASSES), GRID_COLUMNS))
        images = self._draw(labels.ravel(), seeds.ravel())
        return pictures.grid(images.reshape(*labels.shape, *self._shape))


JOB = RefineJob
