"""A MatchGAN run: from a data set to batches, sheets of edits and figures."""

from collections.abc import Callable
from dataclasses import replace

import keras
import numpy as np

from tfcgan import pictures
from tfcgan.data.attributes import choose_attributes
from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.data.framing import CHUNK
from tfcgan.data.styled_digits import STYLED_DIGITS
from tfcgan.labels.choice import are_photos
from tfcgan.labels.pretrained import Backbone, available
from tfcgan.labels.probe import guess_attributes
from tfcgan.labels.schema import Schema
from tfcgan.labels.subsets import scattered
from tfcgan.methods.job import Arrays, Findings, Job, Metric, Networks, Once
from tfcgan.methods.matchgan import networks
from tfcgan.methods.matchgan.batches import Sampler
from tfcgan.methods.matchgan.config import SMALL_SIDE, Recipe, preset
from tfcgan.methods.matchgan.editor import Editor, paste
from tfcgan.methods.matchgan.evaluation import trial
from tfcgan.methods.matchgan.labels import as_vectors, visible_labels
from tfcgan.methods.matchgan.model import MatchGAN
from tfcgan.methods.matchgan.signatures import signatures
from tfcgan.nn.hardware import Hardware, float32_copy, precision
from tfcgan.nn.pixels import chunked, to_signed
from tfcgan.settings import Settings

PAPER_SIZE = 128
SHEET_IMAGES, SHEET_ATTRIBUTES = 10, 16
GLANCE = 500
AVERAGED, AVERAGE_SIDE = 1_000, 256


