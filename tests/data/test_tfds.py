from types import SimpleNamespace

import numpy as np
import pytest
import requests
import tensorflow_datasets as tfds

from tfcgan import TfcganError
from tfcgan.data import sources
from tfcgan.data.attributes import PAPER_ATTRIBUTES, choose_attributes


class ColouredCards(tfds.core.GeneratorBasedBuilder):
    """Images of many sizes, whose test labels are secret."""

    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        features = {
            "photo": tfds.features.Image(shape=(None, None, 3)),
            "batch": tfds.features.ClassLabel(num_classes=1),
            "colour": tfds.features.ClassLabel(names=["red", "green"]),
        }
        return self.dataset_info_from_configs(
            features=tfds.features.FeaturesDict(features), supervised_keys=("photo", "colour")
        )

    def _split_generators(self, dl_manager):
        counts = {"train": 24, "validation": 6, "test": 4}
        return {name: self._generate_examples(name, count) for name, count in counts.items()}

    def _generate_examples(self, split, count):
        for i in range(count):
            photo = np.zeros((20 + i, 30, 3), np.uint8)
            photo[..., i % 2] = 255
            yield i, {"photo": photo, "batch": 0, "colour": -1 if split == "test" else i % 2}


@pytest.fixture(autouse=True)
def offline(tmp_path, monkeypatch):
    def refuse(session, request, **options):
        raise requests.ConnectionError(request=request)

    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path))
    monkeypatch.setattr(requests.Session, "send", refuse)


def test_a_tfds_set_is_prepared_and_read():
    dataset = sources.load("coloured_cards", 16)
    assert dataset.names == ("red", "green")
    assert dataset.train.images.shape == (24, 16, 16, 3)
    np.testing.assert_array_equal(dataset.train.images[:, 8, 8].argmax(1), dataset.train.labels)
    assert len(set(dataset.train.ids)) == 24
    assert len(dataset.test) == 6


def test_tfds_celeba_gives_the_papers_attributes(tmp_path, monkeypatch):
    monkeypatch.setattr(tfds.core.DatasetBuilder, "is_prepared", lambda _: True)
    splits = {"train": SimpleNamespace(num_examples=24)}
    monkeypatch.setattr(tfds.core.DatasetInfo, "splits", property(lambda _: splits))
    with tfds.testing.mock_data(num_examples=24, data_dir=str(tmp_path)):
        dataset = sources.load("celeb_a", 16)
    assert (len(dataset.names), dataset.train.labels.shape) == (40, (24, 40))
    assert choose_attributes(dataset, None, None).names == PAPER_ATTRIBUTES
    assert dataset.mirror


def test_the_default_falls_back_and_says_so(caplog):
    dataset = sources.load_default("mnist")
    assert (dataset.source, len(dataset.train)) == ("digits", 5_000)
    assert "mnist cannot be downloaded" in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mnist", "cannot be downloaded"),
        ("mnsit", "neither a path"),
        ("../no/such folder", "neither a path"),
        ("", "neither a path"),
        ("iris", "not an image-classification set"),
    ],
)
def test_a_named_source_is_never_replaced(name, cause):
    with pytest.raises(TfcganError, match=cause):
        sources.load(name)
