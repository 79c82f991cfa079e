"""The samples that a finished run is judged by, and the figures that need its classes."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tfcgan import charts
from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.data.table import read_table, spelling_key
from tfcgan.methods.job import PAIRS, Findings, Metric, Networks, Trial
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.sampling import draw
from tfcgan.metrics.accuracy import accuracy, confusion_counts
from tfcgan.metrics.gan_train import quick_accuracy, quick_classifier
from tfcgan.nn.pixels import chunked
from tfcgan.settings import Settings


def trial(
    run: Path, config: Mapping[str, Any], networks: Networks, dataset: Dataset, count: int
) -> Trial:
    rng, train = np.random.default_rng(0), dataset.train
    labels, kind = train.labels, "true labels"
    if not (experiment := Settings(**config["settings"]).is_experiment):
        labels, kind = _cleaned(run, dataset), "the run's own cleaned labels, which may be wrong"
    rows = rng.permutation(np.flatnonzero(labels != UNKNOWN))
    teaching, testing = (
        Split(train.images[half[:count]], labels[half[:count]], half[:count])
        for half in np.array_split(rows, 2)
    )
    # Classes are as frequent as in the data, or a distance would measure that difference.
    asked = rng.choice(labels[rows], count)
    paint = chunked(partial(draw, networks, Recipe(**config["recipe"])))
    fake = paint(asked, np.arange(count))
    twins = paint(asked[:PAIRS], count + np.arange(len(asked[:PAIRS])))

    seen = quick_classifier(teaching.images[:], teaching.labels)(fake)
    judge = f"PCA to 50 and an RBF SVM, by {kind}: trained on"
    tested = f"{judge} {len(teaching):,} images, tested on {count:,} samples"
    findings = Findings({}, {"gan_test": Metric(accuracy(seen, asked), tested)})
    if not experiment:  # which has these already, from its oracle and its test images
        counts, axes = confusion_counts(asked, seen, len(dataset.names)), ("asked for", "seen")
        findings.pictures["confusion"] = charts.confusion(counts, dataset.names, *axes)
        findings.metrics["gan_train"] = Metric(
            quick_accuracy(fake, asked, testing),
            f"{judge} {count:,} samples, tested on {len(testing):,} training images",
        )
    return Trial(fake, (fake[:PAIRS], twins), "samples of one class (diversity)", findings)


def _cleaned(run: Path, dataset: Dataset) -> np.ndarray:
    names, labels = read_table(run / "labels.csv", dataset.train.ids.astype(str).tolist(), None)
    position = {spelling_key(name): index for index, name in enumerate(dataset.names)}
    return np.array([*(position.get(spelling_key(n), UNKNOWN) for n in names), UNKNOWN])[labels]
