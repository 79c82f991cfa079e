"""From a file's bytes to upright pixels, in the graph. Sizes are checked before any decoding."""

from collections.abc import Callable

import tensorflow as tf

from tfcgan.methods.checks import require

MAX_PIXELS, MAX_REQUEST_PIXELS, MAX_SIDE = 50_000_000, 200_000_000, 30_000
JPEG, PNG, BMP = b"\xff\xd8\xff", b"\x89PNG", b"BM"
EXIF_REACH, EXIF_ENTRIES, ORIENTATION = 2**16, 64, 0x0112


def checked(files: tf.Tensor) -> tf.Tensor:
    """The files, once their headers show that they are images within the limits."""
    sizes = tf.map_fn(_size, files, fn_output_signature=tf.TensorSpec([2], tf.int64))
    pixels = tf.reduce_prod(tf.minimum(sizes, MAX_SIDE), axis=1)
    with (
        require(sizes > 0, "image_bytes is not a JPEG, PNG, BMP or still WebP image"),
        require(sizes <= MAX_SIDE, f"an image is more than {MAX_SIDE:,} pixels on a side"),
        require(pixels <= MAX_PIXELS, f"an image has more than {MAX_PIXELS // 10**6} megapixels"),
        require(
            tf.reduce_sum(pixels) <= MAX_REQUEST_PIXELS,
            f"the request's images have more than {MAX_REQUEST_PIXELS // 10**6} megapixels",
        ),
    ):
        return tf.identity(files)


def decode(file: tf.Tensor) -> tf.Tensor:
    """One checked file as uint8, with the channels that it has."""
    image = tf.cond(
        _holds(file, 0, JPEG),
        # The default is a rougher transform than the one that viewers and training use.
        lambda: _upright(tf.io.decode_jpeg(file, dct_method="INTEGER_ACCURATE"), file),
        lambda: tf.io.decode_image(file, expand_animations=False),
    )
    return tf.ensure_shape(image, [None] * 3)


def _size(file: tf.Tensor) -> tf.Tensor:
    """The two sides that the header states, or zeros."""
    return tf.cond(
        _holds(file, 0, JPEG),
        lambda: tf.io.extract_jpeg_shape(file, tf.int64)[:2],
        lambda: _size_at_fixed_place(file),
    )


def _size_at_fixed_place(file: tf.Tensor) -> tf.Tensor:
    head = _octets(file, 32)

    def pair(start: int, length: int, big_end: bool = False) -> tf.Tensor:
        return _number(tf.reshape(head[start : start + 2 * length], [2, length]), big_end)

    def webp(chunk: bytes) -> tf.Tensor:
        return _holds(file, 0, b"RIFF") & _holds(file, 8, b"WEBP" + chunk)

    still = head[20] // 2 % 2 == 0  # the header does not say how many frames an animation has
    formats = [
        (_holds(file, 0, PNG) & _holds(file, 12, b"IHDR"), pair(16, 4, big_end=True)),
        (_holds(file, 0, BMP), tf.minimum(pair(18, 4), 2**32 - pair(18, 4))),  # these are signed
        (webp(b"VP8 "), pair(26, 2) % 2**14),
        (webp(b"VP8L"), _number(head[21:25], False) // [1, 2**14] % 2**14 + 1),
        (webp(b"VP8X") & still, pair(24, 3) + 1),
    ]
    return tf.add_n([tf.cast(found, tf.int64) * size for found, size in formats])


def _upright(image: tf.Tensor, jpeg: tf.Tensor) -> tf.Tensor:
    """Turned as the EXIF orientation says: cameras store the pixels as the sensor lay."""
    start = tf.strings.substr([jpeg], 0, EXIF_REACH)
    parts = tf.raw_ops.StringSplitV2(input=start, sep=b"Exif\0\0", maxsplit=1).values

    def turned() -> tf.Tensor:
        code = _orientation(parts[1])[None]

        def among(*codes: int) -> tf.Tensor:
            return tf.reduce_any(code == tf.constant(codes, tf.int64))

        swapped = _when(among(5, 6, 7, 8), lambda: tf.transpose(image, [1, 0, 2]), image)
        return tf.reverse(swapped, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])

    return _when(tf.size(parts) > 1, turned, image)


def _orientation(tiff: tf.Tensor) -> tf.Tensor:
    """From the first directory: a count, then entries of 12 bytes. It is 0 where there is none."""
    octets, big_end = _octets(tiff, EXIF_REACH), _holds(tiff, 0, b"MM")

    def number(places: tf.Tensor, length: int) -> tf.Tensor:
        places = tf.cast(places, tf.int64)[..., None] + tf.range(length, dtype=tf.int64)
        return _number(tf.gather(octets, tf.minimum(places, EXIF_REACH - 1)), big_end)

    directory = number(4, 4)
    entries = directory + 2 + 12 * tf.range(tf.minimum(number(directory, 2), EXIF_ENTRIES))
    return tf.reduce_sum(number(entries[number(entries, 2) == ORIENTATION][:1] + 8, 2))


def _holds(file: tf.Tensor, start: int, mark: bytes) -> tf.Tensor:
    return tf.strings.substr(file, tf.minimum(start, tf.strings.length(file)), len(mark)) == mark


def _octets(file: tf.Tensor, count: int) -> tf.Tensor:
    return tf.cast(tf.io.decode_raw(file, tf.uint8, fixed_length=count), tf.int64)


def _number(octets: tf.Tensor, big_end: tf.Tensor | bool) -> tf.Tensor:
    weights = tf.constant([256**place for place in range(octets.shape[-1])], tf.int64)
    return tf.reduce_sum(octets * tf.where(big_end, weights[::-1], weights), axis=-1)


def _when(needed: tf.Tensor, change: Callable[[], tf.Tensor], image: tf.Tensor) -> tf.Tensor:
    return tf.cond(needed, change, lambda: image)
