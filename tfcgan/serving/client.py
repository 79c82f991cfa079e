"""A client of TF Serving's REST API. It does not import TensorFlow."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import requests

from tfcgan.errors import RequestError, TfcganError
from tfcgan.serving.model import Model

CONNECT_SECONDS, ANSWER_SECONDS = 5, 120
URL = re.compile(r"(?i)(https?://[^?#]+?)(?:/v1/models/([^/:]+)(?::predict)?)?/?")

# From a method, a path and a body to a status and a body.
Transport = Callable[[str, str, bytes], tuple[int, bytes]]


class Served(Model):
    def __init__(self, transport: Transport, name: str) -> None:
        self._transport, self._path = transport, f"/v1/models/{quote(name)}"

    def signatures(self) -> list[str]:
        return list(self._ask("GET", "/metadata", "metadata")["signature_def"]["signature_def"])

    def predict(self, signature: str, **inputs: list[Any]) -> dict[str, np.ndarray]:
        body = json.dumps({"signature_name": signature, "inputs": inputs}, default=_wrapped)
        outputs = self._ask("POST", ":predict", "outputs", body.encode())
        if not isinstance(outputs, dict):  # a lone output loses its name
            outputs = {"image_bytes": outputs}
        return {name: np.array(_unwrapped(rows), object) for name, rows in outputs.items()}

    def _ask(self, method: str, ending: str, key: str, body: bytes = b"") -> Any:
        status, content = self._transport(method, self._path + ending, body)
        try:
            answer = json.loads(content)
            if status == 200:
                return answer[key]
            raise RequestError(str(answer["error"]), status)
        except (ValueError, KeyError, TypeError) as error:
            message = f"{self._path} gave an answer (HTTP {status}) that is not a model server's"
            raise RequestError(message, 502) from error


class Client(Served):
    """A served model, at a URL such as `http://localhost:8501/v1/models/faces`."""

    def __init__(self, url: str) -> None:
        server, name = split_url(url)
        super().__init__(over_http(server), name)


def split_url(url: str, name: str | None = None) -> tuple[str, str]:
    """The server, and the model's name: the URL's own, or else `name`."""
    match = URL.fullmatch(url)
    if not match or not (name := unquote(match[2] or "") or name):
        raise TfcganError("a model's URL looks like http://HOST:PORT/v1/models/NAME")
    return match[1], name


def over_http(server: str) -> Transport:
    session = requests.Session()

    def send(method: str, path: str, body: bytes) -> tuple[int, bytes]:
        try:
            response = session.request(
                method, server + path, data=body, timeout=(CONNECT_SECONDS, ANSWER_SECONDS)
            )
        except requests.RequestException as error:
            shown = server.rpartition("@")[2]  # without a password
            raise RequestError(f"no answer from {shown} ({type(error).__name__})", 503) from error
        return response.status_code, response.content

    return send


def _wrapped(value: bytes | np.generic) -> Any:
    return {"b64": base64.b64encode(value).decode()} if isinstance(value, bytes) else value.item()


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unwrapped(item) for item in value]
    if isinstance(value, dict):
        return base64.b64decode(value["b64"])
    return value.encode() if isinstance(value, str) else value
