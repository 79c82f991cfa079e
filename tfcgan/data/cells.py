"""The cells of a table file, as text. Text files are CSV or TSV; workbooks are xlsx."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np

from tfcgan.errors import TfcganError
from tfcgan.files import replacing

SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
MAX_BYTES, MAX_CELLS = 256 * 2**20, 50_000_000

Reading = Callable[[], Iterator[list[str]]]


def readings(path: Path) -> list[Reading]:
    """The ways to read a file's rows: with each separator, or from each sheet."""
    if not path.is_file():
        raise TfcganError(f"{path} is not a file")
    _check_size(path, path.stat().st_size)
    if is_workbook(path):
        return [partial(iter, rows) for rows in _sheets(path)]
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TfcganError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or xlsx") from error
    return [partial(_lines, path, text, separator) for separator in SEPARATORS]


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def write_table(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_as_text, columns))
        cells = (map(_as_text, column.tolist()) for column in columns.values())
        writer.writerows(zip(*cells, strict=True))


def _as_text(cell: object) -> object:
    """A spreadsheet would run some text as a formula. `readings` takes the mark off again."""
    return f"'{cell}" if isinstance(cell, str) and _is_risky(cell) else cell


def _is_risky(text: str) -> bool:
    return text.lstrip("'").startswith(FORMULA_STARTS)


def _lines(path: Path, text: str, separator: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from _tidy(path, reader)
    except csv.Error as error:
        raise TfcganError(f"{path}, line {reader.line_num}: {error}") from error


def _sheets(path: Path) -> list[list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # other programs often state them wrongly
            return [list(_tidy(path, sheet.values)) for sheet in book.worksheets]
    except (zipfile.BadZipFile, KeyError, ValueError, ParseError) as error:
        raise TfcganError(f"{path} is not a readable xlsx workbook: {error}") from error


def _tidy(path: Path, rows: Iterable[Iterable[object]]) -> Iterator[list[str]]:
    """Without empty rows, or spaces round a cell."""
    widest = 0
    for count, row in enumerate(rows):
        cells = ["" if cell is None else str(cell).strip() for cell in row]
        if count * (widest := max(widest, len(cells))) > MAX_CELLS:
            raise TfcganError(f"{path} has more than {MAX_CELLS:,} cells")
        if any(cells):
            yield [cell[1:] if cell[:1] == "'" and _is_risky(cell) else cell for cell in cells]


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise TfcganError(f"{path} holds more than {MAX_BYTES // 2**20} MiB")
