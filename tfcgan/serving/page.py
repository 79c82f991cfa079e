"""What the web page asks of the server. Photos arrive as the body, and are not kept."""

import base64

from PIL import Image
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tfcgan import pictures
from tfcgan.errors import RequestError
from tfcgan.serving.model import MAX_ROWS, Model
from tfcgan.serving.photo import Photo
from tfcgan.settings import MAX_SEED

PREVIEW_SIDE = 1_200


class Page:
    def __init__(self, model: Model, name: str) -> None:
        self._model, self._name = model, name

    def model(self, request: Request, body: bytes) -> Response:
        about = self._model.describe()
        facts = {"method": about.method, "names": about.names, "groups": about.groups}
        return JSONResponse({"name": self._name, **facts})

    def samples(self, request: Request, body: bytes) -> Response:
        seed, count = _number(request, "seed", MAX_SEED), _number(request, "count", MAX_ROWS)
        label = request.query_params.get("label", "")
        images = self._model.generate(label, range(seed, seed + count))
        return JSONResponse({"images": [_data_url(image) for image in images]})

    def look(self, request: Request, body: bytes) -> Response:
        photo = self._photo(request, body)
        before = _data_url(photo.image)
        return JSONResponse({"image": before, "probabilities": self._model.classify(photo)})

    def edit(self, request: Request, body: bytes) -> Response:
        edited = self._model.edit(self._photo(request, body), request.query_params.get("edits", ""))
        return Response(pictures.png(edited), media_type="image/png")

    def _photo(self, request: Request, body: bytes) -> Photo:
        side = None if "full" in request.query_params else PREVIEW_SIDE
        return self._model.open(body, "whole" in request.query_params, side)


def _number(request: Request, name: str, most: int) -> int:
    text = request.query_params.get(name, "")
    if not (text.isdecimal() and len(text) <= len(str(most)) and int(text) <= most):
        raise RequestError(f"{name} must be a whole number from 0 to {most}")
    return int(text)


def _data_url(image: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(pictures.png(image)).decode()
