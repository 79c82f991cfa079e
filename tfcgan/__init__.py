"""Conditional image generators from few or wrong labels."""

import importlib
import os
import platform
from typing import TYPE_CHECKING, Any

from tfcgan.errors import TfcganError
from tfcgan.settings import Settings

if TYPE_CHECKING:
    from tfcgan.labels.schema import Schema
    from tfcgan.methods.matchgan.model import MatchGAN
    from tfcgan.methods.refine.model import RefineGAN
    from tfcgan.runs.edit import edit
    from tfcgan.runs.evaluate import evaluate
    from tfcgan.runs.export import export
    from tfcgan.runs.sample import sample
    from tfcgan.runs.server import serve
    from tfcgan.runs.suggest import suggest
    from tfcgan.runs.sweep import sweep
    from tfcgan.runs.train import train
    from tfcgan.serving.client import Client

__all__ = [
    "Client",
    "MatchGAN",
    "RefineGAN",
    "Schema",
    "Settings",
    "TfcganError",
    "edit",
    "evaluate",
    "export",
    "sample",
    "serve",
    "suggest",
    "sweep",
    "train",
]

os.environ["KERAS_BACKEND"] = "tensorflow"
if platform.machine() in ("x86_64", "AMD64"):
    # TensorFlow leaves oneDNN off on processors without AVX-512, where it is faster too.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

# Imported on first use, because TensorFlow takes seconds to load.
_HOMES = {
    "Client": "serving.client",
    "MatchGAN": "methods.matchgan.model",
    "Schema": "labels.schema",
    "edit": "runs.edit",
    "RefineGAN": "methods.refine.model",
    "evaluate": "runs.evaluate",
    "export": "runs.export",
    "sample": "runs.sample",
    "serve": "runs.server",
    "suggest": "runs.suggest",
    "sweep": "runs.sweep",
    "train": "runs.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tfcgan' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tfcgan.{_HOMES[name]}"), name)
