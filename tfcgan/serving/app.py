"""The web application: the REST API under `/v1`, and the page, behind one set of limits."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tfcgan.errors import RequestError, TfcganError
from tfcgan.serving.client import Served, Transport
from tfcgan.serving.page import Page

MAX_BODY = 64 * 2**20
MAX_WAITING, MAX_WAITING_BYTES = 256, 512 * 2**20
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]

Handler = Callable[[Request, bytes], Response]


def create_app(transport: Transport, name: str) -> Starlette:
    def rest(request: Request, body: bytes) -> Response:
        path = request.scope["raw_path"].decode("latin-1")
        # An upstream server would resolve these, and so offer more than its API.
        if ".." in request.scope["path"].split("/"):
            raise RequestError(f"Malformed request: {request.method} {path}")
        status, content = transport(request.method, path, body)
        return Response(content, status, media_type="application/json")

    page, queue = Page(Served(transport, name), name), Queue()
    return Starlette(
        routes=[
            Route("/v1/{path:path}", queue.serving(rest), methods=METHODS),
            Route("/page/model", queue.serving(page.model)),
            Route("/page/samples", queue.serving(page.samples)),
            Route("/page/look", queue.serving(page.look), methods=["POST"]),
            Route("/page/edit", queue.serving(page.edit), methods=["POST"]),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]
    )


class Queue:
    """Requests wait here for one of a few threads. Past the limits they are refused at once."""

    def __init__(self) -> None:
        self._threads = anyio.CapacityLimiter(min(max(os.cpu_count() or 1, 2) + 1, 16))
        self._bodies: dict[int, bytearray] = {}
        self._bytes = 0

    def serving(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            body = self._bodies[id(request)] = bytearray()
            try:
                self._check(int(request.headers.get("content-length", 0)))
                async for chunk in request.stream():
                    body += chunk
                    self._bytes += len(chunk)
                    self._check(len(body))
                return await anyio.to_thread.run_sync(
                    lambda: handler(request, bytes(body)), limiter=self._threads
                )
            except (TfcganError, ClientDisconnect) as error:
                status = error.status if isinstance(error, RequestError) else 400
                return JSONResponse({"error": str(error)}, status)
            finally:
                self._bytes -= len(self._bodies.pop(id(request)))

        return endpoint

    def _check(self, size: int) -> None:
        if size > MAX_BODY:
            raise RequestError(f"the request's body is over {MAX_BODY // 2**20} MiB", 413)
        if len(self._bodies) > MAX_WAITING or self._bytes > MAX_WAITING_BYTES:
            raise RequestError("too many requests are waiting; try again", 429)
