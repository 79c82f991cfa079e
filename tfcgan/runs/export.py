"""The `export` verb."""

import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcgan import pictures
from tfcgan.files import DRAFT, write_json
from tfcgan.runs.endpoints import Endpoints
from tfcgan.serving.saved import EXTRAS, versions, write_warmup

log = logging.getLogger(__name__)


def export(run: str | Path, out: str | Path) -> Path:
    """Write a finished run as the next version under `out`. Returns that version's folder."""
    endpoints = Endpoints(run)
    # A plain tf.saved_model.save of Keras models writes a model that TF Serving cannot run.
    archive = keras.export.ExportArchive()
    for network in endpoints.networks.values():
        archive.track(network)
    for name, (function, inputs) in endpoints.functions.items():
        archive.add_endpoint(name, tf.function(function, autograph=False), inputs)

    out = Path(out).expanduser()
    out.mkdir(parents=True, exist_ok=True)
    # A server loads a numbered folder as soon as it appears, so it must appear whole.
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=out) as parent:
        draft = Path(parent) / "model"
        archive.write_out(str(draft), verbose=False)
        write_json(draft / EXTRAS / "tfcgan.json", endpoints.config)
        shutil.copy(endpoints.folder.path / "generator.keras", draft / EXTRAS)
        write_warmup(draft, _examples(endpoints))
        version = draft.rename(out / str(max(versions(out), default=0) + 1))
    log.info("Exported %s with %s.", version, ", ".join(endpoints.functions))
    return version


def _examples(endpoints: Endpoints) -> dict[str, dict[str, tf.Tensor]]:
    """A valid request for each signature."""
    data = endpoints.config["data"]
    values: dict[str, Any] = {
        "image_bytes": pictures.png(np.zeros(data["image_shape"], np.uint8)),
        "edits": f"{data['names'][0]}=0.5",
        "label": data["names"][0],
        "seed": 0,
        "request": "",
    }
    return {
        name: {each.name: tf.constant([values[each.name]], each.dtype) for each in inputs}
        for name, (_, inputs) in endpoints.functions.items()
    }
