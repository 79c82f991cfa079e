"""What a user can choose about a run."""

import math
from dataclasses import dataclass

from tfcgan.errors import TfcganError

METHODS = ("refine",)
PRESETS = ("fast", "paper")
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

    def __post_init__(self) -> None:
        for name, choices in ("method", METHODS), ("preset", PRESETS):
            if (value := getattr(self, name)) not in choices:
                raise TfcganError(f"{flag(name)} must be {' or '.join(choices)}, not {value!r}")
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
        return self.noise is not None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_range(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    if value is not None and not low <= value <= high:
        span = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise TfcganError(f"{flag(name)} must be {span}, not {value}")
