import io

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps
from skimage import data
from support import decode, encode

from tfcgan import TfcganError
from tfcgan.data.framing import frame
from tfcgan.serving.model import Description, Model
from tfcgan.serving.photo import Photo

PORTRAIT = Image.fromarray(data.astronaut())
ALIGNED = PORTRAIT.crop((125, 0, 325, 240))


class Reddener(Model):
    """Adds red to all that it is sent, and remembers it."""

    def __init__(self, average=b""):
        self.average = average

    def signatures(self):
        return ["edit"]

    def describe(self):
        return Description("matchgan", ["Red"], average=self.average)

    def predict(self, signature, image_bytes, edits):
        self.sent = decode(image_bytes[0])
        change = np.array([20, -10, 0]) * bool(edits[0])
        return {"image_bytes": [encode((self.sent + change).clip(0, 255).astype(np.uint8))]}


def saved(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("L", "JPEG"), ("P", "GIF"), ("RGBA", "WEBP"), ("CMYK", "JPEG"), ("LA", "PNG")],
)
@pytest.mark.parametrize("size", [(900, 300), (30, 700)])
def test_any_mode_and_shape_keeps_its_size_and_detail(mode, kind, size):
    pixels = np.random.default_rng(0).integers(100, 150, (*size[::-1], 4), np.uint8)
    image = Image.fromarray(pixels)
    file = saved((image if "A" in mode else image.convert("RGB")).convert(mode), kind)
    before = np.asarray(Image.open(io.BytesIO(file)).convert("RGBA"), int)
    after = np.asarray((model := Reddener()).edit(file, "Red=1").convert("RGBA"))
    np.testing.assert_array_equal(after - before, np.broadcast_to([20, -10, 0, 0], after.shape))
    assert min(model.sent.shape[:2]) <= 256


def test_the_colour_profile_stays_and_the_rotation_is_applied():
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112] = 6
    edited = Reddener().edit(saved(ALIGNED, "JPEG", exif=exif, icc_profile=profile), "")
    assert edited.size == ALIGNED.size[::-1]
    assert edited.info == {"icc_profile": profile}


@pytest.mark.parametrize(("zoom", "tilt"), [(0.6, 0), (1.5, 20)])
def test_a_face_is_found_aligned_and_blended_back(zoom, tilt):
    scene = Image.new("RGB", (1_600, 1_200), (90, 110, 90))
    scene.paste(ImageOps.scale(PORTRAIT.rotate(tilt, center=(225, 120)), zoom), (900, 300))
    model = Reddener(saved(ALIGNED))
    added = (
        np.asarray(model.edit(saved(scene, "BMP"), "Red=1"), int)[..., 0]
        - np.asarray(scene)[..., 0]
    )
    middle = np.s_[60:180, 50:150, 1]
    likeness = np.corrcoef(model.sent[middle].ravel(), np.asarray(ALIGNED)[middle].ravel())[0, 1]
    assert likeness > 0.7
    assert added[300 + int(120 * zoom), 900 + int(225 * zoom)] > 10
    assert not added[:, :800].any()
    assert np.abs(np.diff(added[:, 900 + int(225 * zoom)][: 300 + int(30 * zoom)])).max() <= 4


def test_no_face_is_said_unless_the_photo_is_framed_already():
    model, coffee = Reddener(saved(ALIGNED)), Image.fromarray(data.coffee())
    with pytest.raises(TfcganError, match="no face found"):
        model.edit(saved(coffee), "Red=1")
    assert model.edit(saved(coffee), "Red=1", whole=True).size == coffee.size
    assert model.edit(saved(coffee.resize(ALIGNED.size)), "Red=1").size == ALIGNED.size


def test_a_model_of_other_things_looks_for_no_face():
    model = Reddener(saved(Image.fromarray(data.coffee()).resize((64, 64))))
    model.edit(saved(PORTRAIT), "Red=1")
    assert model.sent.shape == (256, 256, 3)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_a_model_is_shown_transparency_as_in_training(mode):
    pixels = np.random.default_rng(0).integers(256, size=(16, 16, len(mode)), dtype=np.uint8)
    view = np.atleast_3d(Photo(Image.fromarray(pixels)).view).astype(int)
    np.testing.assert_allclose(view, frame(pixels, view.shape), atol=1)
