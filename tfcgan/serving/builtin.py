"""The model server for machines without TF Serving. Like it, this serves the highest version."""

import gc
import logging
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusResponse, ModelVersionStatus
from tensorflow_serving.apis.model_pb2 import ModelSpec

from tfcgan.errors import RequestError, TfcganError
from tfcgan.serving.rest import known
from tfcgan.serving.saved import Saved, newest

POLL_SECONDS = 1

log = logging.getLogger(__name__)


class BuiltinServer:
    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._states: dict[int, ModelVersionStatus] = {}
        path = newest(folder)
        self._current = int(path.name), Saved(path)
        self._report(self._current[0], "AVAILABLE")
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def status(self, spec: ModelSpec) -> GetModelStatusResponse:
        if spec.name != self._name:
            raise RequestError(f"Could not find any versions of model {spec.name}", 404)
        states = sorted(self._states.copy().values(), key=lambda state: -state.version)
        if spec.HasField("version"):
            states = [state for state in states if state.version == spec.version.value]
        if not states:
            message = f"Could not find version {spec.version.value} of model {spec.name}"
            raise RequestError(message, 404)
        return GetModelStatusResponse(model_version_status=states)

    def signatures(self, spec: ModelSpec) -> tuple[int, Mapping[str, Any]]:
        version, model = self._find(spec)
        return version, model.definitions

    def predict(self, spec: ModelSpec, inputs: Mapping[str, list[Any]]) -> dict[str, np.ndarray]:
        model = self._find(spec)[1]
        return model.predict(known(spec.signature_name, model.definitions), **inputs)

    def close(self) -> None:
        self._closed.set()

    def _find(self, spec: ModelSpec) -> tuple[int, Saved]:
        """A request keeps the version that it found, however soon another replaces it."""
        version, model = self._current
        if spec.version_label:
            raise RequestError(f"Unrecognized servable version label: {spec.version_label}")
        pinned = spec.HasField("version")
        if spec.name != self._name or (pinned and spec.version.value != version):
            wanted = f"Specific({spec.name}, {spec.version.value})" if pinned else None
            wanted = wanted or f"Latest({spec.name})"
            raise RequestError(f"Servable not found for request: {wanted}", 404)
        return version, model

    def _watch(self) -> None:
        tried = None
        while not self._closed.wait(POLL_SECONDS):
            try:
                path = newest(self._folder)
                # A version that failed is tried again once it changes: it may be half copied.
                files = {file: file.stat().st_ctime_ns for file in path.rglob("*")}
            except OSError, TfcganError:
                continue
            if int(path.name) != self._current[0] and files != tried:
                tried = files
                self._switch(path)

    def _switch(self, path: Path) -> None:
        old, version = self._current[0], int(path.name)
        self._report(version, "LOADING")
        try:
            self._current = version, Saved(path)
        except Exception as error:  # whatever is wrong with it, the old version serves on
            self._report(version, "END", "the version cannot be loaded; see the server's log")
            log.warning("Version %d stays: %s", old, error)
            return
        self._report(version, "AVAILABLE")
        self._report(old, "END")
        log.info("Serving version %d.", version)
        gc.collect()  # graphs hold cycles, and a server makes too little garbage to prompt this

    def _report(self, version: int, state: str, failure: str = "") -> None:
        status = {"error_code": "UNKNOWN" if failure else "OK", "error_message": failure}
        self._states[version] = ModelVersionStatus(version=version, state=state, status=status)
