"""The training step."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from tfcgan.labels.pseudo import Doubt, with_hints
from tfcgan.labels.schema import Schema
from tfcgan.methods.matchgan import losses, networks, pretext
from tfcgan.methods.matchgan.config import Recipe
from tfcgan.methods.matchgan.pairs import everyone, interleaved_targets, nearby_choices
from tfcgan.methods.matchgan.schedule import Phase, learning_rate, phase_at
from tfcgan.nn import adversarial
from tfcgan.nn.adam import Adam, warm_cosine
from tfcgan.nn.augment import disturb, grain, mirror, warp
from tfcgan.nn.draws import Draws
from tfcgan.nn.layers import Shape
from tfcgan.nn.model import AdversarialModel, Losses, Player
from tfcgan.nn.pixels import to_signed


class Task(NamedTuple):
    """A batch, and what it is to be turned into."""

    real: tf.Tensor
    source: tf.Tensor
    target: tf.Tensor
    known: tf.Tensor  # 1 where the whole source vector can be relied on
    labelled: tf.Tensor  # 1 where the user gave it
    wanted: tf.Tensor | None = None  # what the classifier should say of the translation
    gain: tf.Tensor | float = 1.0  # once its logits are multiplied by this


class Verdict(NamedTuple):
    scores: tf.Tensor
    classes: tf.Tensor
    embedding: tf.Tensor


class MatchGAN(AdversarialModel):
    """An attribute editor that learns from partly labelled images.

    `fit` takes batches of `(images, labels)`: uint8 images or floats from -1 to 1, and for each
    name of the schema a 1, a 0, or -1 where it is unknown. An optional third item holds logits
    that guess at the unknown. Calling the model on `(images, source, target)`
    translates images to floats from -1 to 1.
    """

    def __init__(
        self, image_shape: Shape, schema: Schema, recipe: Recipe | None = None, seed: int = 0
    ) -> None:
        super().__init__(seed)
        self.schema, self.recipe = schema, recipe or Recipe()
        recipe, family = self.recipe, networks.FAMILIES[self.recipe.networks]
        self.relative = family.relative
        self.generator = family.generator(image_shape, len(schema.names))
        self.discriminator = family.discriminator(image_shape, len(schema.names))
        critics, width = [self.discriminator], self.discriminator.outputs[-1].shape[-1]
        if sizes := {"match": (2 * width, 2), "rotation": (width, 4)}.get(recipe.pretext):
            self.head = networks.head(*sizes)
            critics.append(self.head)
        for name, members, rate, updates in (
            ("generator", [self.generator], recipe.generator_rate, recipe.steps // recipe.n_critic),
            ("discriminator", critics, recipe.discriminator_rate, recipe.steps),
        ):
            schedule = learning_rate(recipe.decay, rate, max(1, updates))
            self.players[name] = Player(members, Adam(schedule, 0.5, recipe.beta_2, 1e-8))
        if recipe.teaching:
            self.classifier = networks.classifier(image_shape, len(schema.names))
            self.doubt = Doubt(schema)
            adam = Adam(warm_cosine(recipe.classifier_rate, recipe.teaching_steps), beta_2=0.99)
            self.players["classifier"] = Player([self.classifier, self.doubt], adam)

    @property
    def step(self) -> tf.Tensor:
        """The classifier's steps, then the discriminator's."""
        counted = [player for name, player in self.players.items() if name != "generator"]
        return tf.add_n([tf.convert_to_tensor(each.optimizer.iterations) for each in counted])

    @property
    def total_steps(self) -> int:
        return self.recipe.teaching_steps + self.recipe.steps

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        images, source, target = inputs
        source, target = tf.cast(source, tf.float32), tf.cast(target, tf.float32)
        return tf.clip_by_value(self._translate(to_signed(images), source, target), -1, 1)

    def phase_at(self, step: int) -> Phase:
        return phase_at(self.recipe, step)

    def train_step(self, data: Sequence[tf.Tensor]) -> Losses:
        """The paper's Algorithm 1."""
        real, labels, draws = to_signed(data[0]), tf.cast(data[1], tf.float32), self.draws(data[0])
        if self.recipe.mirror:
            real = mirror(real, draws)
        hints = data[2] if len(data) > 2 else tf.zeros_like(labels)
        if self.phase.teaching:
            return self.logged(self._teach(real, labels, hints, draws))
        task = self._task(real, labels, hints, draws)

        with tf.GradientTape(persistent=True) as tape:
            unclipped = self._translate(real, task.source, task.target)
            fake = tf.clip_by_value(unclipped, -1, 1)
            on_real, verdict = self._judge_both(task, fake)
            terms = self._discriminator_terms(task, fake, on_real, verdict, draws)
            loss = sum(terms.values())
        self.players["discriminator"].descend(tape, loss)
        logs = {f"discriminator_{name}": term for name, term in terms.items()}
        if not self.phase.generator:
            return self.logged(logs)

        with tape:
            if self.recipe.wasserstein:  # G faces the updated critic
                verdict = self._judge(fake, task.target)
            terms = self._generator_terms(task, fake, verdict, draws)
            if self.recipe.sparsity:
                terms["sparsity"] = self.recipe.sparsity * losses.distance(unclipped, real)
            loss = sum(terms.values())
        self.players["generator"].descend(tape, loss)
        return self.logged(logs | {f"generator_{name}": term for name, term in terms.items()})

    def _teach(self, real: tf.Tensor, labels: tf.Tensor, hints: tf.Tensor, draws: Draws) -> Losses:
        strength = self.recipe.distortion
        distorted = grain(disturb(warp(real, draws, strength), draws), draws, strength)
        if self.phase.self_training:
            belief = self.doubt.belief(with_hints(self.classifier(real), hints), labels)
            # With a hint, doubt is worth learning too. Its own guess counts only where it is sure.
            sure = tf.cast(belief >= self.recipe.confidence, tf.float32)
            belief = tf.where(tf.reduce_any(hints != 0, axis=1)[:, None, None], belief, sure)
            belief = tf.where(tf.reduce_any(labels < 0, axis=1)[:, None, None], belief, 0)
        with tf.GradientTape() as tape:
            logits = self.forward(self.classifier, distorted)
            loss = self.doubt.surprise(logits, labels)
            if self.phase.self_training:
                loss += losses.guidance_loss(self.schema.log_options(logits), belief)
        self.players["classifier"].descend(tape, loss)
        return {"classifier": loss}

    def _task(self, real: tf.Tensor, labels: tf.Tensor, hints: tf.Tensor, draws: Draws) -> Task:
        schema, recipe = self.schema, self.recipe
        labelled = tf.cast(tf.reduce_all(labels >= 0, axis=1), tf.float32)
        if not recipe.teaching:
            target = interleaved_targets(schema, recipe.classes_per_batch, draws)
            return Task(real, labels, target, labelled, labelled)

        logits = self.classifier(real)
        choices = tf.argmax(self.doubt.belief(with_hints(logits, hints), labels), axis=-1)
        before = schema.one_hot(choices)
        after = schema.one_hot(nearby_choices(schema, choices, draws))
        gain = 1.0
        if recipe.contrast:  # else an attribute that the classifier is shy of is hardly edited
            spread = tf.math.reduce_std(everyone(logits), axis=0)
            gain = recipe.contrast / tf.clip_by_value(spread, 1, recipe.contrast)
        # A group that is not edited should look to the classifier exactly as it did.
        seen = tf.exp(schema.log_options(gain * logits))
        kept = tf.reduce_sum(before * after, axis=-1, keepdims=True)
        wanted = seen + (1 - kept) * recipe.certainty * (after - seen)
        source, target = schema.attributes(before), schema.attributes(after)
        return Task(real, source, target, tf.ones_like(labelled), labelled, wanted, gain)

    def _translate(self, images: tf.Tensor, source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        return self.forward(self.generator, images, target - source if self.relative else target)

    def _judge(self, images: tf.Tensor, vectors: tf.Tensor | None = None) -> Verdict:
        scores, classes, embedding = self.forward(self.discriminator, images)
        classes = networks.by_patch(classes)
        if self.recipe.teaching and vectors is not None:
            # With a label for every image, the class head asks whether image and label fit.
            scores += tf.reduce_sum(classes * (vectors[:, None] - 0.5), axis=2)
        return Verdict(scores, tf.reduce_mean(classes, axis=1), embedding)

    def _judge_both(self, task: Task, fake: tf.Tensor) -> list[Verdict]:
        if not self.recipe.wasserstein:  # G's gradient will pass through the second alone
            return [self._judge(task.real, task.source), self._judge(fake, task.target)]
        # A large critic spends its time reading weights, so they are read once.
        both = self._judge(
            tf.concat([task.real, fake], 0), tf.concat([task.source, task.target], 0)
        )
        return [Verdict(*half) for half in zip(*(tf.split(each, 2) for each in both), strict=True)]

    def _discriminator_terms(
        self, task: Task, fake: tf.Tensor, on_real: Verdict, on_fake: Verdict, draws: Draws
    ) -> Losses:
        recipe = self.recipe
        contest = losses.critic_loss if recipe.wasserstein else adversarial.discriminator_loss
        terms = {"adversarial": contest(on_real.scores, on_fake.scores)}
        if recipe.penalty:
            terms["penalty"] = recipe.penalty * losses.gradient_penalty(
                lambda images: self._judge(images).scores, task.real, fake, draws.uniform()
            )
        if self.phase.labelled and not recipe.teaching:
            named = losses.class_loss(self.schema, on_real.classes, task.source)
            terms["class"] = recipe.class_weight * named
        if recipe.pretext == "rotation":
            return terms | self._rotation("discriminator", task.real, draws)
        if not recipe.match_real:  # the head must learn from something
            return terms | self._match(on_fake, task.target, tf.ones_like(task.known), draws)
        if self.phase.labelled:
            return terms | self._match(on_real, task.source, task.known, draws)
        return terms

    def _generator_terms(
        self, task: Task, fake: tf.Tensor, verdict: Verdict, draws: Draws
    ) -> Losses:
        recipe, scores = self.recipe, verdict.scores
        fooled = (
            -tf.reduce_mean(scores) if recipe.wasserstein else adversarial.generator_loss(scores)
        )
        if recipe.teaching:
            # Warped and grainy, a faint pattern that fools only this classifier is worth little.
            seen = grain(warp(fake, draws), draws, recipe.distortion)
            options = self.schema.log_options(task.gain * self.forward(self.classifier, seen))
            named = losses.guidance_loss(options, task.wanted)
        else:
            named = losses.class_loss(self.schema, verdict.classes, task.target)
        terms = {"adversarial": fooled, "class": recipe.class_weight * named}
        if recipe.cycle and self.phase.labelled:
            back = self._translate(fake, task.target, task.source)
            terms["cycle"] = recipe.cycle * losses.distance(back, task.real, task.known)
        if recipe.pretext == "rotation":
            return terms | self._rotation("generator", fake, draws)
        if recipe.match_translations == "all":
            return terms | self._match(verdict, task.target, tf.ones_like(task.known), draws)
        if recipe.match_translations == "labelled" and self.phase.labelled:
            return terms | self._match(verdict, task.target, task.labelled, draws)
        return terms

    def _match(self, seen: Verdict, vectors: tf.Tensor, usable: tf.Tensor, draws: Draws) -> Losses:
        recipe, arguments = self.recipe, (seen.embedding, vectors, usable, draws)
        if recipe.pretext == "match":
            return {"match": recipe.match_weight * pretext.match(self.head, *arguments)}
        if recipe.pretext == "triplet":
            return {"triplet": recipe.match_weight * pretext.triplet(recipe.margin, *arguments)}
        return {}

    def _rotation(self, player: str, images: tf.Tensor, draws: Draws) -> Losses:
        loss = pretext.rotation(self.head, lambda x: self._judge(x).embedding, images, draws)
        return {"rotation": pretext.ROTATION_WEIGHTS[player] * loss}
