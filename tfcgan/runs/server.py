"""The `serve` verb."""

import logging
import os
import re
import shutil
import signal
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import uvicorn

from tfcgan.errors import TfcganError
from tfcgan.runs.opening import is_run
from tfcgan.serving.app import create_app
from tfcgan.serving.client import Transport, over_http, split_url
from tfcgan.settings import check_range

log = logging.getLogger(__name__)


def serve(
    model: str | Path | None = None,
    name: str | None = None,
    port: int = 8501,
    host: str = "127.0.0.1",
    upstream: str | None = None,
) -> None:
    """Serve a folder of exported versions, or a run, until interrupted. Port 0 takes a free one.

    With `upstream` in place of `model`, requests go on to the model server at that URL.
    """
    check_range("port", port, 0, 2**16 - 1)
    if (model is None) == (upstream is None):
        raise TfcganError("give either a MODEL_DIR or --upstream")
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            # The default would end this process at once, and leave the model server running.
            before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
            stack.callback(signal.signal, signal.SIGTERM, before)
        listener = stack.enter_context(_listen(host, port))
        if upstream is not None:
            server, name = split_url(upstream, name)
            transport = over_http(server)
            log.info("In front of the model server at %s.", server.rpartition("@")[2])
        else:
            folder = Path(model or "").expanduser().resolve()
            name = _checked(name) if name is not None else re.sub(r"[^\w.-]", "_", folder.name)
            transport = _start(folder, name, stack)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Page: %s/\nREST: %s/v1/models/%s", address, address, name)
        config = uvicorn.Config(create_app(transport, name), log_level="warning", lifespan="off")
        uvicorn.Server(config).run([listener])


def _start(folder: Path, name: str, stack: ExitStack) -> Transport:
    # Imported here, so that --upstream needs no TensorFlow.
    from tfcgan.runs.export import export
    from tfcgan.serving import builtin, official, rest, saved

    if is_run(folder):
        folder = export(folder, stack.enter_context(tempfile.TemporaryDirectory())).parent
    saved.newest(folder)
    backend: rest.Backend
    if program := shutil.which("tensorflow_model_server"):
        log.info("Running %s.", program)
        backend = official.OfficialServer(program, folder, name)
    else:
        log.info("Running the built-in server: tensorflow_model_server is not installed.")
        backend = builtin.BuiltinServer(folder, name)
    return rest.RestApi(stack.enter_context(closing(backend)))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise TfcganError(f"cannot listen on {host} port {port}: {cause}") from error
    # Connections inherit this. Without it, a small answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise TfcganError(f"--name takes letters, digits, '_', '.' and '-', not {name!r}")
    return name
