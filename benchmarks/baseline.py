"""Both papers' training steps in plain PyTorch, with the networks of `--preset paper`."""

import itertools
from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional as F

Step = Callable[[int], None]


def prepared(networks: list[nn.Module], tuned: bool) -> Callable[[], torch.autocast]:
    """`tuned` is PyTorch's own advice for a CPU: channels last, and bfloat16 where it is native."""
    for network in networks if tuned else ():
        network.to(memory_format=torch.channels_last)
    native = tuned and torch.cpu._is_avx512_bf16_supported()
    return lambda: torch.autocast("cpu", torch.bfloat16, enabled=native)


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def with_planes(images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return torch.cat([images, labels[..., None, None].expand(-1, -1, *images.shape[2:])], 1)


def refinement_networks() -> list[nn.Module]:
    stack = [nn.Linear(138, 128), nn.Unflatten(1, (128, 1, 1))]
    stack.append(nn.ConvTranspose2d(128, 512, 4, bias=False))
    for before, after in (512, 256), (256, 128), (128, 64), (64, 1):
        stack += [nn.BatchNorm2d(before), nn.ReLU(True)]
        stack.append(nn.ConvTranspose2d(before, after, 4, 2, 1, bias=False))
    generator = nn.Sequential(*stack, nn.AdaptiveAvgPool2d(28), nn.Tanh())
    stack = [nn.Conv2d(11, 64, 4, 2, 1, bias=False), nn.LeakyReLU(0.2, True)]
    for width, stride in (128, 2), (256, 2), (512, 1):
        stack += [nn.Conv2d(width // 2, width, 4, stride, 1, bias=False), nn.BatchNorm2d(width)]
        stack.append(nn.LeakyReLU(0.2, True))
    critic = nn.Sequential(*stack, nn.Conv2d(512, 1, 4, 1, 1, bias=False))
    stack = [nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)]
    stack += [nn.Dropout(0.25), nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(0.5)]
    classifier = nn.Sequential(*stack, nn.Linear(128, 10))
    return [generator, critic, classifier]


def refinement(
    tuned: bool, networks: list[nn.Module] | None = None, real: torch.Tensor | None = None
) -> Step:
    generator, critic, classifier = networks = networks or refinement_networks()
    real = torch.rand(128, 1, 28, 28) * 2 - 1 if real is None else real
    autocast, batch = prepared(networks, tuned), len(real)
    for_g, for_d, for_c = (
        torch.optim.Adam(network.parameters(), 2e-4, (beta_1, 0.999))
        for network, beta_1 in zip(networks, (0.5, 0.5, 0.9), strict=True)
    )

    def draw(one_hot: torch.Tensor) -> torch.Tensor:
        return generator(torch.cat([torch.randn(batch, 128), one_hot], 1))

    def step(_: int) -> None:
        with autocast():
            with torch.no_grad():
                one_hot = F.one_hot(classifier.eval()(real).argmax(1), 10).float()
            fake = draw(one_hot)
            on_real, on_fake = (critic(with_planes(x, one_hot)) for x in (real, fake.detach()))
        descend(for_d, (F.softplus(-on_real) + F.softplus(on_fake)).mean())
        with autocast():
            fooled = F.softplus(-critic(with_planes(fake, one_hot))).mean()
        descend(for_g, fooled)
        with autocast():
            with torch.no_grad():
                fake = draw(F.one_hot(asked := torch.randint(10, (batch,)), 10).float())
            loss = F.cross_entropy(classifier.train()(fake), asked)
        descend(for_c, loss)

    return step


class Residual(nn.Sequential):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + super().forward(x)


def matchgan(tuned: bool, size: int = 64, batch: int = 16) -> Step:
    def normed(kind: type, before: int, after: int, *shape: int) -> list[nn.Module]:
        norm = nn.InstanceNorm2d(after, affine=True)
        return [kind(before, after, *shape, bias=False), norm, nn.ReLU(True)]

    stack = normed(nn.Conv2d, 8, 64, 7, 1, 3)
    for width in 128, 256:
        stack += normed(nn.Conv2d, width // 2, width, 4, 2, 1)
    for _ in range(6):
        first, second = (normed(nn.Conv2d, 256, 256, 3, 1, 1) for _ in range(2))
        stack.append(Residual(*first, *second[:2]))
    for width in 128, 64:
        stack += normed(nn.ConvTranspose2d, 2 * width, width, 4, 2, 1)
    generator = nn.Sequential(*stack, nn.Conv2d(64, 3, 7, 1, 3, bias=False), nn.Tanh())
    stack, widths = [], [3, *(64 * 2**depth for depth in range(6))]
    for before, after in itertools.pairwise(widths):
        stack += [nn.Conv2d(before, after, 4, 2, 1), nn.LeakyReLU(0.01)]
    trunk, patch = nn.Sequential(*stack), nn.Conv2d(2048, 1, 3, 1, 1, bias=False)
    classes, match = (nn.Conv2d(*ends, size // 64, bias=False) for ends in [(2048, 5), (4096, 2)])
    critic = nn.ModuleList([trunk, patch, classes, match])
    autocast, real = prepared([generator, critic], tuned), torch.rand(batch, 3, size, size) * 2 - 1
    for_g, for_d = (
        torch.optim.Adam(n.parameters(), 1e-4, (0.5, 0.999)) for n in (generator, critic)
    )
    source, target = torch.randint(2, (2, batch, 5)).float()

    def named(seen: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        logits = classes(seen).flatten(1)
        return F.binary_cross_entropy_with_logits(logits, labels, reduction="sum") / batch

    def matched(seen: torch.Tensor) -> torch.Tensor:
        logits = match(torch.cat([seen, seen.roll(1, 0)], 1)).flatten(1)
        return 0.5 * F.cross_entropy(logits, torch.arange(batch) % 2)

    def step(index: int) -> None:
        labelled = index % 2 == 0
        with autocast():
            with torch.no_grad():
                fake = generator(with_planes(real, target)).float()
            seen = trunk(real)
            between = torch.lerp(fake, real, torch.rand(batch, 1, 1, 1)).requires_grad_()
            between = between.clone()  # the operation counter cannot follow a leaf
            (slopes,) = torch.autograd.grad(patch(trunk(between)).sum(), between, create_graph=True)
            loss = patch(trunk(fake)).mean() - patch(seen).mean()
            loss = loss + 10 * (slopes.flatten(1).norm(dim=1) - 1).square().mean()
            loss = loss + named(seen, source) + matched(seen) if labelled else loss
        descend(for_d, loss)
        if index % 5 == 4:
            with autocast():
                seen = trunk(fake := generator(with_planes(real, target)))
                loss = named(seen, target) + matched(seen) - patch(seen).mean()
                if labelled:
                    loss = loss + 10 * (generator(with_planes(fake, source)) - real).abs().mean()
            descend(for_g, loss)

    return step
