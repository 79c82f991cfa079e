"""The versions of `config.json`, which runs and exports share."""

from pathlib import Path
from typing import Any

from tfcgan.errors import TfcganError

FORMAT = 3  # adds prepared/, which older runs compute again

# What each version's recipes gained, with the values that the runs before it had in effect.
ADDED_TO_RECIPE: dict[int, dict[str, dict[str, Any]]] = {
    2: {
        "matchgan": {"backbone": "", "balanced": False, "distortion": 1, "contrast": 0, "boost": 1}
    },
}


def upgraded(config: dict[str, Any], place: Path) -> dict[str, Any]:
    """As today's tfcgan would describe the same run. The stored file stays as it is."""
    version = config["tfcgan_format"]
    if version > FORMAT:
        raise TfcganError(f"{place} was written by a newer tfcgan; upgrade to open it")
    for later in range(version + 1, FORMAT + 1):
        added = ADDED_TO_RECIPE.get(later, {}).get(config["settings"]["method"], {})
        config = config | {"recipe": added | config["recipe"], "tfcgan_format": later}
    return config
