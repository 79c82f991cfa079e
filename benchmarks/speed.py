"""A training step of each `paper` preset, beside plain PyTorch. It needs `.[benchmarks]`.

    python benchmarks/speed.py

A MatchGAN step is the mean of ten at 64 px, which hold every kind of step in its true share.
Both frameworks are credited with the operations that PyTorch counts in its own step.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from common import print_row

import tfcgan

STEPS = {"refinement": 4, "matchgan": 10}
SIDE = 2_048


def main() -> None:
    print(f"Matrix products: {(peak := apart(matrix_rate)):.0f} GFLOP/s at the run's precision")
    print_row(["Step", "Program", "Time", "Speed-up", "GFLOP/s", "Of the matrix rate"])
    print_row(["---"] * 6)
    for method in STEPS:
        work, plain = apart(operations, method) / 1e9, apart(pytorch, method, False)
        times = {"PyTorch": plain, "PyTorch, tuned": apart(pytorch, method, True)}
        for name, took in (times | {"tfcgan": apart(ours, method)}).items():
            rate = f"{work / took:.0f}", f"{work / took / peak:.0%}"
            print_row([method, name, f"{took:.2f} s", f"{plain / took:.2f}", *rate])


def apart(function: Callable[..., float], *arguments: object) -> float:
    """In a process of its own, so that no other framework's threads spin beside it."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def timed(step: Callable[[int], object], count: int, warm: int) -> float:
    for index in range(warm):
        step(index)
    started = time.perf_counter()
    for index in range(count):
        step(index)
    return (time.perf_counter() - started) / count


def pytorch(method: str, tuned: bool) -> float:
    import baseline

    return timed(getattr(baseline, method)(tuned), STEPS[method], warm=STEPS[method] // 2)


def operations(method: str) -> float:
    import baseline
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        timed(getattr(baseline, method)(False), STEPS[method], warm=0)
    return counter.get_total_flops() / STEPS[method]


def ours(method: str) -> float:
    import tensorflow as tf

    from tfcgan.methods.matchgan import config as matchgan
    from tfcgan.methods.refine import config as refine
    from tfcgan.nn.hardware import Hardware, precision

    hardware, rng = Hardware.detect(), np.random.default_rng(0)
    with hardware.strategy.scope(), precision(hardware.precision):
        if method == "refinement":
            model = tfcgan.RefineGAN((28, 28, 1), 10, replace(refine.PAPER, pretraining=0))
            batch = rng.integers(256, size=(128, 28, 28, 1), dtype=np.uint8), np.zeros(128, int)
        else:
            model = tfcgan.MatchGAN((64, 64, 3), tfcgan.Schema("abcde"), matchgan.PAPER)
            images = rng.integers(256, size=(16, 64, 64, 3), dtype=np.uint8)
            batch = images, np.eye(4, 5).repeat(4, axis=0)
    model.compile(jit_compile=hardware.xla)
    batches, count = tf.data.Dataset.from_tensors(batch).repeat(), STEPS[method]
    options = {"steps_per_epoch": count, "shuffle": False, "verbose": 0}
    return timed(lambda _: model.fit(batches, **options), 1, warm=1) / count


def matrix_rate() -> float:
    import tensorflow as tf

    from tfcgan.nn.hardware import best_precision

    matrix = tf.cast(tf.random.normal((SIDE, SIDE)), best_precision().removeprefix("mixed_"))
    return 2 * SIDE**3 / timed(lambda _: (matrix @ matrix).numpy(), 10, warm=2) / 1e9


if __name__ == "__main__":
    main()
