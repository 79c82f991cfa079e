"""What a run asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcgan.data.dataset import Dataset
from tfcgan.nn.hardware import Hardware
from tfcgan.nn.model import AdversarialModel
from tfcgan.settings import Settings

PAIRS = 500  # of images, for LPIPS

Networks = Mapping[str, keras.Model]
Signature = tuple[Callable[..., dict[str, tf.Tensor]], list[tf.TensorSpec]]
Arrays = Sequence[np.ndarray]
Once = Callable[[str, Callable[[], Arrays]], Arrays]  # a resumed run gets the stored result


def afresh(name: str, compute: Callable[[], Arrays]) -> Arrays:
    """A `Once` for work that is never resumed."""
    return compute()


@dataclass(frozen=True)
class Metric:
    value: float
    protocol: str
    share: bool = True  # from 0 to 1, and shown as a percentage

    def __str__(self) -> str:
        return f"{self.value:.2%}" if self.share else f"{self.value:.4g}"


@dataclass
class Findings:
    """What a model looks like at one moment. A job's have `pictures["samples"]`."""

    pictures: dict[str, np.ndarray]
    metrics: dict[str, Metric] = field(default_factory=dict)
    tables: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Trial:
    """What a finished run made for `evaluate`, with the figures that only its method knows."""

    fake: np.ndarray  # uint8 images, in random order
    pairs: tuple[np.ndarray, np.ndarray]  # at most PAIRS
    paired: str  # what the pairs are
    findings: Findings


class Job(ABC):
    """One method on one data set. The constructor checks the input, then does slow work `once`."""

    model: AdversarialModel
    default_source: str
    wants_classes = False  # a table's lone column holds classes, even if they are 0 and 1

    @staticmethod
    def image_size(settings: Settings) -> int | None:
        """None leaves the size to the data."""
        return settings.image_size

    @staticmethod
    @abstractmethod
    def select(settings: Settings, dataset: Dataset) -> Dataset:
        """The labels that the method will learn. Data that it cannot use is refused."""

    @staticmethod
    @abstractmethod
    def recipe_for(settings: Settings, dataset: Dataset) -> Any:
        """A dataclass of plain values, with `steps` and `batch_size` among them."""

    @staticmethod
    def label(settings: Settings, recipe: Any, dataset: Dataset) -> Findings:
        """All of a run with `--labels-only`."""
        raise NotImplementedError

    @abstractmethod
    def __init__(
        self, settings: Settings, recipe: Any, dataset: Dataset, hardware: Hardware, once: Once
    ) -> None: ...

    @abstractmethod
    def batch_at(self, step: int) -> tuple[np.ndarray, ...]:
        """The global batch of a step."""

    @abstractmethod
    def glance(self) -> Findings:
        """A quick look during training."""

    @abstractmethod
    def conclude(self) -> Findings:
        """The full results."""

    @abstractmethod
    def networks(self) -> Networks:
        """The trained networks that outlive the run, in float32."""

    @abstractmethod
    def variety(self) -> float:
        """How much generated images differ from each other, where real ones differ by 1."""

    @staticmethod
    @abstractmethod
    def trial(
        run: Path, config: Mapping[str, Any], networks: Networks, dataset: Dataset, count: int
    ) -> Trial: ...

    @staticmethod
    @abstractmethod
    def signatures(networks: Networks, config: Mapping[str, Any]) -> dict[str, Signature]:
        """The endpoints of an export. The first is also `serving_default`."""
