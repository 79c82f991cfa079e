"""The run folder: what is in it, and who may write to it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import keras

from tfcgan.errors import TfcganError
from tfcgan.files import read_json, replacing, write_json
from tfcgan.methods.job import Networks
from tfcgan.runs.formats import FORMAT, upgraded


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config_file = self.path / "config.json"
        self.results_file = self.path / "results.json"  # written last: it marks a finished run

    def config(self) -> dict[str, Any] | None:
        """None where a run can begin. A folder that holds other things is refused."""
        if not self.config_file.exists():
            if self.path.exists() and any(p.name[0] != "." for p in self.path.iterdir()):
                raise TfcganError(f"{self.path} is not a tfcgan run, and it is not empty")
            return None
        config = read_json(self.config_file)
        if not isinstance(config, dict) or not isinstance(config.get("tfcgan_format"), int):
            raise TfcganError(f"{self.path} is not a tfcgan run, and it is not empty")
        return upgraded(config, self.path)

    def results(self) -> dict[str, Any] | None:
        return read_json(self.results_file) if self.results_file.exists() else None

    @contextmanager
    def claim(self, config: Mapping[str, Any]) -> Iterator[None]:
        """Create the run if it is new, and keep other processes out of it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise TfcganError(f"another process is training in {self.path}") from error
        with lock:
            stored = self.config()
            if stored is None:
                write_json(self.config_file, {"tfcgan_format": FORMAT, **config})
            elif stored["recipe"] != config["recipe"] or stored["settings"] != config["settings"]:
                raise TfcganError(f"another process has begun a different run in {self.path}")
            yield

    def write(self, name: str, content: bytes) -> None:
        with replacing(self.path / name) as draft:
            draft.write_bytes(content)

    def write_networks(self, networks: Networks) -> None:
        for name, network in networks.items():
            with replacing(self.path / f"{name}.keras") as draft:
                network.save(draft)

    def open_finished(self) -> tuple[dict[str, Any], Networks]:
        """The configuration and networks of a run that has ended."""
        config = self.config() if self.config_file.exists() else None
        if config is None:
            raise TfcganError(f"{self.path} is not a tfcgan run: it has no config.json")
        if config["settings"].get("labels_only"):
            raise TfcganError(f"{self.path} was made with --labels-only, so it has no model")
        if not self.results_file.exists():
            raise TfcganError(f"{self.path} is not finished; run its train command again")
        return config, {name: self._load(name) for name in ("generator", "classifier")}

    def _load(self, name: str) -> keras.Model:
        path = self.path / f"{name}.keras"
        try:
            return keras.saving.load_model(path, compile=False, safe_mode=True)
        except (ValueError, KeyError, TypeError) as error:
            raise TfcganError(
                f"{path} is missing or damaged; delete results.json and run the train command "
                "again to rebuild it"
            ) from error
