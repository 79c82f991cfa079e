"""The `edit` verb."""

import io
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image, ImageOps

from tfcgan import pictures
from tfcgan.data.photos import ENDINGS, UNREADABLE, find_photos, open_photo
from tfcgan.errors import TfcganError, some
from tfcgan.files import replacing
from tfcgan.labels.schema import Schema
from tfcgan.runs.endpoints import Endpoints

SHEET_PHOTOS, SHEET_ATTRIBUTES, SHEET_CELL = 50, 40, 218

log = logging.getLogger(__name__)


def edit(
    model: str | Path,
    images: Sequence[str | Path] | str | Path,
    edits: str | None = None,
    out: str | Path = "edited",
    sheet: str | Path | None = None,
) -> list[Path]:
    """Edit photos, or folders of them, with a run or an export. Returns the files written.

    `edits` such as `Blond_Hair=1,Young=0` writes a PNG for each photo under `out`.
    `sheet` writes one picture that shows each attribute's edit.
    """
    if edits is None and sheet is None:
        raise TfcganError("say what to change with --set, or ask for a --sheet of all edits")
    photos = _gather([images] if isinstance(images, str | Path) else images, Path(out).expanduser())
    targets = {} if edits is None else _targets(photos, Path(out).expanduser())
    sheets = [] if sheet is None else [Path(sheet).expanduser()]
    if sheets and sheets[0].suffix.lower() != ".png":
        raise TfcganError(f"--sheet must be a .png file, not {sheet}")
    inputs = {photo.resolve() for photo in photos}
    for target in [*targets.values(), *sheets]:
        if target.resolve() in inputs:
            raise TfcganError(
                f"{target} is an input, and is never overwritten; choose another --out"
            )
        pictures.check_replaceable(target)

    endpoints, failures = Endpoints(model, "matchgan"), {}

    def read(photo: Path) -> np.ndarray | None:
        try:
            return open_photo(photo)
        except UNREADABLE as error:
            failures[photo] = f"{photo} ({error})"
            return None

    for photo, target in targets.items():
        if (pixels := read(photo)) is not None:
            _write(target, _edited(endpoints, pixels, [edits or ""])[0])
    for target in sheets:
        opened = map(read, list(photos)[:SHEET_PHOTOS])
        if rows := [_sheet_row(endpoints, pixels) for pixels in opened if pixels is not None]:
            _write(
                target,
                pictures.sheet(np.stack(rows), ["input", *endpoints.config["data"]["names"]]),
            )
            log.info("Wrote %s, a sheet of %d of %d photos.", target, len(rows), len(photos))
    if failures:
        others = "; the others were edited" if len(failures) < len(photos) else ""
        raise TfcganError(f"cannot read {some(list(failures.values()))}{others}")
    if targets:
        log.info("Wrote %s edited photos to %s.", f"{len(targets):,}", out)
    return [*targets.values(), *sheets]


def _gather(images: Sequence[str | Path], out: Path) -> dict[Path, Path]:
    """Each photo, with its place under the output folder."""
    photos: dict[Path, Path] = {}
    for path in (Path(image).expanduser() for image in images):
        if not path.exists():
            raise TfcganError(f"{path} does not exist")
        found = {path: Path(path.name)}
        if path.is_dir():
            earlier = out.resolve() if path.resolve() in out.resolve().parents else None
            inside = (p for p in find_photos(path) if earlier not in p.resolve().parents)
            found = {photo: photo.relative_to(path) for photo in inside}
        if not found:
            raise TfcganError(f"{path} holds no images")
        photos |= found
    return photos


def _targets(photos: dict[Path, Path], out: Path) -> dict[Path, Path]:
    if out.suffix.lower() in ENDINGS:
        if out.suffix.lower() != ".png" or len(photos) > 1:
            raise TfcganError("--out must be a folder, or a .png file for a single photo")
        return dict.fromkeys(photos, out)
    # Some file systems ignore case, so a.jpg and A.png would meet there.
    uses = Counter(str(place.with_suffix("")).casefold() for place in photos.values())
    targets = {
        photo: out
        / (
            f"{place}.png"
            if uses[str(place.with_suffix("")).casefold()] > 1
            else place.with_suffix(".png")
        )
        for photo, place in photos.items()
    }
    if twice := [path for path, count in Counter(targets.values()).items() if count > 1]:
        raise TfcganError(f"two photos would be written to {twice[0]}; edit them one at a time")
    return targets


def _edited(endpoints: Endpoints, pixels: np.ndarray, edits: list[str]) -> list[np.ndarray]:
    files = [tf.io.encode_png(pixels, compression=0).numpy()] * len(edits)
    answer = endpoints("edit", image_bytes=files, edits=edits)["image_bytes"]
    return [np.atleast_3d(np.asarray(Image.open(io.BytesIO(file)))) for file in answer]


def _sheet_row(endpoints: Endpoints, pixels: np.ndarray) -> np.ndarray:
    def picture(pixels: np.ndarray) -> Image.Image:
        return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels).convert("RGB")

    small = np.asarray(ImageOps.contain(picture(pixels), (SHEET_CELL, SHEET_CELL)))
    schema = Schema.of(endpoints.config["data"])
    seen = endpoints("classify", image_bytes=[pictures.png(small)])["probabilities"]
    values = zip(schema.names, schema.contrary(seen)[0], strict=True)
    edits = [f"{name}={value}" for name, value in values][:SHEET_ATTRIBUTES]
    cells = [small, *_edited(endpoints, small, edits)]
    return np.array([ImageOps.pad(picture(cell), (SHEET_CELL, SHEET_CELL)) for cell in cells])


def _write(path: Path, pixels: np.ndarray) -> None:
    with replacing(path) as draft:
        draft.write_bytes(pictures.png(pixels))
