import csv

import numpy as np
import pytest
from support import encode, shapes

import tfcgan
from tfcgan import Settings, TfcganError
from tfcgan.data.cells import write_table
from tfcgan.methods.job import afresh
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.labelling import Labelling
from tfcgan.runs.loading import load_data

IMAGES, CLASSES = shapes(90)
NAMES = np.array(["-flat", "é tall", "=slanted"])


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def label(data, out, **flags):
    return tfcgan.train(Settings("refine", data, labels_only=True, **flags), out)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for index, image in enumerate(IMAGES):
        (folder / f"{index:02}.png").write_bytes(encode(image))
    return folder


def test_from_a_flat_folder_to_labels_and_back(photos, tmp_path):
    with pytest.raises(TfcganError, match="has no labels"):
        label(photos, tmp_path / "run")
    picked = tfcgan.suggest(photos, out=tmp_path, count=4)
    todo = tmp_path / "labels.csv"
    assert table(todo) == [{"image": name, "label": ""} for name in picked]
    with pytest.raises(TfcganError, match="may hold your labels"):
        tfcgan.suggest(photos, out=tmp_path)
    answers = NAMES[[CLASSES[int(name[:2])] for name in picked]]
    write_table(todo, {"image": np.array(picked), "label": answers})

    results = label(photos, tmp_path / "run", labels=todo)
    assert list(results["metrics"]) == ["labels_changed"]
    rows = table(tmp_path / "run/labels.csv")
    assert [row["label"].lstrip("'") for row in rows] == NAMES[CLASSES].tolist()
    assert sum(row["given"] != "" for row in rows) == 4
    assert (tmp_path / "run/doubtful.png").exists()
    with pytest.raises(TfcganError, match="has no model"):
        tfcgan.export(tmp_path / "run", tmp_path / "model")

    label(photos, tmp_path / "again", labels=tmp_path / "run/labels.csv")
    again = table(tmp_path / "again/labels.csv")
    assert [row["given"] for row in again] == [row["label"] for row in rows]

    for name, given in ("more", todo), ("doubts", tmp_path / "run/labels.csv"):
        more = tfcgan.suggest(photos, given, tmp_path / name, count=3)
        filled = [row["label"] != "" for row in table(tmp_path / name / "labels.csv")]
        assert (len(set(more)), filled[:4]) == (3, [False, False, False, True])


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_shots(source, backbone, tmp_path, preset):
    results = label(source, tmp_path, shots=4, preset=preset, backbone=backbone)
    assert sorted(row["given"] for row in table(tmp_path / "labels.csv"))[-13:] == [
        "",
        *"000011112222",
    ]
    assert results["metrics"]["label_accuracy"]["value"] > 0.8


def test_a_single_class_is_refused(photos, tmp_path):
    (path := tmp_path / "labels.csv").write_text("file,kind\n00.png,a\n01.png,A\n")
    with pytest.raises(TfcganError, match="single class"):
        label(photos, tmp_path / "run", labels=path)


def test_a_class_that_no_image_keeps_is_named(source):
    settings, recipe = Settings("refine", str(source)), Recipe(graph_start=False)
    labelling = Labelling(settings, recipe, load_data(settings, None), afresh)
    assert labelling.conclude().warnings == []
    collapsed = labelling.conclude(lambda images: np.tile([0.0, 1, 0], (len(images), 1)))
    assert collapsed.warnings == ["No image ends in these classes: 0, 2."]
