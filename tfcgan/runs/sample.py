"""The `sample` verb."""

import logging
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from tfcgan import pictures
from tfcgan.data.photos import ENDINGS
from tfcgan.errors import TfcganError
from tfcgan.runs.opening import open_model
from tfcgan.serving.model import MAX_ROWS
from tfcgan.settings import MAX_SEED, check_range

MAX_COUNT = 100_000
MAX_GRID_PIXELS = 80_000_000

log = logging.getLogger(__name__)


def sample(
    run: str | Path,
    out: str | Path = "samples.png",
    classes: Sequence[str] | None = None,
    count: int = 10,
    seed: int = 0,
) -> list[Path]:
    """Write `count` images of each class: as a grid if `out` is a PNG, else as class folders.

    `run` is a run, an export or a URL. The images of a class have the seeds `seed`, `seed + 1`
    and so on, as in `generate`.
    """
    check_range("count", count, 1, MAX_COUNT)
    check_range("seed", seed, 0, MAX_SEED)
    model = open_model(run, "refine")
    names = model.describe().names
    classes = classes or names
    if unknown := [name for name in classes if name not in names]:
        raise TfcganError(f"unknown class {unknown[0]!r}; the classes are {', '.join(names)}")
    seeds = range(seed, seed + count)
    parts = [seeds[start : start + MAX_ROWS] for start in range(0, count, MAX_ROWS)]
    drawn = (model.generate(name, part) for name in classes for part in parts)
    images = (np.atleast_3d(np.asarray(image)) for part in drawn for image in part)

    out = Path(out).expanduser()
    if out.suffix.lower() == ".png":
        shape = np.atleast_3d(np.asarray(model.generate(classes[0], [0])[0])).shape
        if len(classes) * count * shape[0] ** 2 > MAX_GRID_PIXELS:
            raise TfcganError("that many images do not fit one grid; give --out a folder")
        pictures.check_replaceable(out)
        paths = [out]
        pictures.write(out, pictures.grid(np.reshape(list(images), (len(classes), count, *shape))))
    elif out.suffix.lower() in ENDINGS:
        raise TfcganError(f"--out must be a .png file or a folder, not {out.name}")
    else:
        paths = [out / _folder_name(name) / f"{each}.png" for name in classes for each in seeds]
        for path in paths:
            pictures.check_replaceable(path)
        for path, image in zip(paths, images, strict=True):
            pictures.write(path, image)
    log.info("Wrote %s images to %s.", f"{len(classes) * count:,}", out)
    return paths


def _folder_name(name: str) -> str:
    """A class such as `T-shirt/top` or `..` must stay one folder inside `out`."""
    return "".join(
        c if c.isalnum() or c in " -_" else quote(c, "").replace(".", "%2E") for c in name
    )
