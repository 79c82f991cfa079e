"""Quality, time and memory of the default editor, on CelebA's test faces.

    python benchmarks/matchgan.py CELEBA_FOLDER OUT [--only NAME ...] [--steps N]

Whole aligned photos go through the exported model. Each gets the paper's five edits: every hair
colour, and Male and Young turned the other way.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import open_export, print_row, train_and_export

CASES = {"few": ("--labelled", 0.05), "all": ("--labelled", 1), "noisy": ("--noise", 0.3)}
HAIR = 3  # the first attributes are the hair colours
HEADER = "Edit success", "By attribute", "GAN-test", "Kept", "PSNR pooled", "Untouched"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("celeba", type=Path)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--steps", help="in place of the preset's")
    arguments = parser.parse_args()
    flags = "--method", "matchgan", "--data", arguments.celeba
    flags += ("--steps", arguments.steps) if arguments.steps else ()
    costs = {
        name: train_and_export(arguments.out / name, *flags, *CASES[name])
        for name in arguments.only
    }
    score = scorer(arguments.celeba, arguments.out / "judge.weights.h5")
    print_row(["Labels", *HEADER, "Time", "Memory"])
    print_row(["---"] * (len(HEADER) + 3))
    for name, (seconds, memory) in costs.items():
        cells = score(open_export(arguments.out / name))
        print_row([name, *cells, f"{seconds / 60:.1f} min", f"{memory:.2f} GB"])


def scorer(celeba: Path, weights: Path, faces: int | None = None) -> Callable[[Any], list[str]]:
    import tensorflow as tf
    from judge import equal_error_thresholds, judge

    from tfcgan.data.attributes import choose_attributes
    from tfcgan.data.framing import frame
    from tfcgan.data.sources import load
    from tfcgan.methods.decoding import decode

    dataset = choose_attributes(load(str(celeba)), None, None)
    assert dataset.test
    names, see = dataset.names, judge(dataset.train, weights)
    real = see(dataset.test.images[:])
    thresholds = equal_error_thresholds(real, dataset.test.labels)
    balanced = ((real > thresholds) == dataset.test.labels).mean(axis=0)
    print(f"REAL: {balanced.mean():.1%};", *map("{} {:.1%}".format, names, balanced, strict=True))
    truth, real = dataset.test.labels[:faces], real[:faces]
    files = np.array([(celeba / id).read_bytes() for id in dataset.test.ids[:faces]], object)

    @tf.function
    def framed(file: tf.Tensor) -> tf.Tensor:
        return frame(decode(file), dataset.image_shape)

    def edit(model: Any, rows: np.ndarray, index: int, values: np.ndarray) -> np.ndarray:
        edits = [f"{names[index]}={value}" for value in values]
        edited = model.edit(tf.constant(files[rows]), tf.constant(edits))["image_bytes"]
        return np.stack([framed(file) for file in edited])

    def score(model: Any) -> list[str]:
        run, everyone = functools.partial(edit, model), np.arange(len(files))
        plain = np.stack([framed(tf.constant(file)) for file in files]).astype(float)
        successes, tests, kept, errors = [], [], [], []
        for index in range(len(names)):
            values = np.ones(len(truth), int) if index < HAIR else 1 - truth[:, index]
            images = run(everyone, index, values)
            seen, changes = see(images), values != truth[:, index]
            successes.append(((seen > thresholds)[:, index] == values)[changes].mean())
            tests.append(((seen[:, index] > 0) == values).mean())
            others = [i for i in range(len(names)) if i != index and max(i, index) >= HAIR]
            kept.append(((seen > thresholds) == (real > thresholds))[changes][:, others].mean())
            # Edits that ask for what the label says is there already.
            idle = everyone[~changes] if index < HAIR else everyone[::4]
            images = images[idle] if index < HAIR else run(idle, index, truth[idle, index])
            errors.append(np.square(images - plain[idle]).mean(axis=(1, 2, 3)))
        error = np.concatenate(errors)
        return [
            f"{np.mean(successes):.1%}",
            ", ".join(f"{100 * share:.0f}" for share in successes),
            f"{np.mean(tests):.1%}",
            f"{np.mean(kept):.1%}",
            f"{10 * np.log10(255**2 / error.mean()):.1f} dB",
            f"{np.mean(error == 0):.0%}",
        ]

    return score


if __name__ == "__main__":
    main()
