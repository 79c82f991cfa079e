"""A trained model as its users see it, wherever it runs."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from tfcgan import pictures
from tfcgan.serving.photo import Photo

MAX_ROWS = 256

File = str | Path | bytes


@dataclass(frozen=True)
class Description:
    method: str
    names: list[str]  # of the classes or attributes
    groups: list[list[str]] = field(default_factory=list)  # names that exclude each other
    average: bytes = field(default=b"", repr=False)  # the mean training photo of an editor


class Model(ABC):
    """Bad input raises `TfcganError`. With `whole`, no face is looked for."""

    @abstractmethod
    def signatures(self) -> Collection[str]: ...

    @abstractmethod
    def predict(self, signature: str, **inputs: list[Any]) -> dict[str, np.ndarray]:
        """One call of a signature. Strings come back as bytes."""

    def describe(self) -> Description:
        if "describe" in (signatures := self.signatures()):
            answer = self.predict("describe", request=[""])
            text, average = answer["description"][0], answer["average_bytes"][0]
            return Description(**json.loads(text), average=average)
        # An export without that signature still tells its names.
        names = list(self._classify(Image.new("L", (1, 1))))
        return Description("matchgan" if "edit" in signatures else "refine", names)

    def generate(self, label: str, seeds: Sequence[int]) -> list[Image.Image]:
        """An image of that class for each seed."""
        files = []
        for start in range(0, len(seeds), MAX_ROWS):
            some = list(seeds[start : start + MAX_ROWS])
            answer = self.predict("generate", label=[label] * len(some), seed=some)
            files += list(answer["image_bytes"])
        return [Image.open(io.BytesIO(file)) for file in files]

    def open(self, file: File, whole: bool = False, side: int | None = None) -> Photo:
        """Read a photo and find its subject, once for many edits. `side` shrinks it to fit."""
        return Photo.open(file, b"" if whole else self.describe().average, side)

    def classify(self, photo: File | Photo, whole: bool = False) -> dict[str, float]:
        """The probability of each name."""
        return self._classify(self._opened(photo, whole).view)

    def edit(
        self, photo: File | Photo, edits: str | Mapping[str, float], whole: bool = False
    ) -> Image.Image:
        """The photo, upright and at its own size, with edits such as `Blond_Hair=1,Young=0`."""
        if not isinstance(edits, str):
            edits = ",".join(f"{name}={value:f}" for name, value in edits.items())
        photo = self._opened(photo, whole)
        answer = self.predict("edit", image_bytes=[pictures.png(photo.view)], edits=[edits])
        return photo.with_view(Image.open(io.BytesIO(answer["image_bytes"][0])))

    def _opened(self, photo: File | Photo, whole: bool) -> Photo:
        return photo if isinstance(photo, Photo) else self.open(photo, whole)

    def _classify(self, image: Image.Image) -> dict[str, float]:
        answer = self.predict("classify", image_bytes=[pictures.png(image)])
        pairs = zip(answer["names"][0], answer["probabilities"][0], strict=True)
        return {name.decode(): float(probability) for name, probability in pairs}
