"""The edits that a finished run is judged by, and the figures that need its attributes."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.labels.schema import Schema
from tfcgan.methods.job import PAIRS, Findings, Metric, Networks, Trial
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.editor import Editor
from tfcgan.methods.matchgan.labels import as_vectors
from tfcgan.metrics.edit_success import score_edits
from tfcgan.metrics.judge import Judge, train_judge
from tfcgan.settings import Settings

FEWEST_STEPS, JUDGE_STEPS, STUDENT_STEPS, LABELS_PER_STEP = 50, 1_200, 400, 4
EDITS_PER_SAMPLE = 5  # with more attributes than this, fewer images are edited


def trial(
    run: Path, config: Mapping[str, Any], networks: Networks, dataset: Dataset, count: int
) -> Trial:
    schema, recipe = Schema.of(config["data"]), Recipe(**config["recipe"])
    editor = Editor(networks["generator"], networks["classifier"], schema, recipe)
    attributes, rng = len(schema.names), np.random.default_rng(0)
    size = max(2, min(count, EDITS_PER_SAMPLE * count // attributes))
    tested, known, where = _split(dataset, schema, size, rng)
    images, truth, taught = tested.images[:], tested.labels, int((known >= 0).any(axis=1).sum())
    steps = min(max(taught // LABELS_PER_STEP, FEWEST_STEPS), JUDGE_STEPS)
    judge = train_judge(dataset.train.images, known, steps, dataset.mirror)

    before = judge(images)
    asked = schema.contrary(np.where(truth < 0, before > 0, truth))
    after, sources, edits = [], [], []
    for index in range(attributes):
        after.append(judge(edited := editor.set_one(images, index, asked[:, index])))
        sources.append(rng.permutation(len(images))[: math.ceil(count / attributes)])
        edits.append(edited[sources[-1]])
    scores = score_edits(before, np.array(after), truth, asked, schema.related)

    kind = "true" if Settings(**config["settings"]).is_experiment else "given (maybe wrong)"
    by = f"By a judge trained apart on {taught:,} {kind} labels, on {where}"
    metrics = {
        name: Metric(float(np.nanmean(shares)), f"{meaning}. {by}")
        for name, shares, meaning in (
            ("edit_success", scores.success, "Real changes seen, at equal-error thresholds"),
            ("edit_success_real", scores.real, "What a perfect editor would score"),
            ("attributes_kept", scores.kept, "Verdicts on other attributes that stay"),
            ("gan_test", scores.gan_test, "Edits seen as asked, those that change nothing too"),
        )
        if not np.isnan(shares).all()
    }
    pool = rng.permutation(len(known))[: 2 * count]
    student = _student(editor, dataset, pool, min(steps, STUDENT_STEPS), rng)
    metrics["gan_train"] = Metric(
        float(((student(images) > 0) == truth)[truth >= 0].mean()),
        f"A classifier trained on {len(pool):,} translations, against {kind} labels of {where}",
    )
    order = rng.permutation(sum(map(len, edits)))[:count]
    fake, inputs = np.concatenate(edits)[order], images[np.concatenate(sources)[order][:PAIRS]]
    return Trial(fake, (inputs, fake[:PAIRS]), "an image and its edit", Findings({}, metrics))


def _split(
    dataset: Dataset, schema: Schema, size: int, rng: np.random.Generator
) -> tuple[Split, np.ndarray, str]:
    """The images to edit, the training labels that the judge may learn, and what the images are."""
    known = as_vectors(dataset.train.labels, schema).copy()
    if (test := dataset.test) and (test.labels != UNKNOWN).any():
        order = rng.permutation(len(test))
        unlabelled = (as_vectors(test.labels[order], schema) < 0).all(axis=1)
        test = test.take(order[np.argsort(unlabelled, kind="stable")][:size])
        tested = Split(test.images, as_vectors(test.labels, schema), test.ids)
        return tested, known, f"{len(tested):,} test images"
    # The editor has seen these images, but the judge must not.
    labelled = (known >= 0).any(axis=1)
    held, others = (rng.permutation(np.flatnonzero(each)) for each in (labelled, ~labelled))
    rows = np.concatenate([held[: len(held) // 3 + 1], others])[:size]
    tested = Split(dataset.train.images[rows], known[rows], rows)
    known[rows] = UNKNOWN
    return tested, known, f"{len(rows):,} training images"


def _student(
    editor: Editor, dataset: Dataset, pool: np.ndarray, steps: int, rng: np.random.Generator
) -> Judge:
    """For GAN-train: it sees only translations, each labelled by the attribute that was set."""
    labels, lessons = np.full((len(pool), len(dataset.names)), UNKNOWN), []
    parts = np.array_split(np.arange(len(pool)), min(len(dataset.names), len(pool)))
    for index, part in enumerate(parts):
        labels[part, index] = values = rng.integers(2, size=len(part))
        lessons.append(editor.set_one(dataset.train.images[pool[part]], index, values))
    return train_judge(np.concatenate(lessons), labels, steps, dataset.mirror)
