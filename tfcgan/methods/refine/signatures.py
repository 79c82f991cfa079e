"""`generate` and `classify`."""

from collections.abc import Mapping
from typing import Any

import keras
import tensorflow as tf

from tfcgan.methods.job import Networks, Signature
from tfcgan.methods.signatures import classify_signature, positions, strings
from tfcgan.nn.pixels import to_bytes


def draw(generator: keras.Model, spread: float, labels: tf.Tensor, seeds: tf.Tensor) -> tf.Tensor:
    """A uint8 image for each class and seed. One seed gives every class the same latent."""
    (_, latent), (_, classes) = generator.input_shape
    latents = tf.map_fn(
        lambda seed: tf.random.stateless_normal([latent], tf.stack([seed, 0]), alg="philox"),
        tf.cast(seeds, tf.int64),
        fn_output_signature=tf.TensorSpec([latent]),
    )
    return to_bytes(generator([spread * latents, tf.one_hot(labels, classes)], training=False))


def signatures(networks: Networks, config: Mapping[str, Any]) -> dict[str, Signature]:
    names, spread = config["data"]["names"], config["recipe"]["spread"]

    def generate(label: tf.Tensor, seed: tf.Tensor) -> dict[str, tf.Tensor]:
        images = draw(networks["generator"], spread, positions(label, names, "class"), seed)
        return {"image_bytes": tf.io.encode_png(images)}

    def probabilities(images: tf.Tensor) -> tf.Tensor:
        return tf.nn.softmax(networks["classifier"](images, training=False))

    return {
        "generate": (generate, [strings("label"), tf.TensorSpec([None], tf.int64, "seed")]),
        "classify": classify_signature(probabilities, config["data"]),
    }
