"""Finding a face, and laying it where a model's training faces lay. It needs `tfcgan[faces]`."""

import functools
import io
import math
import threading
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from tfcgan.errors import NoFaceError, TfcganError

SEARCH_SIDES = 400, 1_200  # most faces show in the first, which is quick
CLOSE_UP = 64  # the width at which a face is measured
TILTS = range(-50, 51, 10)
SEARCH_TILTS = 0, -25, 25
MIN_VOTES = 12
FEATHER = 0.08  # of the view's shorter side

_detecting = threading.Lock()  # a detector keeps its working image


class Face(NamedTuple):
    x: float
    y: float
    width: float
    tilt: float  # degrees clockwise

    def onto(self, other: Face) -> np.ndarray:
        """The affine map that lays this face on the other."""
        scale = other.width / self.width
        matrix = cv2.getRotationMatrix2D((self.x, self.y), self.tilt - other.tilt, scale)
        return matrix + np.array([[0, 0, other.x - self.x], [0, 0, other.y - self.y]])


class Alignment:
    """Between `box`, a part of a photo, and a view of `size` that has its face at `place`."""

    def __init__(self, photo: Image.Image, face: Face, place: Face, size: tuple[int, int]) -> None:
        corners = np.array([[x, y, 1] for x in (0, size[0]) for y in (0, size[1])])
        reach = (corners @ place.onto(face).T).clip(0, photo.size)
        (left, top), (right, bottom) = np.floor(reach.min(axis=0)), np.ceil(reach.max(axis=0))
        self.box = int(left), int(top), int(right), int(bottom)
        # The box is shrunk first: a warp alone would skip pixels.
        scale = place.width / face.width
        self._small = max(1, round(scale * (right - left))), max(1, round(scale * (bottom - top)))
        inside = Face(scale * (face.x - left), scale * (face.y - top), place.width, face.tilt)
        self._matrix, self._size = inside.onto(place), size

    def view(self, photo: Image.Image) -> Image.Image:
        small = np.asarray(photo.resize(self._small, Image.Resampling.BILINEAR, self.box))
        warped = cv2.warpAffine(small, self._matrix, self._size, borderMode=cv2.BORDER_REPLICATE)
        return Image.fromarray(warped)

    def undo(self, change: np.ndarray) -> np.ndarray:
        """A change to the view as a change to the shrunk box, fading out at the view's edges."""
        across, down = (
            np.minimum(np.arange(n), np.arange(n)[::-1]) / (FEATHER * min(self._size))
            for n in self._size
        )
        faded = np.atleast_3d(change) * np.outer(down.clip(0, 1), across.clip(0, 1))[..., None]
        back = cv2.invertAffineTransform(self._matrix)
        return cv2.warpAffine(faded.round().astype(np.uint8), back, self._small)


def align(photo: Image.Image, average: bytes) -> Alignment | None:
    """None if the average is no face, or if the photo has its size and so is framed already."""
    size = Image.open(io.BytesIO(average)).size
    if photo.size == size or not (place := _face_of(average)):
        return None
    if not (face := find_face(photo)):
        raise NoFaceError
    return Alignment(photo, face, place, size)


def find_face(photo: Image.Image) -> Face | None:
    """The largest face that a closer look confirms."""
    grey = photo.convert("L")
    for side in SEARCH_SIDES:
        scale = side / max(grey.size)
        size = max(1, round(scale * grey.width)), max(1, round(scale * grey.height))
        small = grey.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
        for tilt in SEARCH_TILTS:
            found = _detect(small, tilt, 1.2, 2, 24, side)
            for x, y, width, *_ in sorted(found, key=lambda row: -row[2]):
                if face := _measure(grey, Face(x / scale, y / scale, width / scale, 0)):
                    return face
        if side >= max(grey.size):
            break
    return None


@functools.lru_cache(8)
def _face_of(average: bytes) -> Face | None:
    return find_face(Image.open(io.BytesIO(average)))


def _measure(grey: Image.Image, rough: Face) -> Face | None:
    """The mean of the detections at many tilts. They are most at the face's own."""
    side = 2 * CLOSE_UP
    middle = Face(side / 2, side / 2, CLOSE_UP, 0)
    close = Alignment(grey, rough, middle, (side, side)).view(grey)
    close = ImageOps.autocontrast(close)
    sizes = round(0.7 * CLOSE_UP), round(1.4 * CLOSE_UP)
    found = np.concatenate([_detect(close, tilt, 1.08, 1, *sizes) for tilt in TILTS])
    if found[:, 4].max(initial=0) < MIN_VOTES:
        return None
    x, y, width, tilt = np.average(found[:, :4], axis=0, weights=found[:, 4] ** 2)
    x, y = middle.onto(rough) @ (x, y, 1)
    return Face(x, y, width * rough.width / CLOSE_UP, tilt)


def _detect(
    grey: Image.Image, tilt: float, step: float, votes: int, least: int, most: int
) -> np.ndarray:
    """Rows of x, y, width, tilt and votes."""
    # The margin lets in a face that touches the edge.
    size = [math.ceil(side + 0.1 * min(grey.size)) for side in grey.size]
    before = Face(grey.width / 2, grey.height / 2, 1, tilt)
    after = Face(size[0] / 2, size[1] / 2, 1, 0)
    turned = cv2.warpAffine(
        np.asarray(grey), before.onto(after), size, borderMode=cv2.BORDER_REPLICATE
    )
    with _detecting:
        boxes, counts = _detector().detectMultiScale2(
            turned, step, votes, minSize=(least, least), maxSize=(most, most)
        )
    rows = [
        (*after.onto(before) @ (left + width / 2, top + width / 2, 1), width, tilt, count)
        for (left, top, width, _), count in zip(boxes, counts, strict=True)
    ]
    return np.reshape(rows, (-1, 5))


@functools.cache
def _detector() -> cv2.CascadeClassifier:
    weights = Path(cv2.__file__).with_name("data") / "haarcascade_frontalface_alt2.xml"
    if not weights.exists():
        raise TfcganError("this OpenCV has no face detector; install tfcgan[faces], or use --whole")
    return cv2.CascadeClassifier(str(weights))
