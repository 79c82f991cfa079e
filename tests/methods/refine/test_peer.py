"""The published step beside plain PyTorch, which the `benchmarks` extra installs."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from support import ROOT, assert_alike

from tfcgan import RefineGAN
from tfcgan.methods.refine.config import PAPER
from tfcgan.nn.draws import Draws

torch = pytest.importorskip("torch")

RATE = 1e-3


def as_in_torch(weight):
    """PyTorch puts channels first, in kernels and in flattened images."""
    match weight.shape:
        case (128, 8192):  # the generator's first transposed convolution
            return weight.reshape(128, 4, 4, 512).transpose(0, 3, 1, 2)
        case (9216, 128):
            return weight.reshape(12, 12, 64, 128).transpose(3, 2, 0, 1).reshape(128, -1)
    return weight.transpose(3, 2, 0, 1) if weight.ndim == 4 else weight.T


def use_draws(patch, draws):
    """Give PyTorch the latents, classes and dropout masks of our step."""

    def dropout(x, rate, training, _):
        if not training:
            return x
        kept = draws.uniform(*x.movedim(1, -1).shape[1:]).numpy() >= rate
        return x * torch.tensor(kept).movedim(-1, 1) / (1 - rate)

    patch.setattr(torch, "randn", lambda _, size: torch.tensor(draws.normal(size).numpy()))
    patch.setattr(torch, "randint", lambda end, _: torch.tensor(draws.integers(end).numpy()).long())
    patch.setattr(torch.nn.functional, "dropout", dropout)


def test_refinement_moves_the_weights_as_pytorch_does(digits, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import baseline

    # Adam's first steps go by a gradient's sign alone, which magnifies rounding.
    monkeypatch.setattr(torch.optim, "Adam", lambda weights, *_: torch.optim.SGD(weights, RATE))
    monkeypatch.setattr("tfcgan.methods.refine.model.Adam", lambda *_: keras.optimizers.SGD(RATE))
    rows = np.linspace(0, len(digits.train) - 1, PAPER.batch_size).astype(int)
    images, labels = digits.train.images[rows], digits.train.labels[rows]
    keras.utils.set_random_seed(0)
    model = RefineGAN((28, 28, 1), 10, replace(PAPER, pretraining=0))
    model.compile()
    ours = [weight for player in model.players.values() for weight in player.weights]
    first = [as_in_torch(weight.numpy()) for weight in ours]

    networks = baseline.refinement_networks()
    theirs = [weight for network in networks for weight in network.parameters()]
    for weight, value in zip(theirs, first, strict=True):
        weight.data = torch.tensor(value).contiguous()
    use_draws(monkeypatch, Draws(model.seed, 0, len(rows)))
    baseline.refinement(False, networks, torch.tensor(images).movedim(-1, 1) / 127.5 - 1)(0)
    model.train_on_batch(images, labels)

    found = [as_in_torch(w.numpy()) - was for w, was in zip(ours, first, strict=True)]
    wanted = [w.detach().numpy() - was for w, was in zip(theirs, first, strict=True)]
    assert_alike(found, wanted, 0.05)  # rounding alone gives a few percent
