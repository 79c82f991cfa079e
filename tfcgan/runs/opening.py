"""From what a user names to a model: a run, an export or a URL."""

from pathlib import Path

from tfcgan.errors import TfcganError
from tfcgan.files import is_url, read_json
from tfcgan.runs.formats import upgraded
from tfcgan.serving.client import Client
from tfcgan.serving.model import Model


def open_model(place: str | Path, method: str) -> Model:
    model = Client(str(place)) if is_url(place) else _on_disk(Path(place).expanduser())
    if (found := model.describe().method) != method:
        raise TfcganError(f"{place} was trained with --method {found}, and this needs {method}")
    return model


def is_run(path: Path) -> bool:
    if not path.is_dir():
        raise TfcganError(f"{path} is neither a run nor an exported model: no such folder")
    return (path / "config.json").exists()


def _on_disk(path: Path) -> Model:
    # Imported here, so that a URL needs no TensorFlow.
    from tfcgan.runs.endpoints import Endpoints
    from tfcgan.serving.saved import EXTRAS, Saved, newest

    if is_run(path):
        return Endpoints(path)
    version = path if (path / "saved_model.pb").exists() else newest(path)
    if (config := version / EXTRAS / "tfcgan.json").exists():
        upgraded(read_json(config), version)
    return Saved(version)
