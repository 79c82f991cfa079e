"""A folder of idx files, as MNIST and its relatives are published."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path

import numpy as np

from tfcgan.data.dataset import Dataset, Split
from tfcgan.data.framing import default_size, frame_all
from tfcgan.data.store import check_size
from tfcgan.errors import TfcganError

NAME = re.compile(
    r"(?!\.)(?:.*[-_.])??(?P<split>train|t10k|test)?[-_.]?(?P<kind>images|labels)"
    r"[-_.]idx\d[-_.]ubyte(?:\.gz)?",
    re.IGNORECASE,
)
UNSIGNED_BYTES = b"\0\0\x08"


def holds_idx(path: Path) -> bool:
    return path.is_dir() and any(NAME.fullmatch(file.name) for file in path.iterdir())


def read_idx_folder(folder: Path, size: int | None) -> Dataset:
    files = _find(folder)
    splits = ["train", "test"] if any(split == "test" for split, _ in files) else ["train"]
    pairs = [_read_pair(folder, files, split) for split in splits]
    if len({images.shape[1:] for images, _ in pairs}) > 1:
        raise TfcganError(f"the train and test images in {folder} differ in shape")
    size = size or default_size(pairs[0][0].shape[1:])
    check_size(folder, sum(len(images) * size**2 * images.shape[-1] for images, _ in pairs))
    values = np.unique(np.concatenate([labels for _, labels in pairs]))
    train, *test = [
        Split(frame_all(images, size), np.searchsorted(values, labels), np.arange(len(labels)))
        for images, labels in pairs
    ]
    return Dataset(str(folder), tuple(map(str, values)), train, next(iter(test), None))


def _find(folder: Path) -> dict[tuple[str, str], Path]:
    files: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.iterdir()):
        if not (path.is_file() and (match := NAME.fullmatch(path.name))):
            continue
        split = "train" if (match["split"] or "train").lower() == "train" else "test"
        first = files.setdefault((split, match["kind"].lower()), path)
        # An unpacked file often lies beside its archive.
        if path not in (first, first.with_name(first.name + ".gz")):
            raise TfcganError(f"{folder} holds both {first.name} and {path.name}; keep one set")
    return files


def _read_pair(
    folder: Path, files: dict[tuple[str, str], Path], split: str
) -> tuple[np.ndarray, np.ndarray]:
    for kind, rank in ("images", 3), ("labels", 1):
        if (split, kind) not in files:
            raise TfcganError(f"{folder} has no {split}-{kind}-idx{rank}-ubyte file")
    image_file, label_file = files[split, "images"], files[split, "labels"]
    images, labels = _read(image_file), _read(label_file)
    if images.ndim == 3:
        images = images[..., None]
    if images.ndim != 4 or images.shape[-1] not in (1, 3) or not images.size:
        raise TfcganError(f"{image_file} has shape {images.shape}, not that of grey or RGB images")
    if labels.shape != images.shape[:1]:
        raise TfcganError(
            f"{image_file} has {len(images):,} images, but {label_file.name} has shape "
            f"{labels.shape}"
        )
    return images, labels


def _read(path: Path) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            magic, rank = struct.unpack("3sB", file.read(4))
            if magic != UNSIGNED_BYTES or not 1 <= rank <= 4:
                raise TfcganError(f"{path} is not an idx file of unsigned bytes")
            shape = struct.unpack(f">{rank}I", file.read(4 * rank))
            check_size(path, math.prod(shape))
            content = file.read(math.prod(shape) + 1)
    except (EOFError, gzip.BadGzipFile, struct.error, zlib.error) as error:
        raise TfcganError(f"{path} is damaged or cut short: {error}") from error
    if len(content) != math.prod(shape):
        raise TfcganError(f"{path} does not hold the {math.prod(shape):,} values its header names")
    return np.frombuffer(content, np.uint8).reshape(shape)
