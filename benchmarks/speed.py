"""A training step of each `paper` preset, beside plain PyTorch. It needs `.[benchmarks]`.

    python benchmarks/speed.py

The programs take turns, so that a busy host slows all alike. Each is credited with the operations
that PyTorch counts in its own step, although tfcgan needs fewer.
"""

import functools
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from common import print_row

import tfcgan

# MatchGAN's steps are labelled or not, and one in five trains G. These have them in that share.
STEPS = {"refinement": [0] * 6, "matchgan": [0, 1] * 2 + [4, 9]}
SHARES = {"refinement": [1] * 6, "matchgan": [2] * 4 + [1, 1]}
PROGRAMS = "PyTorch", "PyTorch, tuned", "tfcgan", "matrices"
SIDE = 3_072

Step = Callable[[int], object]


def main() -> None:
    print_row(["Step", "Program", "Time", "Speed-up", "GFLOP/s", "Of the matrix rate"])
    print_row(["---"] * 6)
    for method, steps in STEPS.items():
        with ExitStack() as stack:  # a process each, as frameworks' threads disturb each other
            pools = {name: stack.enter_context(ProcessPoolExecutor(1)) for name in PROGRAMS}
            rows = [
                [pools["PyTorch"].submit(operations, method, index).result() / 1e9]
                + [pool.submit(turn, name, method, index).result() for name, pool in pools.items()]
                for index in steps
            ]
        work, *times, product = np.average(rows, axis=0, weights=SHARES[method])
        peak = 2 * SIDE**3 / product / 1e9
        for name, took in zip(PROGRAMS, times, strict=False):
            rate = f"{work / took:.0f}", f"{work / took / peak:.0%} of {peak:.0f}"
            print_row([method, name, f"{took:.2f} s", f"{times[0] / took:.2f}", *rate])


def turn(program: str, method: str, index: int) -> float:
    step, started = warmed(program, method), time.perf_counter()
    step(index)
    return time.perf_counter() - started


@functools.cache
def warmed(program: str, method: str) -> Step:
    if program.startswith("PyTorch"):
        import baseline

        step = getattr(baseline, method)(tuned=program != "PyTorch")
    else:
        step = ours(method) if program == "tfcgan" else matrices()
    for index in set(STEPS[method]) if program == "tfcgan" else [0]:  # each kind is traced
        step(index)
    return step


def operations(method: str, index: int) -> float:
    import baseline
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        getattr(baseline, method)(tuned=False)(index)
    return counter.get_total_flops()


def ours(method: str) -> Step:
    from tfcgan.data.batches import stream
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
    model.make_train_function()
    batches = iter(hardware.strategy.experimental_distribute_dataset(stream(lambda _: batch)))

    def step(index: int) -> object:
        model.players["discriminator"].optimizer.iterations.assign(index)
        return [loss.numpy() for loss in model.train_function(batches).values()]

    return step


def matrices() -> Step:
    import tensorflow as tf

    from tfcgan.nn.hardware import best_precision

    matrix = tf.cast(tf.random.normal((SIDE, SIDE)), best_precision().removeprefix("mixed_"))
    return lambda _: (matrix @ matrix).numpy()


if __name__ == "__main__":
    main()
