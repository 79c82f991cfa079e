import zipfile

import numpy as np
import pytest
from support import shapes

from tfcgan import TfcganError
from tfcgan.data.sources import load

IMAGES, CLASSES = shapes(30)


def read(tmp_path, table=None, **arrays):
    np.savez(tmp_path / "set.npz", **{"images": IMAGES, **arrays})
    return load(str(tmp_path / "set.npz"), table=table, classes=True)


@pytest.mark.parametrize(
    "images",
    [IMAGES[..., 0], IMAGES / 255, IMAGES / 127.5 - 1, np.int64(IMAGES), IMAGES[:, None, ..., 0]],
    ids=["flat", "unit", "signed", "wide", "channels first"],
)
def test_pixels_as_people_save_them(tmp_path, images):
    np.testing.assert_array_equal(read(tmp_path, images=images).train.images, IMAGES)


@pytest.mark.parametrize(
    "labels", [CLASSES, CLASSES[:, None], CLASSES / 1, CLASSES.astype("S"), np.eye(3)[CLASSES]]
)
def test_labels_as_people_save_them(tmp_path, labels):
    dataset = read(tmp_path, labels=labels)
    assert (dataset.names, dataset.train.labels.tolist()) == (tuple("012"), CLASSES.tolist())


@pytest.mark.parametrize("labels", [[0, 2, -1], [0, 2, np.nan], ["a", "c", ""]])
def test_unknown_labels_and_names(tmp_path, labels):
    dataset = read(tmp_path, labels=labels * 10, names=list("abc"))
    assert (dataset.names, dataset.train.labels.tolist()) == (("a", "c"), [0, 1, -1] * 10)


def test_a_table_names_images_by_position(tmp_path):
    (table := tmp_path / "labels.csv").write_text("label,image\n0,7\n1,2\n")
    labels = read(tmp_path, str(table)).train.labels
    assert (labels[[7, 2]].tolist(), np.sum(labels >= 0)) == ([0, 1], 2)
    table.write_text("a,b\n0,7\n1,2\n")
    with pytest.raises(TfcganError, match="two columns that may name"):
        read(tmp_path, str(table))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"labels": np.array([{}] * 30)}, "numbers or text"),
        ({"labels": CLASSES[1:]}, "30 images"),
        ({"labels": CLASSES / 2}, "whole numbers"),
        ({"images": IMAGES.reshape(30, -1)}, "count, height"),
        ({"images": IMAGES - 100.0}, "pixels run from"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, arrays, cause):
    with pytest.raises(TfcganError, match=cause):
        read(tmp_path, **arrays)


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**9, 28, 28)}
    with (
        zipfile.ZipFile(tmp_path / "big.npz", "w") as archive,
        archive.open("images.npy", "w") as file,
    ):
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(TfcganError, match="the limit is"):
        load(str(tmp_path / "big.npz"))
