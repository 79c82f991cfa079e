"""Drawing images from trained networks."""

import tensorflow as tf

from tfcgan.methods.job import Networks
from tfcgan.methods.refine.config import Recipe
from tfcgan.nn.pixels import to_bytes


def draw(networks: Networks, recipe: Recipe, labels: tf.Tensor, seeds: tf.Tensor) -> tf.Tensor:
    """A uint8 image for each class and seed. One seed gives every class the same latents."""
    generator, classifier = networks["generator"], networks["classifier"]
    one_hot = tf.one_hot(labels, classifier.output_shape[-1])
    latents = recipe.spread * tf.map_fn(
        lambda seed: tf.random.stateless_normal([2, recipe.latent], [seed, 0], alg="philox"),
        tf.cast(seeds, tf.int64),
        fn_output_signature=tf.TensorSpec([2, recipe.latent]),
    )
    images = generator([latents[:, 0], one_hot], training=False)
    if recipe.redraw_below:
        belief = tf.reduce_sum(tf.nn.softmax(classifier(images, training=False)) * one_hot, axis=1)
        second = generator([latents[:, 1], one_hot], training=False)
        images = tf.where(belief[:, None, None, None] < recipe.redraw_below, second, images)
    return to_bytes(images)
