"""The data that a run's settings name."""

from collections.abc import Mapping
from typing import Any

from tfcgan.data import sources
from tfcgan.data.dataset import Dataset
from tfcgan.methods import job_type
from tfcgan.settings import Settings


def load_data(settings: Settings, stored: Mapping[str, Any] | None) -> Dataset:
    kind = job_type(settings.method)
    size = kind.image_size(settings)
    if settings.data is not None:
        table = settings.labels, settings.attributes, kind.wants_classes
        dataset = sources.load(settings.data, size, *table)
    elif stored and stored["settings"]["data"] is None:
        # The default depends on the network, so a run keeps the one that it began with.
        dataset = sources.load_named(stored["data"]["source"], size)
    else:
        dataset = sources.load_default(kind.default_source, size)
    dataset = kind.select(settings, dataset)
    dataset.check_labelled()
    return dataset
