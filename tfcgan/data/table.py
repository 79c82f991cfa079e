"""A table of labels: a column of file names, and a class column or a column an attribute."""

import itertools
import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from tfcgan.data.attributes import resolve
from tfcgan.data.cells import is_workbook, readings
from tfcgan.data.dataset import UNKNOWN
from tfcgan.data.photos import ENDINGS
from tfcgan.errors import TfcganError, some

NOTES = {"comment", "comments", "note", "notes", "remark", "remarks"}
FILE_HEADERS = {"image", "file", "filename", "path"}
SNIFFED_ROWS = 200
FLAGS = {"": UNKNOWN}
FLAGS |= dict.fromkeys(["1", "+1", "1.0", "1,0", "yes", "y", "true"], 1)
FLAGS |= dict.fromkeys(["0", "-1", "0.0", "0,0", "-1.0", "no", "n", "false"], 0)

log = logging.getLogger(__name__)

Finder = Callable[[str], list[int]]
Labeller = Callable[[Sequence[str]], tuple[tuple[str, ...], np.ndarray]]  # a bound `read_table`


def read_table(
    path: Path, ids: Sequence[str], wanted: Sequence[str] | None, classes: bool = False
) -> tuple[tuple[str, ...], np.ndarray]:
    """Names, and a label for each of `ids`. `wanted` limits the columns that are read.

    With `classes`, a lone column holds classes even if they are called 0 and 1.
    """
    find = _finder(ids)
    header, rows, file_column = _parse(path, find)
    if not wanted and {"given", "label", "confidence"} <= set(map(str.casefold, header)):
        wanted, classes = ["label"], True  # a run's own labels.csv
    columns = _columns(path, header, rows, file_column, wanted)
    cells = _cells_by_image(path, rows, file_column, list(columns.values()), ids, find)
    if unlisted := len(ids) - len(cells):
        log.info("%s has no row for %s images. They count as unlabelled.", path, f"{unlisted:,}")
    table = np.array([cells.get(image, [""] * len(columns)) for image in range(len(ids))])
    values = {name: set(np.char.lower(table[:, i]).tolist()) for i, name in enumerate(columns)}
    if len(columns) == 1 and (classes or not set.union(*values.values()) <= set(FLAGS)):
        return _classes(table[:, 0].tolist())
    for name, found in values.items():
        if odd := sorted(found - set(FLAGS)):
            raise TfcganError(
                f"{path}: column {name!r} holds {odd[0]!r}, not 1/0, yes/no or true/false; "
                "choose the columns with --attributes"
            )
        if {"0", "-1"} <= found:
            raise TfcganError(f"{path}: column {name!r} holds 0 and -1; leave unknown cells empty")
    labels = [[FLAGS[cell.lower()] for cell in row] for row in table.tolist()]
    return tuple(columns), np.array(labels, np.int8)


def _finder(ids: Sequence[str]) -> Finder:
    """From a cell to the images it may name: by path, by the path's end, or without its ending."""

    def plain(text: str) -> str:
        return unicodedata.normalize("NFC", text).replace("\\", "/")

    index = defaultdict(list)
    for image, id in enumerate(map(plain, ids)):
        parts = id.casefold().split("/")
        ends = {"/".join(parts[start:]) for start in range(len(parts))}
        for key in ends | {end.rpartition(".")[0] for end in ends}:
            index[key].append(image)
    exact = {plain(id): [image] for image, id in enumerate(ids)}

    def find(cell: str) -> list[int]:
        parts = PurePosixPath(plain(cell)).parts
        for end in ("/".join(parts[start:]) for start in range(len(parts))):
            if found := exact.get(end) or index.get(end.casefold()):
                return found
        return []

    return find


