"""The `edit` verb."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ImageOps

from tfcgan import pictures
from tfcgan.data.photos import ENDINGS, find_photos
from tfcgan.errors import NoFaceError, TfcganError, some
from tfcgan.runs.opening import open_model
from tfcgan.serving.model import Description, Model
from tfcgan.serving.photo import Photo

SHEET_PHOTOS, SHEET_ATTRIBUTES, SHEET_CELL = 50, 40, 218

log = logging.getLogger(__name__)


def edit(
    model: str | Path,
    images: Sequence[str | Path] | str | Path,
    edits: str | None = None,
    out: str | Path = "edited",
    sheet: str | Path | None = None,
    whole: bool = False,
) -> list[Path]:
    """Edit photos, or folders of them, with a run, an export or a URL. Returns the files written.

    `edits` such as `Blond_Hair=1,Young=0` writes a PNG for each photo under `out`.
    `sheet` writes one picture that shows each attribute's edit. `whole` looks for no face.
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

    editor, failures = open_model(model, "matchgan"), {}
    about = editor.describe()

    def read(path: Path) -> Photo | None:
        try:
            return Photo.open(path, b"" if whole else about.average)
        except TfcganError as error:
            hint = " (--whole edits it as it is)" if isinstance(error, NoFaceError) else ""
            failures[path] = f"{error}{hint}"
            return None

    for path, target in targets.items():
        if photo := read(path):
            pictures.write(target, editor.edit(photo, edits or ""))
    for target in sheets:
        opened = filter(None, map(read, list(photos)[:SHEET_PHOTOS]))
        if rows := [_sheet_row(editor, about, Photo(photo.view)) for photo in opened]:
            pictures.write(target, pictures.sheet(np.stack(rows), ["input", *about.names]))
            log.info("Wrote %s, a sheet of %d of %d photos.", target, len(rows), len(photos))
    if failures:
        others = "; the others were edited" if len(failures) < len(photos) else ""
        raise TfcganError(f"{some(list(failures.values()))}{others}")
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
    targets = {}
    for photo, place in photos.items():
        shared = uses[str(place.with_suffix("")).casefold()] > 1
        targets[photo] = out / (f"{place}.png" if shared else place.with_suffix(".png"))
    if twice := [path for path, count in Counter(targets.values()).items() if count > 1]:
        raise TfcganError(f"two photos would be written to {twice[0]}; edit them one at a time")
    return targets


def _sheet_row(editor: Model, about: Description, photo: Photo) -> np.ndarray:
    seen = editor.classify(photo)
    edits = [
        {name: float(seen[name] < 0.5 or any(name in group for group in about.groups))}
        for name in about.names[:SHEET_ATTRIBUTES]
    ]
    cells = [photo.image, *(editor.edit(photo, each) for each in edits)]
    return np.array([ImageOps.pad(cell.convert("RGB"), (SHEET_CELL, SHEET_CELL)) for cell in cells])
