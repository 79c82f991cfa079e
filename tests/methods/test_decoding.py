import io
import struct

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support import decode as pillow_decode
from support import encode

from tfcgan.methods import decoding

PIXELS = np.random.default_rng(0).integers(256, size=(12, 20, 3), dtype=np.uint8)
FILES = {
    "jpeg": encode(PIXELS, "JPEG"),
    "progressive": encode(PIXELS, "JPEG", progressive=True),
    "png": encode(PIXELS),
    "bmp": encode(PIXELS, "BMP"),
    "lossy webp": encode(PIXELS, "WEBP"),
    "lossless webp": encode(PIXELS, "WEBP", lossless=True),
    "webp with alpha": encode(np.dstack([PIXELS, PIXELS[..., 0] | 1]), "WEBP"),
}


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def read(files):
    return decoding.decode(decoding.checked(files)[0])


def saved(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", FILES)
def test_each_format_gives_its_size_and_pillows_pixels(kind):
    assert sorted(decoding._size(tf.constant(FILES[kind])).numpy()) == [12, 20]
    np.testing.assert_allclose(
        read([FILES[kind]]).numpy() * 1.0, pillow_decode(FILES[kind]), atol=2
    )


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("P", "PNG"), ("L", "JPEG")])
def test_other_colour_modes_look_as_they_should(mode, kind):
    image = Image.new("RGB", (8, 8), (204, 51, 0)).convert(mode)
    found = read([saved(image, kind)]).numpy()[0, 0] + np.zeros(3)
    np.testing.assert_allclose(found, image.convert("RGB").getpixel((0, 0)), atol=3)


def test_sixteen_bits_are_scaled():
    deep = encode(PIXELS[..., 0].astype(np.uint16) * 257)
    np.testing.assert_array_equal(read([deep]), PIXELS[..., :1])


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("orientation", range(10))
def test_a_jpeg_comes_out_upright(orientation, byte_order):
    exif = Image.Exif()
    exif.endian = byte_order
    exif.update({0x010F: "camera", 0x0112: orientation})
    file = encode(PIXELS, "JPEG", exif=exif)
    wanted = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    np.testing.assert_allclose(read([file]).numpy() * 1.0, wanted, atol=2)


def claiming(width, height):
    """Headers alone: if anything were decoded, the error would be another."""
    jpeg, bmp = bytearray(FILES["jpeg"]), bytearray(FILES["bmp"])
    struct.pack_into(">2H", jpeg, jpeg.index(b"\xff\xc0") + 5, height, width)
    struct.pack_into("<2i", bmp, 18, width, -height)
    return [bytes(jpeg), bytes(bmp), FILES["png"][:16] + struct.pack(">2I", width, height)]


def test_too_many_pixels_are_refused_from_the_header():
    for file in claiming(9_000, 9_000):
        with pytest.raises(tf.errors.InvalidArgumentError, match="more than 50 megapixels"):
            read([file])
    with pytest.raises(tf.errors.InvalidArgumentError, match="more than 200 megapixels"):
        read(claiming(7_000, 7_000) * 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="on a side"):
        read(claiming(40_000, 1))


def test_animations_and_junk_are_refused():
    frames = {"save_all": True, "append_images": [Image.fromarray(PIXELS[::-1])]}
    for file in b"", b"junk", encode(PIXELS, "GIF"), encode(PIXELS, "WEBP", **frames):
        with pytest.raises(tf.errors.InvalidArgumentError, match="not a JPEG, PNG"):
            read([file])


@given(st.sampled_from(list(FILES.values())), st.integers(1, 60), st.binary(max_size=4))
def test_a_damaged_file_is_never_the_servers_fault(file, place, damage):
    try:
        image = read([file[:place] + damage + file[place + 4 :]])
    except tf.errors.InvalidArgumentError:
        return
    assert image.shape[-1] in (1, 2, 3, 4)
