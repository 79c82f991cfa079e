"""Each verb, as a command and from Python, on a usual input and on ten times as much.

    python benchmarks/verbs.py MNIST_FOLDER OUT

A command's time includes loading TensorFlow. The calls share one process, which has loaded it.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import print_row
from PIL import Image

import tfcgan
from tfcgan.data.sources import load

STEPS = 50

Case = tuple[str, list, Callable[[], object]]  # a name, a command, and the same as a call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", help="a folder with MNIST's four idx files")
    parser.add_argument("out", type=Path, help="a new folder")
    arguments = parser.parse_args()
    train = load(arguments.mnist).train
    arguments.out.mkdir(parents=True)
    os.chdir(arguments.out)
    for words in ["--help"], ["train", "--metod"]:
        print_row(
            [" ".join(words), f"{min(seconds(command, words, False) for _ in range(5)):.2f} s"]
        )
    print_row(["Work", "Scale", "Command", "Python"])
    print_row(["---"] * 4)
    for scale in 1, 10:
        Path(f"{scale}/photos").mkdir(parents=True)
        os.chdir(str(scale))
        count = 5_000 * scale
        np.savez("data.npz", images=train.images[:count], labels=train.labels[:count])
        for index, image in enumerate(train.images[: 100 * scale]):
            Image.fromarray(image[..., 0]).save(f"photos/{index}.png")
        for name, words, call in cases(scale):
            # Neither may find what the other has cached.
            os.environ["XDG_CACHE_HOME"] = str(Path("cache-a").absolute())
            whole = seconds(command, words)
            os.environ["XDG_CACHE_HOME"] = str(Path("cache-b").absolute())
            print_row([name, scale, f"{whole:.1f} s", f"{seconds(call):.1f} s"])
        os.chdir("..")


def cases(scale: int) -> Iterator[Case]:
    data = ["--data", "data.npz"]
    yield "suggest", ["suggest", *data], partial(tfcgan.suggest, "data.npz", out="suggested-b")
    for method in "refine", "matchgan":
        words = ["train", "--method", method, *data, "--steps", STEPS, "--out", method]
        settings = tfcgan.Settings(method, "data.npz", steps=STEPS)
        yield f"train {method}", words, partial(tfcgan.train, settings, f"{method}-b")
    count = 100 * scale
    words = ["sample", "refine", "--count", count, "--out", "samples"]
    yield "sample", words, partial(tfcgan.sample, "refine", "samples-b", count=count)
    words = ["edit", "matchgan", "photos", "--set", "3=1"]
    yield "edit", words, partial(tfcgan.edit, "matchgan", ["photos"], "3=1", out="edited-b")
    words = ["evaluate", "refine", "--samples", 2 * count]
    yield "evaluate", words, partial(tfcgan.evaluate, "refine", 2 * count)
    for method in ("refine", "matchgan") if scale == 1 else ():
        words = ["export", method, "--out", f"{method}-model"]
        yield f"export {method}", words, partial(tfcgan.export, method, f"{method}-model")


def command(words: list, check: bool = True) -> None:
    words = [sys.executable, "-m", "tfcgan", *map(str, words)]
    subprocess.run(words, check=check, capture_output=True)


def seconds(function: Callable[..., object], *arguments: object) -> float:
    started = time.monotonic()
    function(*arguments)
    return time.monotonic() - started


if __name__ == "__main__":
    main()
