"""An `.npz` file of `images` and, if it has them, `labels` and `names`."""

import math
import zipfile
import zlib
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from tfcgan.data.dataset import UNKNOWN, Dataset, Split
from tfcgan.data.framing import default_size, frame_all
from tfcgan.data.store import check_size
from tfcgan.errors import TfcganError, some


def read_npz(path: Path, size: int | None) -> Dataset:
    arrays = _arrays(path)
    images = _images(path, arrays["images"])
    size = size or default_size(images.shape[1:])
    check_size(path, len(images) * size**2 * images.shape[-1])
    labels = arrays.get("labels", np.full(len(images), UNKNOWN))
    if labels.ndim not in (1, 2) or len(labels) != len(images):
        raise TfcganError(f"{path} has {len(images):,} images, and labels of shape {labels.shape}")
    names, labels = _labels(path, labels, arrays.get("names"))
    return Dataset(str(path), names, Split(frame_all(images, size), labels, np.arange(len(images))))


def _arrays(path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name.lower().removesuffix(".npy"): name for name in archive.namelist()}
            if "images" not in members:
                raise TfcganError(f"{path} has no array 'images', only {some(list(members))}")
            for name in members.keys() & {"images", "labels", "names"}:
                with archive.open(members[name]) as file:
                    first = npy.read_magic(file) == (1, 0)
                    header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
                    shape, _, dtype = header(file)
                    check_size(path, math.prod(shape) * dtype.itemsize)
                    if dtype.kind not in "biufSU":
                        raise TfcganError(f"{path}: {name} must hold numbers or text, not {dtype}")
                    file.seek(0)
                    arrays[name] = npy.read_array(file, allow_pickle=False)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise TfcganError(f"{path} is damaged, or no .npz file: {error}") from error
    return arrays


def _images(path: Path, images: np.ndarray) -> np.ndarray:
    shape = images.shape
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and shape[1] <= 4 < shape[3]:
        images = images.transpose(0, 2, 3, 1)
    if images.ndim != 4 or images.shape[-1] > 4 or not images.size or images.dtype.kind in "SU":
        raise TfcganError(f"{path}: images must be [count, height, width, channels], not {shape}")
    images = images[..., : 1 if images.shape[-1] < 3 else 3]
    if images.dtype == np.uint8:
        return images
    low, high = float(images.min()), float(images.max())
    for start, end in (0, 1), (-1, 1), (0, 255), (0, 2**16 - 1):
        if start <= low and high <= end:
            scaled = (images.astype(np.float32) - start) * np.float32(255 / (end - start))
            return scaled.round(out=scaled).astype(np.uint8)
    raise TfcganError(f"{path}: pixels run from {low:g} to {high:g}; bring them to 0 to 255")


def _labels(
    path: Path, labels: np.ndarray, given_names: np.ndarray | None
) -> tuple[tuple[str, ...], np.ndarray]:
    names = () if given_names is None else tuple(given_names.astype(str).ravel().tolist())
    if len(set(names)) < len(names):
        raise TfcganError(f"{path}: names has a name twice")
    labels = labels[:, 0] if labels.shape[1:] == (1,) and len(names) != 1 else labels
    if labels.dtype.kind in "SU" and labels.ndim == 1:
        text = np.strings.decode(labels, errors="replace") if labels.dtype.kind == "S" else labels
        values, codes = np.unique(np.strings.strip(text), return_inverse=True)
        return tuple(filter(None, values.tolist())), codes - ("" in values)
    if labels.dtype.kind in "SU" or np.any(np.nan_to_num(labels := labels.astype(float)) % 1):
        raise TfcganError(f"{path}: labels must be whole numbers, or one column of class names")
    signed = set(np.unique(labels[~np.isnan(labels)]).tolist()) == {-1, 1}  # as "no" and "yes"
    labels = np.nan_to_num(labels.clip(0) if signed else labels, nan=UNKNOWN).astype(int)
    if labels.ndim == 2:
        names = names or tuple(map(str, range(labels.shape[1])))
        if len(names) != labels.shape[1] or np.abs(labels).max(initial=0) > 1:
            raise TfcganError(f"{path}: rows of labels must hold a 1, 0 or -1 for each name")
        if len(names) == 1 or (np.sum(labels == 1, axis=1) != 1).any():
            return names, labels.astype(np.int8)
        labels = labels.argmax(axis=1)
    if names and labels.max() >= len(names):
        raise TfcganError(f"{path} has the label {labels.max()}, and only {len(names)} names")
    values = np.unique(labels[labels >= 0])
    codes = np.where(labels < 0, UNKNOWN, np.searchsorted(values, labels))
    return tuple(names[value] if names else str(value) for value in values), codes
