"""What a user can choose about a run."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tfcgan.errors import TfcganError

METHODS = ("refine", "matchgan")
PRESETS = ("fast", "paper")
SETUPS = ("matchgan", "stargan", "rotation", "triplet", *"ABCDEFGH")
ONLY_FOR = {
    "refine": ("noise_entropy", "labels_only"),
    "matchgan": ("exclusive", "setup"),
}
IMAGE_SIZES = (16, 128)
MAX_SEED = 2**31 - 1


@dataclass(frozen=True)
class Settings:
    """One field for each flag of `tfcgan train`. None leaves the choice to the preset."""

    method: str
    data: str | None = None
    preset: str = "fast"
    seed: int = 0
    steps: int | None = None
    image_size: int | None = None
    noise: float | None = None
    noise_entropy: float | None = None
    labels: str | None = None
    labelled: float | None = None
    attributes: Sequence[str] | None = None
    exclusive: Sequence[Sequence[str]] | None = None
    setup: str | None = None
    backbone: str | None = None
    shots: int | None = None
    labels_only: bool = False
    recipe: Mapping[str, Any] | Sequence[tuple[str, Any]] | None = None

    def __post_init__(self) -> None:
        for name, choices in ("method", METHODS), ("preset", PRESETS):
            if (value := getattr(self, name)) not in choices:
                raise TfcganError(f"{flag(name)} must be {' or '.join(choices)}, not {value!r}")
        if self.setup not in (None, *SETUPS):
            raise TfcganError(f"--setup must be one of {', '.join(SETUPS)}, not {self.setup!r}")
        for method, names in ONLY_FOR.items():
            for name in names:
                if method != self.method and getattr(self, name) not in (None, False):
                    raise TfcganError(f"{flag(name)} is for --method {method}")
        if self.labels is not None and self.data is None:
            raise TfcganError("--labels needs --data, the folder of the images")
        # One form, so that settings compare equal however they were given or stored.
        for name, value in (
            ("data", self.data and os.fspath(self.data)),
            ("labels", self.labels and os.fspath(self.labels)),
            ("backbone", self.backbone and os.fspath(self.backbone)),
            ("attributes", tuple(self.attributes or ()) or None),
            ("recipe", tuple(sorted(dict(self.recipe or ()).items())) or None),
            ("exclusive", tuple(map(tuple, self.exclusive or ())) or None),
        ):
            object.__setattr__(self, name, value)
        check_range("labelled", self.labelled, 0, 1)
        check_range("shots", self.shots, 1)
        if self.shots and self.labelled is not None:
            raise TfcganError("--shots and --labelled both choose the labels to keep; give one")
        check_range("seed", self.seed, 0, MAX_SEED)
        check_range("steps", self.steps, 1)
        check_range("image_size", self.image_size, *IMAGE_SIZES)
        check_range("noise", self.noise, 0, 1)
        check_range("noise_entropy", self.noise_entropy, 0)
        if self.noise_entropy is not None and not self.noise:
            raise TfcganError("--noise-entropy shapes the noise, so it needs --noise above 0")

    @property
    def is_experiment(self) -> bool:
        """Whether the source's labels count as true, so that the run can be scored on them."""
        return (self.noise, self.labelled, self.shots) != (None, None, None)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not low <= value <= high:
        span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise TfcganError(f"{flag(name)} must be {span}, not {value}")
