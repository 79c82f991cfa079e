"""A sweep's file, read into the runs that it asks for."""

import dataclasses
import itertools
import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tfcgan.errors import TfcganError
from tfcgan.settings import Settings

MAX_RUNS, MAX_BYTES = 1_000, 2**20
SECTIONS = {"metrics": list, "evaluate": bool, "settings": dict, "grid": dict, "variants": dict}


class Planned(NamedTuple):
    variant: str
    point: dict[str, Any]  # its values from the grid, without the seed
    settings: Settings


class Plan(NamedTuple):
    runs: list[Planned]
    metrics: list[str]
    evaluate: bool


def read_plan(path: Path, overrides: Mapping[str, Any]) -> Plan:
    if path.stat().st_size > MAX_BYTES:
        raise TfcganError(f"{path} is larger than {MAX_BYTES // 2**20} MiB")
    try:
        return _plan(tomllib.loads(path.read_text("utf-8-sig")), overrides)
    except (ValueError, TypeError, RecursionError, TfcganError) as error:
        raise TfcganError(f"{path}: {error}") from error


def _plan(file: dict[str, Any], overrides: Mapping[str, Any]) -> Plan:
    for key, value in file.items():
        if not isinstance(value, SECTIONS.get(key, ())):
            raise TfcganError(f"{key!r} is unknown or malformed; a sweep has {', '.join(SECTIONS)}")
    grid, variants = file.get("grid", {}), file.get("variants") or {"": {}}
    for name, values in grid.items():
        if not isinstance(values, list) or not values or len(set(map(str, values))) < len(values):
            raise TfcganError(f"the grid's {name} must be a list of distinct values")
    if len(variants) * math.prod(map(len, grid.values())) > MAX_RUNS:
        raise TfcganError(f"it asks for more than {MAX_RUNS:,} runs")
    runs = []
    # Seeds vary slowest, so that a sweep that is cut short has every setting once.
    names = sorted(grid, key=lambda name: name != "seed")
    for values in itertools.product(*(grid[name] for name in names)):
        point = dict(zip(names, values, strict=True))
        shown = {name: value for name, value in point.items() if name != "seed"}
        for variant, own in variants.items():
            runs.append(
                Planned(variant, shown, _settings(file.get("settings", {}), point, own, overrides))
            )
    return Plan(runs, list(map(str, file.get("metrics", []))), file.get("evaluate", False))


def _settings(*layers: Mapping[str, Any]) -> Settings:
    merged: dict[str, Any] = {"method": None, "recipe": {}}
    for layer in layers:
        layer = {name.replace("-", "_"): value for name, value in dict(layer).items()}
        merged |= layer | {"recipe": merged["recipe"] | layer.get("recipe", {})}
    known = [field.name for field in dataclasses.fields(Settings)]
    if unknown := merged.keys() - known:
        raise TfcganError(f"unknown setting {min(unknown)!r}; known: {', '.join(known)}")
    return Settings(**merged)
