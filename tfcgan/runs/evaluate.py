"""The `evaluate` verb."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tfcgan import pictures
from tfcgan.data.dataset import Dataset
from tfcgan.data.framing import CHUNK
from tfcgan.data.store import Images
from tfcgan.errors import TfcganError
from tfcgan.methods import job_type
from tfcgan.methods.job import Metric, Trial
from tfcgan.metrics.fid import fid
from tfcgan.metrics.inception_score import SPLITS, inception_score
from tfcgan.metrics.kid import kid
from tfcgan.metrics.perception import Perception
from tfcgan.metrics.precision_recall import NEIGHBOUR, precision_recall
from tfcgan.nn.backbones import RESNET
from tfcgan.runs import results
from tfcgan.runs.board import Board
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.loading import load_data
from tfcgan.settings import Settings, check_range

SAMPLES = 50, 50_000
SHOWN = 10


def evaluate(
    run: str | Path,
    samples: int = 2_000,
    data: str | Path | None = None,
    labels: str | Path | None = None,
    backbone: str | Path = RESNET,
    inception: str | Path | None = None,
    lpips: str | Path | None = None,
) -> dict[str, Any]:
    """Add figures to a finished run's results, TensorBoard and report. Returns the results.

    `data` and `labels` say where the run's own are now. `inception` and `lpips` are the files of
    the canonical weights.
    """
    check_range("samples", samples, *SAMPLES)
    folder = RunFolder(run)
    config, networks = folder.open_finished()
    files = (Path(file).expanduser() if file else None for file in (inception, lpips))
    perception, settings = Perception(str(backbone), *files), Settings(**config["settings"])
    moved = {name: str(place) for name, place in (("data", data), ("labels", labels)) if place}
    try:
        dataset = load_data(replace(settings, **moved), config)  # type: ignore[arg-type]
        if dataset.fingerprint != config["data"]["fingerprint"]:
            raise TfcganError(f"{dataset.source} is not the data that the run was trained on")
    except TfcganError as error:
        raise TfcganError(f"{error}; give its place with --data and --labels") from error

    with folder.claim(config), closing(Board(folder)) as board:
        trial = job_type(settings.method).trial(folder.path, config, networks, dataset, samples)
        trial.findings.metrics |= _compare(trial, dataset, perception)
        trial.findings.pictures["nearest"] = _nearest(trial.fake[:SHOWN], dataset.train.images)
        board.publish(trial.findings, "evaluation", config["recipe"]["steps"])
        stored = results.record(folder, config, trial.findings, folder.results() or {})
    results.announce(stored, folder.path / "report.html")
    return stored


def _compare(trial: Trial, dataset: Dataset, perception: Perception) -> dict[str, Metric]:
    count, test = len(trial.fake), dataset.test
    split = (
        test
        if test and len(test) >= min(count, len(dataset.train)) // 4 + 2 * NEIGHBOUR
        else dataset.train
    )
    rows = np.sort(np.random.default_rng(0).permutation(len(split))[: max(count, SAMPLES[0])])
    real, fake = perception.of_real(split.images, rows), perception.of_fake(trial.fake)
    kind = "test" if split is test else "training"
    own = f"{count:,} generated images in {perception.name}"
    both = f"{len(real):,} {kind} and {own}"
    precision, recall = precision_recall(real, fake)
    score = inception_score(perception.logits(fake), min(SPLITS, count))
    distances = perception.distances(*trial.pairs)
    return {
        "fid": Metric(fid(real, fake), f"Between {both}", share=False),
        "kid": Metric(kid(real, fake), f"Between {both}", share=False),
        "inception_score": Metric(score, f"In {SPLITS} splits of {own}", share=False),
        "precision": Metric(precision, f"By neighbour {NEIGHBOUR}, among {both}"),
        "recall": Metric(recall, f"By neighbour {NEIGHBOUR}, among {both}"),
        "lpips": Metric(
            float(distances.mean()),
            f"Between {trial.paired}, over {len(distances):,} pairs, by {perception.distance_name}",
            share=False,
        ),
    }


def _nearest(samples: np.ndarray, images: Images) -> np.ndarray:
    """Each sample above the training image whose pixels are closest."""
    flat, distances = samples.reshape(len(samples), -1).astype(np.float32), []
    for at in range(0, len(images), CHUNK):
        chunk = images[at : at + CHUNK].reshape(-1, flat.shape[1]).astype(np.float32)
        distances.append(np.square(chunk).sum(axis=1) - 2 * flat @ chunk.T)
    return pictures.grid(np.stack([samples, images[np.hstack(distances).argmin(axis=1)]]))
