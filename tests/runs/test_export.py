import numpy as np
import pytest
import tensorflow as tf
from support import ServedModel, decode, encode, shapes

import tfcgan
from tfcgan import TfcganError


@pytest.fixture(scope="module")
def served(exported_run):
    return ServedModel(exported_run)


def test_each_export_is_the_next_version(run, tmp_path):
    (tmp_path / "9").mkdir()
    assert tfcgan.export(run, tmp_path) == tmp_path / "10"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "9"]


def test_a_row_depends_on_its_label_and_seed_alone(served):
    rows = served("generate", label=["0", "2", "2"], seed=[7, 7, -(2**62)])["image_bytes"]
    alone = served("serving_default", label=["2"], seed=[7])["image_bytes"]
    assert decode(rows[0]).shape == (16, 16, 1)
    np.testing.assert_allclose(decode(rows[1]).astype(int), decode(alone[0]), atol=1)
    assert len(set(rows)) == 3


def test_sample_draws_what_the_export_draws(run, served, tmp_path):
    paths = tfcgan.sample(run, tmp_path, classes=["2"], count=2, seed=7)
    assert paths == [tmp_path / "2/7.png", tmp_path / "2/8.png"]
    wanted = served("generate", label=["2"], seed=[8])["image_bytes"][0]
    np.testing.assert_allclose(decode(paths[1].read_bytes()).astype(int), decode(wanted), atol=1)


def test_classify_takes_any_size_and_format(served):
    images, labels = shapes(4, seed=9)
    large = images[1].repeat(5, 0).repeat(5, 1).repeat(3, 2)
    clear = np.dstack([images[2]] * 3 + [np.full((16, 16), 255, np.uint8)])
    files = [encode(images[0]), encode(large, "JPEG"), encode(clear), encode(images[3], "WEBP")]
    answer = served("classify", image_bytes=files)
    np.testing.assert_allclose(answer["probabilities"].sum(axis=1), 1, rtol=1e-5)
    found = answer["names"][range(4), answer["probabilities"].argmax(axis=1)]
    assert list(map(int, found)) == list(labels)


def test_bad_requests_are_invalid_arguments(served):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"unknown class.*cat.*0, 1, 2"):
        served("generate", label=["1", "cat"], seed=[0, 0])
    with pytest.raises(tf.errors.InvalidArgumentError, match="image"):
        served("classify", image_bytes=[b"junk"])


def test_a_grid_replaces_only_an_earlier_grid(run, tmp_path):
    for count in 3, 4:
        tfcgan.sample(run, tmp_path / "grid.png", count=count)
        assert decode((tmp_path / "grid.png").read_bytes()).shape == (3 * 18, count * 18, 1)
    (tmp_path / "photo.png").write_bytes(photo := encode(shapes(1)[0][0]))
    with pytest.raises(TfcganError, match="did not write it"):
        tfcgan.sample(run, tmp_path / "photo.png")
    assert (tmp_path / "photo.png").read_bytes() == photo


def test_an_unknown_class_gets_the_known_ones(run, tmp_path):
    with pytest.raises(TfcganError, match="'cat'; the classes are 0, 1, 2"):
        tfcgan.sample(run, tmp_path, classes=["cat"])
