"""From what the user typed after `--data` to a `Dataset`."""

import logging
from collections.abc import Sequence
from pathlib import Path

from tfcgan.data import faces, folders
from tfcgan.data.dataset import Dataset
from tfcgan.data.digits import DIGITS, read_digits
from tfcgan.data.idx import holds_idx, read_idx_folder
from tfcgan.data.photos import find_photos
from tfcgan.data.styled_digits import STYLED_DIGITS, read_styled_digits
from tfcgan.errors import DownloadError, TfcganError

BUILT_IN = {DIGITS: read_digits, STYLED_DIGITS: read_styled_digits}

log = logging.getLogger(__name__)


def load(
    source: str,
    size: int | None = None,
    table: str | None = None,
    columns: Sequence[str] | None = None,
) -> Dataset:
    """A path wins over a name. Images are framed to `size`, or to a size that suits them."""
    root = Path(source).expanduser()
    if table is None:
        if not source or not root.exists():
            return load_named(source, size)
        if holds_idx(root):
            return read_idx_folder(root, size)
        if attributes := faces.celeba_attributes(root):
            return faces.read_celeba(root, attributes, size)
    if not (paths := find_photos(root)):
        kinds = "image files, which --labels needs" if table else "images or of idx files"
        raise TfcganError(f"{root} is not a folder of {kinds}")
    if table is not None:
        return folders.read_labelled_folder(root, paths, size, Path(table).expanduser(), columns)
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
