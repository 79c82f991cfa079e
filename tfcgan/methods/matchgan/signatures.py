"""`edit` and `classify`."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfcgan.data.framing import Crop, frame
from tfcgan.labels.schema import Schema
from tfcgan.methods.checks import same_rows
from tfcgan.methods.decoding import checked, decode
from tfcgan.methods.job import Networks, Signature
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.editor import Editor, paste
from tfcgan.methods.matchgan.edits import parse
from tfcgan.methods.signatures import classify_signature, each_photo, strings
from tfcgan.nn.pixels import to_signed
from tfcgan.nn.single import for_one_image

PNG_EFFORT = 1  # more would take several times as long, to save a tenth of the bytes
SMALL_PIXELS = 256**2  # up to here, compressing takes longer than sending the bytes that it saves


def signatures(networks: Networks, config: Mapping[str, Any]) -> dict[str, Signature]:
    data, recipe = config["data"], Recipe(**config["recipe"])
    schema, shape, crop = Schema.of(data), data["image_shape"], Crop(*data["crop"])
    pair = networks["generator"], networks["classifier"]
    editor, single = (
        Editor(*pair, schema, recipe),
        Editor(for_one_image(pair[0]), for_one_image(pair[1]), schema, recipe),
    )

    def edit_row(row: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        photo, asked = decode(row[0]), parse(row[1], schema)
        framed = tf.ensure_shape(frame(photo, shape, crop), shape)
        difference = single.difference(to_signed(framed)[None], asked[None])[0]
        edited = paste(photo, difference, crop)
        return tf.cond(
            tf.reduce_prod(tf.shape(photo)[:2]) <= SMALL_PIXELS,
            lambda: tf.io.encode_png(edited, 0),
            lambda: tf.io.encode_png(edited, PNG_EFFORT),
        )

    def edit(image_bytes: tf.Tensor, edits: tf.Tensor) -> dict[str, tf.Tensor]:
        with same_rows(image_bytes, edits):
            rows = checked(image_bytes), edits
        return {"image_bytes": each_photo(edit_row, rows, tf.TensorSpec([], tf.string))}

    return {
        "edit": (edit, [strings("image_bytes"), strings("edits")]),
        "classify": classify_signature(editor.probabilities, data),
    }
