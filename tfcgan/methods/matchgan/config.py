"""The two presets, and the paper's comparisons."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Recipe:
    """The defaults are the `fast` preset."""

    networks: Literal["layered", "slim", "paper", "narrow"] = "layered"
    steps: int = 6_000
    batch_size: int = 16
    mirror: bool = False

    # A classifier labels every image and guides G. With 0, D's class head does that work.
    teaching: float = 0.3  # the classifier's own steps, as a share of `steps`; they come first
    teaching_batches: int = 4  # the size of its batch, in the editor's batches
    confidence: float = 0.9  # it learns from its own labels above this
    classifier_rate: float = 2e-3
    distortion: float = 0.5  # the strength of the warp and grain in what it sees
    backbone: str = ""  # a pretrained network whose guesses at unknown labels the classifier learns
    balanced: bool = True  # the editor sees rare mixes of attributes more often than they occur

    unlabelled: bool = True  # train on images that have no label too
    alternate: bool = False  # labelled and unlabelled batches take turns
    classes_per_batch: int = 4
    n_critic: int = 1
    generator_rate: float = 5e-4
    discriminator_rate: float = 1.5e-3
    beta_2: float = 0.99
    decay: Literal["cosine", "linear"] = "cosine"

    wasserstein: bool = False  # else the non-saturating loss, with D told each image's attributes
    penalty: float = 0
    class_weight: float = 1
    cycle: float = 0
    sparsity: float = 1.5  # weight of the mean change of a pixel
    certainty: float = 0.995  # how sure the classifier should be of an edit; more is a caricature
    contrast: float = 4  # the spread that each attribute's logits are brought to; 0 leaves them
    boost: float = 1.25  # enlarges G's change in use, which D holds to less than people notice

    # Beside a classifier, a pretext task makes no measurable difference.
    pretext: Literal["none", "match", "triplet", "rotation"] = "none"
    match_weight: float = 0.5
    match_real: bool = True
    match_translations: Literal["all", "labelled", "none"] = "all"
    margin: float = 1  # of the triplet loss; the paper does not give it

    @property
    def teaching_steps(self) -> int:
        return math.ceil(self.teaching * self.steps)


PAPER = Recipe(
    networks="paper",
    steps=200_000,
    teaching=0,
    balanced=False,
    alternate=True,
    n_critic=5,
    generator_rate=1e-4,
    discriminator_rate=1e-4,
    beta_2=0.999,
    decay="linear",
    wasserstein=True,
    penalty=10,
    class_weight=1,
    cycle=10,
    sparsity=0,
    contrast=0,
    boost=1,
    pretext="match",
)
SMALL_SIDE = 32
SMALL_PHOTOS = Recipe(steps=2_000)
# A change to a small shape must redraw its pixels. On photos, that freedom leaves speckles.
SMALL = Recipe(
    networks="slim",
    steps=1_200,
    generator_rate=1e-3,
    discriminator_rate=1e-3,
    distortion=1,
    class_weight=0.2,
    sparsity=2,
    certainty=0.97,
    boost=1,
)

# The letters are the rows of the paper's Table 1.
SETUPS: dict[str, dict[str, Any]] = {
    "A": {"unlabelled": False, "pretext": "none"},
    "B": {"unlabelled": False, "pretext": "match"},
    "C": {"pretext": "none"},
    "D": {"pretext": "match", "match_real": False},
    "E": {"pretext": "match", "match_translations": "none"},
    "F": {"pretext": "match", "match_translations": "labelled"},
    "G": {"pretext": "match"},
    "H": {"pretext": "triplet"},
    "rotation": {"pretext": "rotation"},
}
SETUPS |= {"stargan": SETUPS["C"], "matchgan": SETUPS["G"], "triplet": SETUPS["H"]}


def preset(name: str, image_size: int, setup: str | None = None, photos: bool = False) -> Recipe:
    small = SMALL_PHOTOS if photos else SMALL
    recipe = PAPER if name == "paper" else Recipe() if image_size > SMALL_SIDE else small
    return replace(recipe, **SETUPS[setup]) if setup else recipe
