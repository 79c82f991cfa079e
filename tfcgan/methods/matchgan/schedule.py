"""What each step does, and how fast it learns."""

from typing import NamedTuple

from keras import KerasTensor as Tensor
from keras import ops
from keras.optimizers import schedules

from tfcgan.methods.matchgan.config import Recipe
from tfcgan.nn.adam import warm_cosine

SUPERVISED_SHARE = 0.25  # of the classifier's steps, before it learns from its own labels too


class Phase(NamedTuple):
    teaching: bool = False  # only the classifier learns
    self_training: bool = False
    labelled: bool = True
    generator: bool = False


def phase_at(recipe: Recipe, step: int) -> Phase:
    if step < recipe.teaching_steps:
        ready = bool(recipe.backbone) or step >= SUPERVISED_SHARE * recipe.teaching_steps
        return Phase(teaching=True, self_training=ready and recipe.unlabelled)
    step -= recipe.teaching_steps
    rounds, place = divmod(step, recipe.n_critic)
    # By the step's own parity, an even n_critic would never show G a labelled batch.
    labelled = not (recipe.alternate and recipe.unlabelled) or (rounds + place) % 2 == 0
    return Phase(labelled=labelled, generator=place == recipe.n_critic - 1)


class HoldThenFall(schedules.LearningRateSchedule):
    """Constant for half of the updates, then straight down to zero."""

    def __init__(self, rate: float, updates: int) -> None:
        self.rate, self.updates = rate, updates

    def __call__(self, update: Tensor) -> Tensor:
        return self.rate * ops.clip(2 - 2 * ops.cast(update, "float32") / self.updates, 0, 1)


def learning_rate(decay: str, rate: float, updates: int) -> schedules.LearningRateSchedule:
    return {"linear": HoldThenFall, "cosine": warm_cosine}[decay](rate, updates)
