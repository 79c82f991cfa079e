import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcgan import TfcganError
from tfcgan.data.cells import write_table
from tfcgan.data.table import read_table

IDS = ["0.png", "1.png", "more/café 2.JPG", "unlisted.png"]
CLEAN = "file,Hat,Old\n0.png,1,0\n1.png,0,\nmore/café 2.JPG,0,1\n"


def read(tmp_path, text, wanted=None):
    (tmp_path / "labels.csv").write_text(text, "utf-8", newline="")
    names, labels = read_table(tmp_path / "labels.csv", IDS, wanted)
    return names, labels.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "My labels, checked\n,,\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",1", ",YES").replace(",0", ",False"),
        CLEAN.replace(",0", ",-1"),
        CLEAN.replace("more/café 2.JPG", "C:\\photos\\more\\cafe\u0301 2.jpg"),
        CLEAN + "0.png,1,0\n",
        CLEAN.replace("Old", "Old,Notes").replace("0,1\n", "0,1,checked\n"),
        ",Hat,Old,Bild\n7,1,0,0\n8,0,,1\n9,0,1,café 2\n",
    ],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == (("Hat", "Old"), [[1, 0], [0, -1], [0, 1], [-1, -1]])


def test_one_column_of_names_gives_classes(tmp_path):
    text = "file,kind,note\n0.png,Dog,x\n1.png,cat,y\ncafé 2.jpg,Dog,z\nunlisted.png,dog.,\n"
    assert read(tmp_path, text, ["KIND"]) == (("cat", "Dog"), [1, 0, 1, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "gone.png,1,1\n", "without an image file: gone.png"),
        (CLEAN.replace("0.png", "gone.png"), "without an image file: gone.png"),
        (CLEAN + "0.png,0,0\n", "0.png that disagree"),
        (CLEAN.replace("1.png,0", "1.png,maybe"), "'Hat' holds 'maybe'"),
        (CLEAN.replace("1.png,0", "1.png,-1"), "holds 0 and -1"),
        (CLEAN.replace("Old", "Hat"), "two columns named 'Hat'"),
        (CLEAN.partition("\n")[2], "needs a header"),
        ("", "no column that names the images"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(TfcganError, match=cause):
        read(tmp_path, text)


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on another sheet"])
    sheet = book.create_sheet()
    for row in (
        ["Title"],
        [],
        ["图片", "Hat", "Old"],
        ["0.png", True, 0],
        ["1.png", 0],
        ["café 2.JPG", "no", 1],
    ):
        sheet.append(row)
    book.save(path := tmp_path / "labels.xlsx")
    names, labels = read_table(path, IDS, None)
    assert (names, labels.tolist()) == read(tmp_path, CLEAN)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(TfcganError, match="several sheets"):
        read_table(path, IDS, None)
    path.write_text(CLEAN)
    with pytest.raises(TfcganError, match="not a readable xlsx"):
        read_table(path, IDS, None)


NAMES = st.text("ab01 ,;'\"=+-@\té", min_size=1).filter(lambda name: name == name.strip())


@given(st.lists(NAMES, min_size=len(IDS), max_size=len(IDS)))
def test_a_written_table_is_safe_in_a_spreadsheet_and_reads_back(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("table") / "labels.csv"
    columns = {"image": IDS, "given": ["x"] * 4, "label": labels, "confidence": [0.5] * 4}
    write_table(path, {name: np.array(cells) for name, cells in columns.items()})
    with path.open(newline="", encoding="utf-8") as file:
        assert not any(cell[0] in "=+-@" for row in csv.reader(file) for cell in row)
    names, found = read_table(path, IDS, None)
    assert [names[index] for index in found] == labels
