import numpy as np
import pytest
import tensorflow as tf
from support import BAR, BLUE, RED, ServedModel, decode, encode, read_json, redness

import tfcgan
from tfcgan import Schema, Settings, TfcganError
from tfcgan.data.dataset import Split
from tfcgan.methods.matchgan.labels import visible_labels


def test_the_export_edits_rows_of_any_size(exported):
    served, blue = ServedModel(exported), BAR * BLUE
    large = blue.repeat(5, axis=0).repeat(6, axis=1)
    files, edits = [encode(blue)] * 3 + [encode(large)], ["", "Red=0.5", "Red=1", "Red=1"]
    same, half, red, big = map(
        decode, served("serving_default", image_bytes=files, edits=edits)["image_bytes"]
    )
    np.testing.assert_array_equal(same, blue)
    assert redness(blue) < redness(half) < redness(red)
    assert redness(red) > 0
    assert big.shape == large.shape
    assert redness(big) > redness(large)

    seen = served("classify", image_bytes=[encode(blue), encode(BAR * RED)])
    assert seen["names"].tolist() == [[b"Red"]] * 2
    assert (seen["probabilities"][:, 0] > 0.5).tolist() == [False, True]
    with pytest.raises(tf.errors.InvalidArgumentError, match="unknown attribute"):
        served("edit", image_bytes=files[:1], edits=["Green=1"])


def test_a_run_and_its_export_edit_a_folder_alike(editor, exported, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    for name, kind in ("a.png", "PNG"), ("a.bmp", "BMP"), ("deep/b.tiff", "TIFF"):
        (tmp_path / "in" / name).write_bytes(encode(BAR * BLUE, kind))
    one = tfcgan.edit(editor, tmp_path / "in", "Red=1", tmp_path / "one")
    two = tfcgan.edit(
        exported.parent, tmp_path / "in", "Red=1", tmp_path / "two", tmp_path / "all.png"
    )
    assert [path.name for path in two] == ["a.bmp.png", "a.png.png", "b.png", "all.png"]
    for a, b in zip(one, two[:3], strict=True):
        np.testing.assert_allclose(
            decode(a.read_bytes()).astype(int), decode(b.read_bytes()), atol=1
        )
    assert decode(two[3].read_bytes()).shape == (18 + 3 * 220, 2 * 220, 3)


def test_edit_refuses_by_name_and_overwrites_no_input(editor, exported, run, tmp_path):
    photo = tmp_path / "photo.png"
    photo.write_bytes(content := encode(BAR * BLUE))
    with pytest.raises(TfcganError, match="is an input"):
        tfcgan.edit(editor, photo, "Red=1", tmp_path)
    with pytest.raises(TfcganError, match=r"^unknown attribute 'Grün'; known: Red$"):
        tfcgan.edit(exported, photo, "Grün=1", tmp_path / "out")
    with pytest.raises(TfcganError, match="trained with --method refine"):
        tfcgan.edit(run, photo, "Red=1", tmp_path / "out")
    with pytest.raises(TfcganError, match="trained with --method matchgan"):
        tfcgan.sample(editor, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [photo]
    assert photo.read_bytes() == content


def test_real_data_gets_no_accuracy(editor):
    assert list(read_json(editor / "results.json")["metrics"]) == ["estimated_noise"]


def test_an_experiment_hides_and_redraws_whole_vectors():
    schema = Schema("abc", ["ab"])
    truth = np.int8([[1, 0, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]] * 250 + [[1, 1, 0]] * 10)
    split = Split(None, truth, None)
    rows, labels = visible_labels(Settings("matchgan", labelled=0.04), split, schema)
    assert len(rows) == 1_000
    kept = (labels >= 0).all(axis=1)
    assert (labels[~kept] == -1).all()
    assert np.unique(labels[kept], axis=0, return_counts=True)[1].tolist() == [10] * 4

    _, labels = visible_labels(Settings("matchgan", noise=0.3), split, schema)
    assert len(np.unique(labels, axis=0)) == 6
    assert (labels != truth[:1_000]).any(axis=1).mean() == pytest.approx(0.3 * 5 / 6, abs=0.03)
