"""The training step."""

from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from tfcgan.methods.refine import losses
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.networks import FAMILIES, encoder
from tfcgan.nn import adversarial
from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.augment import warp
from tfcgan.nn.draws import Draws
from tfcgan.nn.layers import Shape
from tfcgan.nn.model import AdversarialModel, Losses, Player
from tfcgan.nn.pixels import to_signed


class Phase(NamedTuple):
    refining: bool  # the classifier labels the batch
    on_samples: bool  # and learns from the generator


class RefineGAN(AdversarialModel):
    """A conditional GAN and a classifier that first learn the labels, then teach each other.

    `fit` takes batches of `(images, labels)`: uint8 images or floats from -1 to 1, and integer
    classes. An optional third item holds logits that are added to the classifier's own when it
    labels the batch. Calling the model on integer classes draws images from -1 to 1.
    """

    def __init__(
        self, image_shape: Shape, classes: int, recipe: Recipe | None = None, seed: int = 0
    ) -> None:
        super().__init__(seed)
        self.classes, self.recipe = classes, recipe or Recipe()
        recipe, family = self.recipe, FAMILIES[self.recipe.networks]
        self.generator = family.generator(image_shape, classes, recipe.latent)
        self.discriminator = family.discriminator(image_shape, classes)
        self.classifier = family.classifier(image_shape, classes)
        self._noise = keras.random.SeedGenerator(seed)
        painters = [self.generator]
        if recipe.reconstruction:
            self.encoder = encoder(image_shape, classes, recipe.latent)
            self.before_tanh = keras.Model(self.generator.inputs, self.generator.layers[-1].input)
            painters.append(self.encoder)
        for name, networks, rate, beta_1 in (
            ("generator", painters, recipe.generator_rate, 0.5),
            ("discriminator", [self.discriminator], recipe.discriminator_rate, 0.5),
            ("classifier", [self.classifier], recipe.classifier_rate, 0.9),
        ):
            schedule = warm_cosine(rate, recipe.steps) if recipe.decay else rate
            self.players[name] = Player(networks, Adam(schedule, beta_1, recipe.beta_2, 1e-8))

    def call(self, labels: tf.Tensor) -> tf.Tensor:
        latents = keras.random.normal((tf.shape(labels)[0], self.recipe.latent), seed=self._noise)
        return self.generator([latents, self._one_hot(labels)], training=False)

    def phase_at(self, step: int) -> Phase:
        refining = step >= self.recipe.pretraining * self.recipe.steps
        return Phase(refining, on_samples=refining and step % self.recipe.samples_every == 0)

    def train_step(self, data: Sequence[tf.Tensor]) -> Losses:
        """The paper's Algorithm 1."""
        images, labels, evidence = keras.utils.unpack_x_y_sample_weight(data)
        real, draws = to_signed(images), self.draws(images)
        sure = 1.0
        if self.phase.refining:
            logits = self.classifier(real, training=False)
            belief = tf.nn.softmax(logits if evidence is None else logits + evidence)
            labels = tf.argmax(belief, axis=1)
            sure = tf.cast(tf.reduce_max(belief, 1, True) >= self.recipe.confidence, tf.float32)
        one_hot = self._one_hot(labels)
        gan_losses = self._train_gan(real, one_hot, draws)
        return self.logged(gan_losses | self._train_classifier(real, sure * one_hot, draws))

    def _train_gan(self, real: tf.Tensor, one_hot: tf.Tensor, draws: Draws) -> Losses:
        recipe = self.recipe

        def score(images: tf.Tensor) -> tf.Tensor:
            if recipe.instance_noise:  # keeps D from winning on faint pixel statistics
                images += recipe.instance_noise * 3**0.5 * draws.signed(*real.shape[1:])
            return self.forward(self.discriminator, images, one_hot)

        with tf.GradientTape(persistent=True) as tape:
            fake = self.forward(self.generator, draws.normal(recipe.latent), one_hot)
            fake_scores = score(fake)
            discriminator_loss = adversarial.discriminator_loss(score(real), fake_scores)
        self.players["discriminator"].descend(tape, discriminator_loss)

        with tape:
            loss = fooled = adversarial.generator_loss(
                score(fake) if recipe.take_turns else fake_scores
            )
            if recipe.guidance:
                logits = self.classifier(fake, training=False)
                loss += recipe.guidance * losses.cross_entropy(logits, one_hot)
            if recipe.reconstruction:
                loss += recipe.reconstruction * self._autoencode(real, one_hot, draws)
        self.players["generator"].descend(tape, loss)
        return {"discriminator": discriminator_loss, "generator": fooled}

    def _autoencode(self, real: tf.Tensor, one_hot: tf.Tensor, draws: Draws) -> tf.Tensor:
        """A generator that must redraw every real image cannot collapse."""
        mean, log_variance = self.forward(self.encoder, real, one_hot)
        latents = mean + tf.exp(log_variance / 2) * draws.normal(self.recipe.latent)
        redrawn = tf.cast(self.forward(self.before_tanh, latents, one_hot), tf.float32)
        divergence = self.recipe.divergence * losses.divergence(mean, log_variance)
        return losses.reconstruction_loss(redrawn, real) + divergence

    def _train_classifier(self, images: tf.Tensor, one_hot: tf.Tensor, draws: Draws) -> Losses:
        recipe = self.recipe
        if self.phase.on_samples:
            one_hot = self._one_hot(draws.integers(self.classes))
            images = self.forward(self.generator, draws.normal(recipe.latent), one_hot)
        if recipe.warp:
            images = warp(images, draws)
        with tf.GradientTape() as tape:
            logits = draws.with_dropout(self.classifier, images)
            loss = losses.cross_entropy(logits, one_hot, recipe.smoothing)
        self.players["classifier"].descend(tape, loss)
        return {"classifier": loss}

    def _one_hot(self, labels: tf.Tensor) -> tf.Tensor:
        return tf.one_hot(tf.cast(labels, tf.int32), self.classes)
