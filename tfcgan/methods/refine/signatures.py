"""`generate` and `classify`."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfcgan.methods.job import Networks, Signature
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.sampling import draw
from tfcgan.methods.signatures import classify_signature, positions, strings


def signatures(networks: Networks, config: Mapping[str, Any]) -> dict[str, Signature]:
    names, recipe = config["data"]["names"], Recipe(**config["recipe"])

    def generate(label: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        images = draw(networks, recipe, positions(label, names, "class"), seed)
        return {"image_bytes": tf.io.encode_png(images)}

    def probabilities(images: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(networks["classifier"](images, training=False))

    return {
        "generate": (generate, [strings("label"), tf.TensorSpec([None], tf.int64, "seed")]),
        "classify": classify_signature(probabilities, config["data"]),
    }
