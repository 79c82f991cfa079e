"""A run's labels: as given, as training starts from them, and as `labels.csv` has them."""

import logging

import numpy as np
from scipy import special
from sklearn.preprocessing import normalize

from tfcgan import charts, pictures
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.errors import TfcganError, some
from tfcgan.labels import svm
from tfcgan.labels.choice import SHAPES, Embeddings
from tfcgan.labels.pretrained import Backbone
from tfcgan.labels.start import Start, are_few
from tfcgan.methods.job import Arrays, Findings, Metric, Once
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.experiment import Classify, Experiment
from tfcgan.metrics.accuracy import accuracy, confusion_counts
from tfcgan.nn.backbones import RESNET
from tfcgan.settings import Settings

SURE = 0.9
PEER = 0.95  # a classifier that gives back less of the start's labels would only add errors
PRETRAINED_ANCHOR = 3  # a backbone sees far more than the run's small classifier
DOUBTFUL_SHOWN = 60
CHUNK = 10_000

log = logging.getLogger(__name__)


class Labelling:
    """`rows` are the images that training sees. `first` has a label for each of them."""

    def __init__(self, settings: Settings, recipe: Recipe, dataset: Dataset, once: Once) -> None:
        self._settings, self._recipe = settings, recipe
        self._names, self._train = dataset.names, dataset.train
        self._embeddings = Embeddings(dataset.train.images, settings.backbone)
        self.experiment = Experiment(settings, recipe, dataset) if settings.is_experiment else None
        self._given, self.rows = dataset.train.labels, np.arange(len(dataset.train))
        if self.experiment:
            self._given, self.rows = self.experiment.given, self.experiment.rows
        belief, channel, certainty, gain, name = once("start", self._first_start)
        self._start, embedding = Start(belief, channel, certainty, gain.item()), name.item()
        self._anchor = recipe.anchor * (1 if embedding == SHAPES else PRETRAINED_ANCHOR)
        self.first = self._start.posterior(self._given[self.rows]).argmax(axis=1)
        if self._start.gain:
            wrong = 1 - self._start.channel.diagonal().mean()
            log.info("By %s, about %.0f%% of the labels look wrong.", embedding, 100 * wrong)

    def evidence(self, chosen: np.ndarray) -> np.ndarray:
        """Logits that join the classifier's when it labels `rows[chosen]`."""
        likelihood = self._start.evidence(self._given[self.rows[chosen]])
        logits = self._anchor * np.log(self._start.belief[chosen]) + np.log(likelihood + 1e-12)
        return np.float32(self._recipe.graph_start) * logits

    def conclude(self, classify: Classify | None = None) -> Findings:
        names, given, everything = self._names, self._given, np.arange(len(self._given))
        start = self._start
        if self._recipe.graph_start and len(self.rows) < len(given):
            start, _ = self._infer(everything)  # training is over, so held-out images may join
        probabilities = self._refined(start, classify) if classify else start.posterior(given)
        labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        if self._recipe.graph_start:
            confidence = confidence * start.certainty
        known = np.flatnonzero(given != UNKNOWN)
        own = known, given[known]
        # Where labels stand unchecked, the start's belief still ranks them.
        ties = start.belief if len(start.belief) == len(given) else probabilities
        doubtful = known[np.lexsort([ties[own], probabilities[own]])]
        counts = confusion_counts(given[known], labels[known], len(names))
        findings = Findings(
            {
                "doubtful": self._sheet(doubtful[:DOUBTFUL_SHOWN], labels),
                "label_changes": charts.confusion(counts, names, "given", "label"),
            },
            warnings=self._warnings(start, labels) if self._recipe.graph_start else [],
        )
        if lost := np.array(names)[np.setdiff1d(given[known], labels)].tolist():
            findings.warnings.append(f"No image ends in these classes: {some(lost, 10)}.")
        findings.tables["labels"] = {
            "image": self._train.ids,
            "given": np.array([*names, ""])[given],
            "label": np.array(names)[labels],
            "confidence": confidence.astype(float).round(4),
        }
        findings.metrics["labels_changed"] = Metric(
            1 - accuracy(labels[known], given[known]), "Share of the given labels that were changed"
        )
        if self.experiment:
            for name, which, compared, rows in (
                ("label_accuracy_given", "as given", given[known], known),
                ("label_accuracy_start", "at the start", self.first, self.rows),
                ("label_accuracy", "in labels.csv", labels, everything),
            ):
                findings.metrics[name] = self.experiment.label_accuracy(compared, rows, which)
        return findings

    def _first_start(self) -> Arrays:
        start, embedding = self._infer(self.rows)
        fields = start.belief, start.channel, start.certainty, start.gain
        return [np.asarray(each) for each in (*fields, embedding)]

    def _infer(self, rows: np.ndarray) -> tuple[Start, str]:
        given, classes, settings = self._given[rows], len(self._names), self._settings
        if self._recipe.graph_start:
            return self._embeddings.start(rows, given, classes, settings.seed)
        belief = np.full((len(rows), classes), 1 / classes, np.float32)
        backbone = settings.backbone or RESNET  # the authors' own network is not published
        if UNKNOWN in given:
            if backbone == "none":
                raise TfcganError("the paper's start needs a --backbone for unlabelled images")
            belief = svm.svm_belief(Backbone(backbone)(self._train.images, rows), given, classes)
        return Start(belief + 1e-9, np.eye(classes), np.ones(len(rows)), 0), backbone

    def _refined(self, start: Start, classify: Classify) -> np.ndarray:
        images, given, classes = self._train.images, self._given, len(self._names)
        chunks = (classify(images[at : at + CHUNK]) for at in range(0, len(given), CHUNK))
        seen = special.softmax(np.concatenate(list(chunks)), axis=1)
        if not self._recipe.graph_start:
            return seen
        counts = confusion_counts(self.first, seen[self.rows].argmax(axis=1), classes)
        if np.mean((counts.diagonal() + 1) / (counts.sum(axis=1) + 1)) < PEER:
            return start.posterior(given)
        return normalize((start.belief + seen) * start.evidence(given), "l1")

    def _sheet(self, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        names, ids = self._names, self._train.ids
        captions = [
            (str(ids[row]), f"given {names[self._given[row]]}", f"now {names[labels[row]]}")
            for row in rows
        ]
        return pictures.captioned(self._train.images[rows], captions)

    def _warnings(self, start: Start, labels: np.ndarray) -> list[str]:
        classes, warnings = len(self._names), []
        if not start.gain and not are_few(self._given, classes):
            guessed = ", and the rest are guesses" if UNKNOWN in self._given else ""
            warnings.append(
                f"The images say too little about these labels, so they stand unchecked{guessed}."
            )
        sizes = np.bincount(labels, minlength=classes)
        unsure = np.bincount(labels, start.certainty, classes) < SURE * sizes
        if doubtful := np.array(self._names)[unsure].tolist():
            warnings.append(
                "The labels hold too little to be sure which images are which class. "
                f"These may be mixed up: {some(doubtful, 10)}. More labels would help."
            )
        return warnings
