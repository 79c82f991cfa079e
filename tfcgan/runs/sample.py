"""The `sample` verb."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from tfcgan import pictures
from tfcgan.data.photos import ENDINGS
from tfcgan.errors import TfcganError
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.sampling import draw
from tfcgan.nn.pixels import chunked
from tfcgan.runs.folder import RunFolder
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

    The images of a class have the seeds `seed`, `seed + 1` and so on, as in `generate`.
    """
    check_range("count", count, 1, MAX_COUNT)
    check_range("seed", seed, 0, MAX_SEED)
    config, networks = RunFolder(run).open_finished("refine")
    names, size = config["data"]["names"], config["data"]["image_shape"][0]
    classes = classes or names
    if unknown := [name for name in classes if name not in names]:
        raise TfcganError(f"unknown class {unknown[0]!r}; the classes are {', '.join(names)}")
    paint = chunked(functools.partial(draw, networks, Recipe(**config["recipe"])))
    seeds = seed + np.arange(count)
    rows = (paint(np.full(count, names.index(name)), seeds) for name in classes)

    out = Path(out).expanduser()
    if out.suffix.lower() == ".png":
        if len(classes) * count * size**2 > MAX_GRID_PIXELS:
            raise TfcganError("that many images do not fit one grid; give --out a folder")
        paths, images = [out], iter([pictures.grid(np.stack(list(rows)))])
    elif out.suffix.lower() in ENDINGS:
        raise TfcganError(f"--out must be a .png file or a folder, not {out.name}")
    else:
        paths = [out / _folder_name(name) / f"{each}.png" for name in classes for each in seeds]
        images = (image for row in rows for image in row)
    for path in paths:
        pictures.check_replaceable(path)
    for path, image in zip(paths, images, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pictures.png(image))
    log.info("Wrote %s images to %s.", f"{len(classes) * count:,}", out)
    return paths


def _folder_name(name: str) -> str:
    """A class such as `T-shirt/top` or `..` must stay one folder inside `out`."""
    return "".join(
        c if c.isalnum() or c in " -_" else quote(c, "").replace(".", "%2E") for c in name
    )
