"""What the methods' models share: an optimiser for each player, and steps that come in phases."""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from tfcgan.nn.draws import Draws
from tfcgan.nn.quick import quickened

Losses = dict[str, tf.Tensor]


class Player:
    """Networks that descend one loss together."""

    def __init__(self, networks: Sequence[keras.Layer], optimizer: keras.Optimizer) -> None:
        self.weights = [weight for network in networks for weight in network.trainable_weights]
        self.optimizer = optimizer
        optimizer.build(self.weights)

    def descend(self, tape: tf.GradientTape, loss: tf.Tensor) -> None:
        """`loss` is a mean over this replica's rows. The replicas' gradients are summed."""
        share = tf.constant(1 / tf.distribute.get_strategy().num_replicas_in_sync)
        sources = [weight.value for weight in self.weights]
        gradients = tape.gradient(loss, sources, share, unconnected_gradients="zero")
        self.optimizer.apply(gradients, self.weights)


class AdversarialModel(keras.Model):
    """A subclass fills `players`, and writes `phase_at` and a `train_step` that reads `phase`."""

    recipe: Any
    train_function: Any

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed
        self.players: dict[str, Player] = {}
        self.phase: Any = None
        self.xla = False
        self.built = True
        self._quickened = functools.cache(quickened)  # in a dict, Keras would count them as layers

    def compile(self, jit_compile: bool = False, run_eagerly: bool = False) -> None:
        """The recipe sets the optimisers and losses, so neither is given here."""
        # Keras cannot compile a whole distributed step, so `forward` compiles each network.
        self.xla = jit_compile
        super().compile(optimizer=None, jit_compile=False, run_eagerly=run_eagerly)

    @property
    def step(self) -> keras.Variable:
        """The number of discriminator updates so far."""
        return self.players["discriminator"].optimizer.iterations

    @property
    def total_steps(self) -> int:
        """The length of a whole run, as `step` counts."""
        return self.recipe.steps

    @property
    def state(self) -> list[keras.Variable]:
        """Everything that a checkpoint must hold."""
        optimizers = [self.players[name].optimizer for name in sorted(self.players)]
        return self.weights + [variable for each in optimizers for variable in each.variables]

    def phase_at(self, step: int) -> Hashable:
        raise NotImplementedError

    def draws(self, images: tf.Tensor) -> Draws:
        return Draws(self.seed, self.step, images.shape[0] or tf.shape(images)[0])

    def logged(self, losses: Losses) -> Losses:
        """Across machines, Keras can average only a loss that has an axis."""
        several = isinstance(self.distribute_strategy, tf.distribute.MultiWorkerMirroredStrategy)
        return {name: loss[None] if several else loss for name, loss in losses.items()}

    def forward(self, network: keras.Model, *inputs: tf.Tensor) -> Any:
        """Run a network in training mode."""
        network = self._quickened(network, self.recipe.batch_size)

        def run(*inputs: tf.Tensor) -> Any:
            return network(list(inputs) if len(inputs) > 1 else inputs[0], training=True)

        # Batch statistics that are shared between replicas cannot pass through XLA.
        shares = any(getattr(layer, "synchronized", False) for layer in network.layers)
        return (tf.function(run, jit_compile=True) if self.xla and not shares else run)(*inputs)

    def make_train_function(self, force: bool = False) -> None:
        """Trace one graph for each phase: under a strategy, no optimiser runs in a `tf.cond`."""
        if self.train_function is not None and not force:
            return
        graphs: dict[Hashable, Callable[[Any], Mapping[str, tf.Tensor]]] = {}

        def train_function(iterator: Any) -> Mapping[str, tf.Tensor]:
            self.phase = self.phase_at(int(self.step.numpy()))
            if self.phase not in graphs:
                keras.Model.make_train_function(self, force=True)
                graphs[self.phase], self.train_function = self.train_function, train_function
            return graphs[self.phase](iterator)

        self.train_function = train_function

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """Everything is built. Keras would spend a batch, and average it across replicas."""
