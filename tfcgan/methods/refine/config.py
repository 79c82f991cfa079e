"""The two presets."""

import math
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    """The defaults are the `fast` preset."""

    networks: Literal["slim", "paper"] = "slim"
    steps: int = 2_400
    pretraining: float = 0.4  # share of the steps before refinement
    batch_size: int = 64
    latent: int = 24
    graph_start: bool = True  # infer the first labels, rather than take the given ones
    anchor: float = 0.7  # the start's weight beside the classifier, which alone can lose a class
    images_per_class: int | None = None

    generator_rate: float = 2e-3
    discriminator_rate: float = 1e-3
    classifier_rate: float = 2e-3
    beta_2: float = 0.99
    decay: bool = True
    take_turns: bool = False  # G faces the updated D, at the price of another pass through D

    instance_noise: float = 0.2
    reconstruction: float = 0.1  # weight of the autoencoder loss that keeps G's samples varied
    divergence: float = 1.5  # weight of its KL term
    guidance: float = 1.0  # weight of the classifier's verdict on G's samples
    samples_every: int = 4  # between these refinement steps, the classifier learns from real images
    confidence: float = 0.75  # the classifier learns nothing from its own labels below this
    warp: bool = True  # the classifier learns from distorted images
    smoothing: float = 0.02  # bounds the classifier's confidence, so that good labels outvote it

    spread: float = 1.2  # of the latents when sampling: a GAN's samples vary too little
    redraw_below: float = 0.9  # a sample that the classifier doubts is drawn once more


PAPER_EPOCHS, PAPER_IMAGES_PER_CLASS = 10, 5_000
PAPER = Recipe(
    networks="paper",
    steps=3_910,
    pretraining=0.5,
    batch_size=128,
    latent=128,
    graph_start=False,
    images_per_class=PAPER_IMAGES_PER_CLASS,
    generator_rate=2e-4,
    discriminator_rate=2e-4,
    classifier_rate=2e-4,
    beta_2=0.999,
    decay=False,
    take_turns=True,
    instance_noise=0,
    reconstruction=0,
    guidance=0,
    samples_every=1,
    confidence=0,
    warp=False,
    smoothing=0,
    spread=1,
    redraw_below=0,
)


def preset(name: str, images: int) -> Recipe:
    """A preset, with its length set for that many training images."""
    if name == "paper":
        return replace(PAPER, steps=PAPER_EPOCHS * math.ceil(images / PAPER.batch_size))
    return Recipe(steps=2_400 if images > 10_000 else 1_500)
