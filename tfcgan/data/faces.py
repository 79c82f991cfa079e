"""The layouts in which CelebA and RaFD are published."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tfcgan.data.dataset import Dataset
from tfcgan.data.folders import read_splits
from tfcgan.data.framing import Crop
from tfcgan.errors import TfcganError, some

RAFD_NAME = re.compile(
    r"Rafd\d{3}_(?P<person>\d+)_[a-z]+_[a-z]+_(?P<expression>[a-z]+)_[a-z]+", re.I
)
RAFD_CROP = Crop(side=600 / 681, middle=470 / 1024)
RAFD_TEST_SHARE = 7 / 67


def celeba_attributes(root: Path) -> Path | None:
    return _first(root, "list_attr_celeba.txt", "Anno")


def read_celeba(root: Path, attributes: Path, size: int | None) -> Dataset:
    """Partition 0 trains and 2 tests. The validation images are not used."""
    folder = _first(root, "img_align_celeba", "Img")
    if folder is None:
        raise TfcganError(f"{root} has no img_align_celeba folder; unpack the aligned images there")
    folder = _first(folder, folder.name) or folder  # unpacking often nests it
    rows = [row for row in _words(attributes) if len(row) > 1]
    names = rows.pop(0) if rows else []
    for row in rows:
        if len(row) != len(names) + 1 or not set(row[1:]) <= {"1", "-1"}:
            raise TfcganError(f"{attributes}: the row of {row[0]} needs {len(names)} of 1 or -1")
    parts = dict.fromkeys((row[0] for row in rows), "0")
    if partition := _first(root, "list_eval_partition.txt", "Eval"):
        listed = {row[0]: row[-1] for row in _words(partition) if row}
        if missing := [name for name in parts if listed.get(name) not in ("0", "1", "2")]:
            raise TfcganError(f"{partition} gives no partition for {some(missing)}")
        parts = listed
    rows = [row for row in rows if parts[row[0]] != "1"]
    if not rows:
        raise TfcganError(f"{attributes} lists no images")
    ids = np.array([f"{folder.relative_to(root).as_posix()}/{row[0]}" for row in rows])
    labels = np.array([[cell == "1" for cell in row[1:]] for row in rows], np.int8)
    is_test = np.array([parts[row[0]] == "2" for row in rows])
    splits = read_splits(root, ids, labels, is_test, size)
    return Dataset(str(root), tuple(names), *splits, mirror=True)


def is_rafd(paths: Sequence[Path]) -> bool:
    return all(RAFD_NAME.fullmatch(path.stem) for path in paths)


def read_rafd(root: Path, paths: Sequence[Path], size: int | None) -> Dataset:
    """Expressions are the classes. No person is in both splits."""
    matches = [match for path in paths if (match := RAFD_NAME.fullmatch(path.stem))]
    people = np.array([int(match["person"]) for match in matches])
    names, labels = np.unique([m["expression"].lower() for m in matches], return_inverse=True)
    everyone = np.random.default_rng(0).permutation(np.unique(people))
    is_test = np.isin(people, everyone[: round(RAFD_TEST_SHARE * len(everyone))])
    ids = np.array([path.relative_to(root).as_posix() for path in paths])
    train, test = read_splits(root, ids, labels, is_test, size, RAFD_CROP)
    train = replace(train, people=people[~is_test])
    return Dataset(str(root), tuple(names.tolist()), train, test, crop=RAFD_CROP, mirror=True)


def _first(root: Path, name: str, *folders: str) -> Path | None:
    return next((p for folder in ("", *folders) if (p := root / folder / name).exists()), None)


def _words(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text("utf-8-sig", "replace").splitlines()]
