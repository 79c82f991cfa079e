"""Image-classification sets from TensorFlow Datasets."""

import logging
from pathlib import Path

import numpy as np
import requests
import tensorflow as tf
import tensorflow_datasets as tfds

from tfcgan.data.dataset import Dataset, Split, check_size
from tfcgan.data.framing import default_size, frame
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

    def prepare(example: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        image = tf.image.convert_image_dtype(example[image_key], tf.uint8)[..., :channels]
        image = tf.broadcast_to(frame(image, size), (size, size, channels))
        return image, example[label_key], example["tfds_id"]

    def read(split: str) -> Split:
        check_size(f"{name} at {size} px", splits[split].num_examples * size**2 * channels)
        config = tfds.ReadConfig(add_tfds_id=True, try_autocache=False)
        examples = builder.as_dataset(split=split, read_config=config)
        batches = examples.map(prepare, tf.data.AUTOTUNE).batch(1_024).as_numpy_iterator()
        images, labels, ids = map(np.concatenate, zip(*batches, strict=True))
        return Split(images, labels, ids.astype(str))

    train_name = "train" if "train" in splits else next(iter(splits))
    train = read(train_name)
    if unlabelled := int((train.labels < 0).sum()):
        raise TfcganError(f"{unlabelled:,} images in {name}'s {train_name} split have no label")
    # Some sets keep their test labels secret, and give them as -1.
    others = (read(key) for key in ("test", "validation") if key in splits and key != train_name)
    test = next((split for split in others if split.labels.min() >= 0), None)
    return Dataset(name, tuple(features[label_key].names), train, test)


def _builder(name: str) -> tfds.core.DatasetBuilder:
    try:
        return tfds.builder(name)
    except (tfds.core.DatasetNotFoundError, ValueError, TypeError) as error:
        raise TfcganError(f"{name} is neither a path that exists nor a TFDS name") from error


def _keys(name: str, info: tfds.core.DatasetInfo) -> tuple[str, str]:
    """The features that hold the image and its class."""
    features = dict(info.features.items()) if hasattr(info.features, "items") else {}
    preferred = [key for key in info.supervised_keys or () if isinstance(key, str)]

    def first(kind: type) -> str:
        for key in [*preferred, *features]:
            if isinstance(features.get(key), kind):
                return key
        raise TfcganError(f"{name} is not an image-classification set: no {kind.__name__} feature")

    return first(tfds.features.Image), first(tfds.features.ClassLabel)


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
