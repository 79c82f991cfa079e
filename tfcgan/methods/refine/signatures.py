"""`generate` and `classify`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import tensorflow as tf

from tfcgan.methods.checks import positions, same_rows
from tfcgan.methods.job import Networks, Signature
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.sampling import draw
from tfcgan.methods.signatures import classify_signature, strings
from tfcgan.nn.single import with_spare_row


def signatures(networks: Networks, config: Mapping[str, Any]) -> dict[str, Signature]:
    names, recipe = config["data"]["names"], Recipe(**config["recipe"])

    def generate(label: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        with same_rows(label, seed):
            classes = positions(label, names, "class")
        images = with_spare_row(partial(draw, networks, recipe), classes, seed)
        return {"image_bytes": tf.io.encode_png(images)}

    def probabilities(images: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(networks["classifier"](images, training=False))

    return {
        "generate": (generate, [strings("label"), tf.TensorSpec([None], tf.int64, "seed")]),
        "classify": classify_signature(probabilities, config["data"]),
    }
