"""From what the user typed after `--data` to a `Dataset`."""

import logging
from pathlib import Path

from tfcgan.data.dataset import Dataset
from tfcgan.data.digits import DIGITS, read_digits
from tfcgan.data.idx import holds_idx, read_idx_folder
from tfcgan.errors import DownloadError, TfcganError

log = logging.getLogger(__name__)


def load(source: str, size: int | None = None) -> Dataset:
    """A path wins over a name. Images are framed to `size`, or to a size that suits them."""
    path = Path(source).expanduser()
    if not source or not path.exists():
        return load_named(source, size)
    if holds_idx(path):
        return read_idx_folder(path, size)
    raise TfcganError(f"{path} is not a folder of idx files, such as train-images-idx3-ubyte.gz")


def load_named(name: str, size: int | None = None) -> Dataset:
    if name == DIGITS:
        return read_digits(size)
    from tfcgan.data.tfds import read_tfds  # TFDS takes a second to import

    return read_tfds(name, size)


def load_default(size: int | None = None) -> Dataset:
    try:
        return load_named("mnist", size)
    except DownloadError as error:
        log.warning("%s. Using the 5,000 built-in digits instead.", error)
        return read_digits(size)
