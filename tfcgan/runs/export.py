"""The `export` verb."""

import logging
import tempfile
from pathlib import Path

import keras
import tensorflow as tf

from tfcgan.files import write_json
from tfcgan.methods import job_type
from tfcgan.runs.endpoints import CONFIG_IN_EXPORT, versions
from tfcgan.runs.folder import RunFolder

log = logging.getLogger(__name__)


def export(run: str | Path, out: str | Path) -> Path:
    """Write a finished run as the next version under `out`. Returns that version's folder."""
    config, networks = RunFolder(run).open_finished()
    signatures = job_type(config["settings"]["method"]).signatures(networks, config)
    # A plain tf.saved_model.save of Keras models writes a model that TF Serving cannot run.
    archive = keras.export.ExportArchive()
    for network in networks.values():
        archive.track(network)
    for name, (function, inputs) in signatures.items():
        archive.add_endpoint(name, tf.function(function, autograph=False), inputs)

    out = Path(out).expanduser()
    out.mkdir(parents=True, exist_ok=True)
    # A server loads a numbered folder as soon as it appears, so it must appear whole.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as parent:
        draft = Path(parent) / "model"
        archive.write_out(str(draft), verbose=False)
        write_json(draft / CONFIG_IN_EXPORT, config)
        version = draft.rename(out / str(max(versions(out), default=0) + 1))
    log.info("Exported %s with %s.", version, " and ".join(signatures))
    return version
