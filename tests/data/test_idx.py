import gzip
import struct

import numpy as np
import pytest
from support import idx_bytes, shapes, write_idx_folder

from tfcgan import TfcganError
from tfcgan.data.sources import load

IMAGES, LABELS = shapes(30)
IMAGE_FILE, LABEL_FILE = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte"


@pytest.fixture
def folder(tmp_path):
    return write_idx_folder(tmp_path, (IMAGES, LABELS))


def test_images_keep_their_order_and_labels_their_values(tmp_path):
    dataset = load(
        str(write_idx_folder(tmp_path, (IMAGES, 5 * LABELS + 1), (IMAGES, LABELS * 0 + 6)))
    )
    assert dataset.names == ("1", "6", "11")
    np.testing.assert_array_equal(dataset.train.images, IMAGES)
    np.testing.assert_array_equal(dataset.train.labels, LABELS)
    np.testing.assert_array_equal(dataset.train.ids, range(30))
    assert set(dataset.test.labels) == {1}


@pytest.mark.parametrize(
    "name",
    ["train-labels.idx1-ubyte", "TRAIN-LABELS-IDX1-UBYTE", "emnist-digits-train-labels-idx1-ubyte"],
)
def test_other_spellings_give_the_same_data(folder, name):
    before = load(str(folder)).fingerprint
    (folder / LABEL_FILE).rename(folder / name)
    (folder / f"._{LABEL_FILE}").write_text("left by macOS")
    (folder / IMAGE_FILE[:-3]).write_bytes(idx_bytes(IMAGES[..., 0]))
    assert load(str(folder)).fingerprint == before


def test_images_are_cropped_to_the_centre_and_resized(tmp_path):
    wide = np.zeros((30, 20, 40, 3), np.uint8)
    wide[:, :, 10:30] = 200
    dataset = load(str(write_idx_folder(tmp_path, (wide, LABELS))), 16)
    assert dataset.image_shape == (16, 16, 3)
    assert (dataset.train.images == 200).all()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (LABEL_FILE, b"", "damaged or cut short"),
        (LABEL_FILE, b"<html>", "not an idx file"),
        (LABEL_FILE, idx_bytes(LABELS)[:-1], "does not hold the 30 values"),
        (LABEL_FILE, idx_bytes(LABELS[:29]), "30 images"),
        (LABEL_FILE, idx_bytes(LABELS * 0), "single class"),
        (LABEL_FILE, struct.pack(">4B2I", 0, 0, 8, 2, 2**30, 2**30), "the limit is"),
        (IMAGE_FILE, gzip.compress(idx_bytes(IMAGES))[:200], "damaged or cut short"),
        (IMAGE_FILE, gzip.compress(idx_bytes(LABELS)), "not that of grey or RGB"),
        ("t10k-labels-idx1-ubyte", idx_bytes(LABELS), "no test-images"),
        ("other-train-labels-idx1-ubyte", idx_bytes(LABELS), "holds both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(folder, name, content, cause):
    (folder / name).write_bytes(content)
    with pytest.raises(TfcganError, match=cause):
        load(str(folder)).check_labelled()
