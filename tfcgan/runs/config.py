"""What defines a run, and whether a command asks for the run that a folder holds."""

import dataclasses
import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from tfcgan.data.dataset import Dataset
from tfcgan.errors import TfcganError
from tfcgan.settings import Settings, flag


def describe(settings: Settings, recipe: Any, dataset: Dataset) -> dict[str, Any]:
    """The content of `config.json`."""
    config = {
        "settings": dataclasses.asdict(settings),
        "recipe": dataclasses.asdict(recipe),
        "data": {
            "source": dataset.source,
            "fingerprint": dataset.fingerprint,
            "names": dataset.names,
            "has_classes": dataset.has_classes,
            "groups": dataset.groups,
            "crop": dataset.crop,
            "image_shape": dataset.image_shape,
            "train_images": len(dataset.train),
            "test_images": len(dataset.test or ()),
        },
    }
    return json.loads(json.dumps(config))


def default_folder(settings: Settings) -> Path:
    """Such as `runs/refine-noise0.95`: other flags give another folder."""
    parts = [settings.method]
    for field in dataclasses.fields(settings)[1:]:
        value = getattr(settings, field.name)
        if value == field.default:
            continue
        if isinstance(value, str):
            parts.append(Path(value).name)
        elif value is True:
            parts.append(field.name)
        elif isinstance(value, tuple):
            parts.append(field.name + hashlib.sha256(repr(value).encode()).hexdigest()[:6])
        else:
            parts.append(
                f"{field.name}{value:g}" if isinstance(value, float) else f"{field.name}{value}"
            )
    return Path("runs") / slug(parts)


def slug(parts: Sequence[str]) -> str:
    return re.sub(r"[^\w.-]+", "_", "-".join(parts))[:200]


def overridden(recipe: Any, changes: Mapping[str, Any]) -> Any:
    """The recipe with what `--recipe` asks for, each value checked against its field's type."""
    kinds = get_type_hints(type(recipe))
    for name, value in changes.items():
        if name not in kinds:
            raise TfcganError(f"--recipe has no {name!r}; it has {', '.join(kinds)}")
        kind, choices = kinds[name], get_args(kinds[name])
        if get_origin(kind) is Literal:
            fits, wanted = value in choices, " or ".join(choices)
        elif kind is float:
            fits, wanted = type(value) in (int, float) and 0 <= value < math.inf, "0 or more"
        elif int in (kind, *choices):
            fits, wanted = type(value) is int and value > 0, "a whole number above 0"
        else:
            fits, wanted = type(value) is kind, "true or false" if kind is bool else "text"
        if not fits:
            raise TfcganError(f"--recipe {name} must be {wanted}, not {value!r}")
    return dataclasses.replace(recipe, **changes)


def check_same_settings(path: Path, stored: Mapping[str, Any], settings: Settings) -> None:
    """The data is compared by its content, later: it may have moved."""
    before = Settings(**stored["settings"])
    changes = [
        f"{flag(field.name)} was {_shown(was)}, now {_shown(now)}"
        for field in dataclasses.fields(Settings)
        if field.name not in ("data", "labels")
        and (was := getattr(before, field.name)) != (now := getattr(settings, field.name))
    ]
    if changes:
        raise TfcganError(f"{path} holds another run ({'; '.join(changes)}); choose another --out")


def check_same_data(path: Path, stored: Mapping[str, Any], dataset: Dataset) -> None:
    if stored["data"]["fingerprint"] == dataset.fingerprint:
        return
    was = stored["data"]["source"]
    change = f"--data was {was}, now {dataset.source}"
    if was == dataset.source:
        change = f"the images or labels in {was} have changed"
    raise TfcganError(f"{path} holds another run ({change}); choose another --out")


def _shown(value: object) -> str:
    return "not given" if value is None else str(value)
