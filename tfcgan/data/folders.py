"""Folders of image files, labelled by their subfolders or by a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.data.framing import CENTRE, Crop
from tfcgan.data.reading import read_photos
from tfcgan.data.table import Labeller
from tfcgan.errors import TfcganError

HELD_BACK = ("test", "val", "valid", "validation")


def read_class_folders(root: Path, paths: Sequence[Path], size: int | None) -> Dataset:
    """An image that lies beside the class folders has no label."""
    ids = _ids(root, paths)
    is_test, depth = _test_rows(root, ids)
    folders = [parts[depth] if len(parts := id.split("/")) > depth + 1 else None for id in ids]
    names = sorted({name for name in folders if name})
    position = {name: index for index, name in enumerate(names)}
    labels = np.array([position[name] if name else UNKNOWN for name in folders], int)
    return Dataset(str(root), tuple(names), *read_splits(root, ids, labels, is_test, size))


def read_labelled_folder(
    root: Path, paths: Sequence[Path], size: int | None, table: Labeller
) -> Dataset:
    ids = _ids(root, paths)
    names, labels = table(ids.tolist())
    return Dataset(
        str(root), names, *read_splits(root, ids, labels, _test_rows(root, ids)[0], size)
    )


def read_splits(
    root: Path,
    ids: np.ndarray,
    labels: np.ndarray,
    is_test: np.ndarray,
    size: int | None,
    crop: Crop = CENTRE,
) -> tuple[Split, Split | None]:
    parts = ~is_test, is_test
    paths = [[root / id for id in ids[rows]] for rows in parts]
    images, photo_size = read_photos(paths, size, crop)
    train, test = (
        Split(framed, labels[rows], ids[rows], photo_size=photo_size)
        for framed, rows in zip(images, parts, strict=True)
    )
    return train, test or None


def _ids(root: Path, paths: Sequence[Path]) -> np.ndarray:
    return np.array([path.relative_to(root).as_posix() for path in paths])


def _test_rows(root: Path, ids: np.ndarray) -> tuple[np.ndarray, int]:
    """Which images are held back, and how many folders lie above the classes."""
    tops = np.array([id.split("/")[0].lower() for id in ids])
    if "train" not in tops:
        return np.zeros(len(ids), bool), 0
    if strays := sorted(set(tops) - {"train", *HELD_BACK}):
        raise TfcganError(f"{root} holds {strays[0]} beside train; move it into train or test")
    return tops != "train", 1