def _parse(path: Path, find: Finder) -> tuple[list[str], list[list[str]], int]:
    """The separator or sheet, and the file column, are those where most cells name an image."""
    ways = readings(path)
    opening = dict.fromkeys(
        (way, column, cell)
        for way, read in enumerate(ways)
        for row in itertools.islice(read(), SNIFFED_ROWS)
        for column, cell in enumerate(row)
        if len(row) > 1
    )
    named = [place for place in opening if find(place[2])]
    # Files named 0.png and 1.png are also found by row numbers, or by a column of 0 and 1.
    whole = [place for place in named if _has_ending(place[2])]
    titled = {(way, column) for way, column, cell in opening if cell.casefold() in FILE_HEADERS}
    likeliest = whole or [place for place in named if place[:2] in titled] or named
    votes = Counter((way, column) for way, column, _ in likeliest).most_common()
    if not votes:
        raise TfcganError(f"{path} has no column that names the images beside a column of labels")
    (way, column), most = votes[0]
    if is_workbook(path) and any(other != way for other, *_ in likeliest):
        raise TfcganError(f"{path} has several sheets that name the images; keep one")
    if not whole and any(count == most for _, count in votes[1:]):
        raise TfcganError(f"{path} has two columns that may name the images; call one 'image'")
    rows = list(ways[way]())
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    first = next(i for i, row in enumerate(rows) if find(row[column]) or _is_data(row, column))
    if not first:
        raise TfcganError(f"{path} needs a header row that names its columns")
    return rows[first - 1], [row for row in rows[first:] if row != rows[first - 1]], column


def _is_data(row: list[str], file_column: int) -> bool:
    """A row whose file is missing must not pass for the header."""
    return _has_ending(row[file_column]) and sum(map(bool, row)) > 1


def _has_ending(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in ENDINGS


def _columns(
    path: Path,
    header: list[str],
    rows: list[list[str]],
    file_column: int,
    wanted: Sequence[str] | None,
) -> dict[str, int]:
    """A column without a name, such as a row number, is not a label."""
    columns = [(name, i) for i, name in enumerate(header) if name and i != file_column]
    if twice := [name for name, n in Counter(name for name, _ in columns).items() if n > 1]:
        raise TfcganError(f"{path} has two columns named {twice[0]!r}")
    positions = dict(columns)
    if wanted:
        return {name: positions[name] for name in resolve(wanted, list(positions))}
    filled = {name: i for name, i in columns if any(row[i] for row in rows)}
    for name in [name for name in filled if name.casefold() in NOTES]:
        log.info("%s: column %r is passed over; --attributes can name it.", path, name)
        del filled[name]
    if not filled:
        raise TfcganError(f"{path} has no named column that holds labels")
    return filled


def _cells_by_image(
    path: Path,
    rows: list[list[str]],
    file_column: int,
    columns: list[int],
    ids: Sequence[str],
    find: Finder,
) -> dict[int, list[str]]:
    cells: dict[int, list[str]] = {}
    missing = []
    for row in rows:
        name, own = row[file_column], [row[column] for column in columns]
        found = find(name)
        if len(found) > 1:
            raise TfcganError(f"{path}: {name} may be {some([ids[i] for i in found])}")
        if not found:
            missing.append(name or "(an empty cell)")
        elif _meaning(cells.setdefault(found[0], own)) != _meaning(own):
            raise TfcganError(f"{path} has rows for {name} that disagree")
    if missing:
        raise TfcganError(f"{path} has rows without an image file: {some(missing)}")
    return cells


def _meaning(cells: list[str]) -> list[int | str]:
    return [FLAGS.get(key := cell.casefold(), key) for cell in cells]


def spelling_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".") or name


def _classes(cells: list[str]) -> tuple[tuple[str, ...], np.ndarray]:
    """Spellings that differ only in case or a full stop are one class, under the commonest."""
    spelling = {spelling_key(cell): cell for cell, _ in Counter(cells).most_common()[::-1] if cell}
    position = {key: index for index, key in enumerate(sorted(spelling))}
    labels = np.array([position.get(spelling_key(cell), UNKNOWN) for cell in cells])
    return tuple(spelling[key] for key in position), labels
