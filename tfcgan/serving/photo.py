"""Editing a photo of any size through the small view of it that a model is sent."""

import importlib.util
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageOps, UnidentifiedImageError

from tfcgan.data.photos import BACKDROP, FORMATS, UNREADABLE, open_photo
from tfcgan.errors import NoFaceError, TfcganError

VIEW_SIDE = 256  # the shorter side: twice the largest model's
BILINEAR = Image.Resampling.BILINEAR


class Photo:
    """`average` is the model's mean training photo. If it is a face, the view is of a face too."""

    def __init__(self, image: Image.Image, average: bytes = b"") -> None:
        self.image, self._alignment = image, None
        self._colour = seen = image
        if image.mode not in ("L", "RGB"):
            self._colour = image.convert(image.mode[:-1])
            seen = Image.composite(self._colour, self._colour.point(lambda _: BACKDROP), image)
        if average and importlib.util.find_spec("cv2"):
            from tfcgan.serving.faces import align

            self._alignment = align(seen, average)
        if self._alignment:
            self.view = self._alignment.view(seen)
        elif min(image.size) > VIEW_SIDE:
            self.view = ImageOps.cover(seen, (VIEW_SIDE, VIEW_SIDE), BILINEAR)
        else:
            self.view = seen

    @classmethod
    def open(cls, file: str | Path | bytes, average: bytes, side: int | None = None) -> Photo:
        name = "the photo" if isinstance(file, bytes) else file
        try:
            image = open_photo(io.BytesIO(file) if isinstance(file, bytes) else Path(file))
        except UnidentifiedImageError as error:
            raise TfcganError(f"cannot read {name}: it is none of {', '.join(FORMATS)}") from error
        except UNREADABLE as error:
            raise TfcganError(f"cannot read {name}: {error}") from error
        if side:
            image.thumbnail((side, side), BILINEAR)
        try:
            return cls(image, average)
        except NoFaceError as error:
            raise NoFaceError(f"no face found in {name}") from error

    def with_view(self, edited: Image.Image) -> Image.Image:
        """The photo, changed as its view was. Only the difference is enlarged, so detail stays."""
        view, result = self.view.convert(edited.mode), self._colour.convert(edited.mode)
        box = self._alignment.box if self._alignment else (0, 0, *result.size)
        region = result.crop(box)
        # Images hold no negative numbers, so what is gained and what is lost go separately.
        for change, apply in (
            (ImageChops.subtract(edited, view), ImageChops.add),
            (ImageChops.subtract(view, edited), ImageChops.subtract),
        ):
            if self._alignment:
                change = Image.fromarray(self._alignment.undo(np.asarray(change)))
            region = apply(region, change.resize(region.size, BILINEAR))
        result.paste(region, box)
        if self._colour is not self.image:
            result.putalpha(self.image.getchannel("A"))
        # A colour profile holds only for the channels that it was made for.
        profile = result.info.get("icc_profile") or b""
        fits = profile[16:20] == (b"RGB " if edited.mode == "RGB" else b"GRAY")
        result.info = {"icc_profile": profile} if fits else {}
        return result
