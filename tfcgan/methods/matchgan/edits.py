"""From an edit string, such as `Blond_Hair=1,Young=0`, to target attributes. All in the graph."""

import tensorflow as tf

from tfcgan.labels.schema import Schema
from tfcgan.methods.checks import positions, require

LEFT_ALONE = -1.0
MAX_BYTES = 100_000
EDIT = r"(?s).*\S\s*=\s*(0*1(\.0*)?|0+(\.\d*)?|\.\d+)"


def parse(text: tf.Tensor, schema: Schema) -> tf.Tensor:
    """The value asked for each attribute, or LEFT_ALONE."""
    with require(tf.strings.length(text) <= MAX_BYTES, f"edits is over {MAX_BYTES:,} bytes long"):
        parts = tf.strings.strip(tf.strings.split(tf.identity(text), ","))
    parts = parts[parts != ""]
    well_formed = tf.strings.regex_full_match(parts, EDIT)
    with require(well_formed, "malformed edit '{}'; write NAME=VALUE, from 0 to 1", parts):
        names = tf.strings.regex_replace(parts, r"\s*=[^=]*$", "")
        values = tf.strings.to_number(tf.strings.regex_replace(parts, r"(?s)^.*=\s*", ""))
    chosen = tf.one_hot(positions(names, schema.names, "attribute"), len(schema.names))
    times, asked = tf.reduce_sum(chosen, axis=0), tf.linalg.matvec(chosen, values, transpose_a=True)
    groups = [
        ", ".join(name for name, inside in zip(schema.names, row, strict=True) if inside)
        for row in schema.members
    ]
    with (
        require(times <= 1, "{} is set twice", tf.constant(schema.names)),
        require(
            tf.linalg.matvec(schema.members, asked) <= 1.001,
            "{} exclude each other, so their values must not add up to more than 1",
            tf.constant(groups),
        ),
    ):
        return tf.where(times > 0, asked, LEFT_ALONE)


def apply(asked: tf.Tensor, current: tf.Tensor, schema: Schema) -> tf.Tensor:
    """Targets [image, attribute]. The rest of a group gives way to what was asked for."""
    rest = tf.where(asked < 0, current, 0)
    room = tf.maximum(1 - tf.maximum(asked, 0) @ schema.related, 0)
    squeezed = rest * tf.minimum(1.0, tf.math.divide_no_nan(room, rest @ schema.related))
    touched = tf.cast(asked >= 0, tf.float32) @ schema.related > 0
    return tf.where(asked >= 0, asked, tf.where(touched, squeezed, current))
