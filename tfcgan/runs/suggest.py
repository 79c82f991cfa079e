"""The `suggest` verb."""

import logging
from pathlib import Path

import numpy as np

from tfcgan import pictures
from tfcgan.data import sources
from tfcgan.data.cells import write_table
from tfcgan.data.dataset import UNKNOWN, Dataset
from tfcgan.errors import TfcganError
from tfcgan.labels.choice import Embeddings
from tfcgan.labels.picking import pick
from tfcgan.labels.start import are_few, infer_start
from tfcgan.settings import IMAGE_SIZES, MAX_SEED, check_range

MAX_COUNT = 1_000
CONSIDERED = 30_000

log = logging.getLogger(__name__)


def suggest(
    data: str | Path,
    labels: str | Path | None = None,
    out: str | Path = "suggested",
    count: int = 30,
    seed: int = 0,
    image_size: int | None = None,
    backbone: str | None = None,
) -> list[str]:
    """Write `out/labels.csv` to fill in, and `out/sheet.png` to look at. Returns the images."""
    check_range("count", count, 1, MAX_COUNT)
    check_range("seed", seed, 0, MAX_SEED)
    check_range("image_size", image_size, *IMAGE_SIZES)
    table, sheet = (Path(out).expanduser() / name for name in ("labels.csv", "sheet.png"))
    if table.exists():
        raise TfcganError(f"{table} exists, and may hold your labels; choose another --out")
    pictures.check_replaceable(sheet)
    dataset = sources.load(str(data), image_size, str(labels or ""), classes=True)
    train = dataset.train
    known = np.flatnonzero((train.labels != UNKNOWN).reshape(len(train), -1).any(axis=1))
    picked = _pick(dataset, known, Embeddings(train.images, backbone), count, seed)

    # The labels so far follow, so that the table is whole.
    rows = np.concatenate([picked, np.setdiff1d(known, picked)])
    cells = train.labels[rows]
    cells[: len(picked)] = UNKNOWN
    if dataset.has_classes:
        columns = {"label": np.array([*dataset.names, ""])[cells]}
    else:
        columns = dict(zip(dataset.names, np.array(["0", "1", ""])[cells.T], strict=True))
    ids = train.ids.astype(str)
    captions = [(f"row {index + 2}", ids[row]) for index, row in enumerate(picked)]
    pictures.write(sheet, pictures.captioned(train.images[picked], captions))
    write_table(table, {"image": ids[rows], **columns})
    log.info("Look at %s, fill in %s, and train with it as --labels.", sheet, table)
    return ids[picked].tolist()


def _pick(
    dataset: Dataset, known: np.ndarray, embeddings: Embeddings, count: int, seed: int
) -> np.ndarray:
    """Where labels are few, from groups that have none. Else from where the doubt is."""
    labels, classes = dataset.train.labels, len(dataset.names)
    order = np.random.default_rng(seed).permutation(len(labels))
    first = np.isin(order, known) & (len(known) < CONSIDERED // 2)
    rows = np.sort(order[np.argsort(~first, kind="stable")][:CONSIDERED])
    embedding, labelled = embeddings.without_labels(rows)[0], np.isin(rows, known)
    need = np.ones(len(rows)) if labelled.all() else 1.0 - labelled
    if dataset.has_classes and classes > 1 and not are_few(labels[rows], classes):
        start = infer_start(embedding, labels[rows], classes, seed)
        need *= (1.001 - start.posterior(labels[rows]).max(axis=1)) ** 2
        labelled[:] = False
    return rows[pick(embedding, need, np.flatnonzero(labelled)[:MAX_COUNT], count, seed)]