class MatchJob(Job):
    model: MatchGAN
    default_source = STYLED_DIGITS
    signatures, trial = staticmethod(signatures), staticmethod(trial)

    @staticmethod
    def image_size(settings: Settings) -> int | None:
        published = settings.preset == "paper" and settings.data is not None
        return settings.image_size or (PAPER_SIZE if published else None)

    @staticmethod
    def select(settings: Settings, dataset: Dataset) -> Dataset:
        columns_only = settings.labels and dataset.has_classes  # they chose the class column
        wanted = None if columns_only else settings.attributes
        return choose_attributes(dataset, wanted, settings.exclusive)

    @staticmethod
    def recipe_for(settings: Settings, dataset: Dataset) -> Recipe:
        size = dataset.image_shape[0]
        undecided = settings.preset == "fast" and size <= SMALL_SIDE
        photos = undecided and are_photos(dataset.train.images)
        recipe = preset(settings.preset, size, settings.setup, photos)
        hidden = settings.shots or (settings.labelled is not None and settings.labelled < 1)
        if recipe.teaching and recipe.unlabelled and (hidden or UNKNOWN in dataset.train.labels):
            recipe = replace(recipe, backbone=available(settings.backbone))
        return replace(recipe, mirror=dataset.mirror)

    def __init__(
        self, settings: Settings, recipe: Recipe, dataset: Dataset, hardware: Hardware, once: Once
    ) -> None:
        self._dataset, self._scored = dataset, settings.is_experiment
        self._schema = Schema(dataset.names, dataset.groups, dataset.has_classes)
        self._rows, self._labels = visible_labels(settings, dataset.train, self._schema)
        recipe = replace(recipe, unlabelled=recipe.unlabelled and UNKNOWN in self._labels)
        self._hints = np.zeros(self._labels.shape, np.float32)
        if recipe.backbone and recipe.unlabelled:
            (self._hints,) = once("hints", lambda: self._guess(Backbone(recipe.backbone)))
        self._sampler = Sampler(self._labels, self._hints, recipe, settings.seed)
        with hardware.strategy.scope(), precision(hardware.precision):
            self.model = MatchGAN(dataset.image_shape, self._schema, recipe, settings.seed)
            head = networks.class_head(self.model.discriminator)
        classifier = self.model.classifier if recipe.teaching else head
        self._editor = editor = Editor(self.model.generator, classifier, self._schema, recipe)
        self._classify = chunked(lambda images: editor.probabilities(to_signed(images)), 50)

    def batch_at(self, step: int) -> tuple[np.ndarray, ...]:
        chosen = self._sampler(step)
        images = self._dataset.train.images[self._rows[chosen]]
        return images, self._labels[chosen], self._hints[chosen]

    def glance(self) -> Findings:
        return self._findings(GLANCE)

    def conclude(self) -> Findings:
        findings = self._findings(None)
        findings.pictures["average"] = self._average()
        if self.model.recipe.teaching:
            findings.metrics["estimated_noise"] = Metric(
                float(self.model.doubt.level),
                "Share of the labelled images whose labels the classifier puts down to chance",
            )
        return findings

    def variety(self) -> float:
        images = self._dataset.train.images[self._rows[:SHEET_IMAGES]]
        asked = self._schema.contrary(self._classify(images))[:, 0]
        edited, real = self._editor.set_one(images, 0, asked), images.std(axis=0).mean()
        return edited.std(axis=0).mean() / real if real else 1

    def networks(self) -> Networks:
        family = networks.FAMILIES[self.model.recipe.networks]
        arguments = self._dataset.image_shape, len(self._schema.names)

        def copy(name: str, build: Callable[..., keras.Model]) -> keras.Model:
            return float32_copy(getattr(self.model, name), build, *arguments)

        if self.model.recipe.teaching:
            classifier = copy("classifier", networks.classifier)
        else:
            classifier = networks.class_head(copy("discriminator", family.discriminator))
        return {"generator": copy("generator", family.generator), "classifier": classifier}

    def _guess(self, backbone: Backbone) -> Arrays:
        images = self._dataset.train.images
        return [guess_attributes(backbone, images, self._rows, self._labels, self._schema)]

    def _findings(self, limit: int | None) -> Findings:
        shown = self._dataset.test or self._dataset.train
        findings = Findings({"samples": self._sheet(shown)})
        if self._scored and (test := self._dataset.test):
            rows = scattered(len(test), limit or len(test))
            chunks = np.split(rows, range(CHUNK, len(rows), CHUNK))
            seen = np.concatenate([self._classify(test.images[chunk]) for chunk in chunks])
            truth = as_vectors(test.labels[rows], self._schema)
            if self._schema.classes:
                right = (seen.argmax(axis=1) == test.labels[rows])[test.labels[rows] != UNKNOWN]
            else:
                right = ((seen > 0.5) == truth)[truth != UNKNOWN]
            if right.size:
                protocol = f"Share of the labels of {len(rows):,} test images that it gets right"
                findings.metrics["classifier_accuracy"] = Metric(float(right.mean()), protocol)
        return findings

    def _average(self) -> np.ndarray:
        """The mean training photo. It shows a client how to frame the photos that it sends."""
        train = self._dataset.train
        images = train.images[scattered(len(train), AVERAGED)]
        size = np.array(train.photo_size or images.shape[1:3])
        size = np.ceil(size * min(1, AVERAGE_SIDE / size.min())).astype(int)
        grey = np.full((*size, images.shape[-1]), 128, np.uint8)
        mean = to_signed(images.mean(axis=0).round().astype(np.uint8))
        return paste(grey, mean, self._dataset.crop).numpy()

    def _sheet(self, split: Split) -> np.ndarray:
        """A row for each image: as it is, then with each attribute turned the other way."""
        images = split.images[np.linspace(0, len(split) - 1, SHEET_IMAGES).astype(int)]
        contrary = self._schema.contrary(self._classify(images))
        columns = [images]
        for index in range(min(len(self._schema.names), SHEET_ATTRIBUTES)):
            columns.append(self._editor.set_one(images, index, contrary[:, index]))
        return pictures.sheet(np.stack(columns, axis=1), ["input", *self._schema.names])


JOB = MatchJob
