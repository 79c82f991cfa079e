"""From what the user typed after `--data` to a `Dataset`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tfcgan.data import faces, folders
from tfcgan.data.dataset import Dataset
from tfcgan.data.digits import DIGITS, read_digits
from tfcgan.data.idx import holds_idx, read_idx_folder
from tfcgan.data.npz import read_npz
from tfcgan.data.photos import find_photos
from tfcgan.data.styled_digits import STYLED_DIGITS, read_styled_digits
from tfcgan.data.table import Labeller, read_table
from tfcgan.errors import DownloadError, TfcganError

BUILT_IN = {DIGITS: read_digits, STYLED_DIGITS: read_styled_digits}

log = logging.getLogger(__name__)


def load(
    source: str,
    size: int | None = None,
    table: str | None = None,
    columns: Sequence[str] | None = None,
    classes: bool = False,
) -> Dataset:
    """A path wins over a name. Images are framed to `size`, or to a size that suits them.

    A `table` replaces the source's own labels; `read_table` explains `columns` and `classes`.
    """
    root, path = Path(source).expanduser(), Path(table or "").expanduser()
    labeller = partial(read_table, path, wanted=columns, classes=classes) if table else None
    if not source or not root.exists():
        dataset = load_named(source, size)
    elif root.suffix.lower() == ".npz" and root.is_file():
        dataset = read_npz(root, size)
    elif holds_idx(root):
        dataset = read_idx_folder(root, size)
    else:
        return _read_folder(root, size, labeller)
    if not labeller:
        return dataset
    names, labels = labeller(dataset.train.ids.astype(str).tolist())
    test = dataset.test if names == dataset.names else None
    return replace(dataset, names=names, train=replace(dataset.train, labels=labels), test=test)


def _read_folder(root: Path, size: int | None, table: Labeller | None) -> Dataset:
    if not table and (attributes := faces.celeba_attributes(root)):
        return faces.read_celeba(root, attributes, size)
    if not (paths := find_photos(root)):
        raise TfcganError(f"{root} is not an .npz file, nor a folder of images or of idx files")
    if table:
        return folders.read_labelled_folder(root, paths, size, table)
    if faces.is_rafd(paths):
        return faces.read_rafd(root, paths, size)
    return folders.read_class_folders(root, paths, size)


def load_named(name: str, size: int | None = None) -> Dataset:
    if name in BUILT_IN:
        return BUILT_IN[name](size)
    from tfcgan.data.tfds import read_tfds  # TFDS takes a second to import

    return read_tfds(name, size)


def load_default(name: str, size: int | None = None) -> Dataset:
    try:
        return load_named(name, size)
    except DownloadError as error:
        log.warning("%s. Using the 5,000 built-in digits instead.", error)
        return read_digits(size)
