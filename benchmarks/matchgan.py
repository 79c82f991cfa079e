"""Quality, time and memory of the default editor, on CelebA's test faces.

    python benchmarks/matchgan.py CELEBA_FOLDER OUT [--only NAME ...] [--steps N]

Whole aligned photos go through the exported model. Each gets the paper's five edits: every hair
colour, and Male and Young turned the other way.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import open_export, print_row, train_and_export

CASES = {"few": ("--labelled", 0.05), "all": ("--labelled", 1), "noisy": ("--noise", 0.3)}
JUDGE_STEPS = 1_800
HEADER = "Real", "Edit success", "By attribute", "GAN-test", "Kept", "PSNR pooled", "Untouched"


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
    score = scorer(arguments.celeba)
    print_row(["Labels", *HEADER, "Time", "Memory"])
    print_row(["---"] * (len(HEADER) + 3))
    for name, (seconds, memory) in costs.items():
        cells = score(open_export(arguments.out / name))
        print_row([name, *cells, f"{seconds / 60:.1f} min", f"{memory:.2f} GB"])


def scorer(celeba: Path) -> Callable[[Any], list[str]]:
    import tensorflow as tf

    from tfcgan.data.attributes import choose_attributes
    from tfcgan.data.framing import frame
    from tfcgan.data.sources import load
    from tfcgan.labels.schema import Schema
    from tfcgan.methods.decoding import decode
    from tfcgan.metrics.edit_success import score_edits
    from tfcgan.metrics.judge import train_judge

    dataset = choose_attributes(load(str(celeba)), None, None)
    assert dataset.test
    names, train, truth = dataset.names, dataset.train, dataset.test.labels
    see = train_judge(train.images, train.labels, JUDGE_STEPS, dataset.mirror)
    real, schema = see(dataset.test.images[:]), Schema(names, dataset.groups)
    asked = schema.contrary(truth)
    files = np.array([(celeba / id).read_bytes() for id in dataset.test.ids], object)

    @tf.function
    def framed(file: tf.Tensor) -> tf.Tensor:
        return frame(decode(file), dataset.image_shape)

    def edit(model: Any, rows: np.ndarray, index: int, values: np.ndarray) -> np.ndarray:
        edits = [f"{names[index]}={value}" for value in values]
        edited = model.edit(tf.constant(files[rows]), tf.constant(edits))["image_bytes"]
        return np.stack([framed(file) for file in edited])

    def score(model: Any) -> list[str]:
        plain = np.stack([framed(tf.constant(file)) for file in files]).astype(float)
        everyone, verdicts, errors = np.arange(len(files)), [], []
        for index in range(len(names)):
            images = edit(model, everyone, index, asked[:, index])
            verdicts.append(see(images))
            # Edits that ask for what the label says is there already.
            if len(idle := everyone[asked[:, index] == truth[:, index]]):
                images = images[idle]
            else:
                images = edit(model, idle := everyone[::4], index, truth[idle, index])
            errors.append(np.square(images - plain[idle]).mean(axis=(1, 2, 3)))
        scores = score_edits(real, np.array(verdicts), truth, asked, schema.related)
        error = np.concatenate(errors)
        return [
            f"{scores.real.mean():.1%}",
            f"{scores.success.mean():.1%}",
            ", ".join(f"{100 * share:.0f}" for share in scores.success),
            f"{scores.gan_test.mean():.1%}",
            f"{scores.kept.mean():.1%}",
            f"{10 * np.log10(255**2 / error.mean()):.1f} dB",
            f"{np.mean(error == 0):.0%}",
        ]

    return score


if __name__ == "__main__":
    main()
