"""Images with classes or attributes, from TensorFlow Datasets."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import requests
import tensorflow as tf
import tensorflow_datasets as tfds

from tfcgan.data.dataset import Dataset, Split
from tfcgan.data.framing import CHUNK, default_size, frame
from tfcgan.data.store import collect
from tfcgan.errors import DownloadError, TfcganError

PROBE_SECONDS = 3

log = logging.getLogger(__name__)


def read_tfds(name: str, size: int | None) -> Dataset:
    builder = _builder(name)
    image_key, label_key = _keys(name, builder.info)
    if not builder.is_prepared():
        _download(name, builder)
    features, splits = builder.info.features, builder.info.splits
    size = size or default_size(features[image_key].shape)
    channels = 1 if features[image_key].shape[-1] in (1, 2) else 3

    sides = features[image_key].shape[:2]
    photo_size = sides if all(sides) else None
    shape, label = (size, size, channels), features[label_key]
    has_classes = isinstance(label, tfds.features.ClassLabel)
    names = tuple(label.names if has_classes else sorted(label.keys()))

    def prepare(example: dict[str, Any]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        image = frame(tf.image.convert_image_dtype(example[image_key], tf.uint8), shape)
        value = example[label_key]
        labels = value if has_classes else tf.cast([value[each] for each in names], tf.int8)
        return image, labels, example["tfds_id"]

    def read(split: str) -> Split:
        config = tfds.ReadConfig(add_tfds_id=True, try_autocache=False)
        examples = builder.as_dataset(split=split, read_config=config).map(prepare, 2)
        labels, ids = [], []

        def chunks() -> Iterator[np.ndarray]:
            for images, own_labels, own_ids in examples.batch(CHUNK).as_numpy_iterator():
                labels.append(own_labels)
                ids.append(own_ids.astype(str))
                yield images

        images = collect(name, (splits[split].num_examples, *shape), chunks())
        return Split(images, np.concatenate(labels), np.concatenate(ids), photo_size=photo_size)

    train_name = "train" if "train" in splits else next(iter(splits))
    # Some sets keep their test labels secret, and give them as -1.
    others = (read(key) for key in ("test", "validation") if key in splits and key != train_name)
    test = next((split for split in others if split.labels.min() >= 0), None)
    return Dataset(name, names, read(train_name), test, mirror=not has_classes)


def _builder(name: str) -> tfds.core.DatasetBuilder:
    try:
        return tfds.builder(name)
    except (tfds.core.DatasetNotFoundError, ValueError, TypeError) as error:
        raise TfcganError(f"{name} is neither a path that exists nor a TFDS name") from error


def _keys(name: str, info: tfds.core.DatasetInfo) -> tuple[str, str]:
    """The features that hold the image and its class or attributes."""
    features = dict(info.features.items()) if hasattr(info.features, "items") else {}
    preferred = [key for key in info.supervised_keys or () if isinstance(key, str)]

    def first(fits: Callable[[Any], bool]) -> str | None:
        return next((key for key in [*preferred, *features] if fits(features.get(key))), None)

    def are_flags(feature: Any) -> bool:
        is_dict = isinstance(feature, tfds.features.FeaturesDict)
        return is_dict and all(flag.np_dtype == np.bool_ for flag in feature.values())

    image = first(lambda feature: isinstance(feature, tfds.features.Image))
    label = first(lambda feature: isinstance(feature, tfds.features.ClassLabel)) or first(are_flags)
    if not (image and label):
        raise TfcganError(f"{name} is not an image-classification set")
    return image, label


def _download(name: str, builder: tfds.core.DatasetBuilder) -> None:
    manual = Path(builder.data_dir_root) / "downloads" / "manual"
    files = builder.url_infos or {}
    missing = [url for url, info in files.items() if not (manual / str(info.filename)).exists()]
    try:
        # Without a network, TFDS itself waits and retries for minutes.
        for url in [url for url in missing if url.startswith("http")][:1]:
            with requests.get(url, timeout=PROBE_SECONDS, stream=True) as response:
                response.raise_for_status()
        log.info("Preparing %s in %s", name, builder.data_dir)
        builder.download_and_prepare()
    except requests.RequestException as error:
        raise DownloadError(f"{name} cannot be downloaded ({type(error).__name__})") from error
    except Exception as error:  # each set's own code runs here, and may raise anything
        raise DownloadError(f"{name} could not be prepared: {error}") from error
