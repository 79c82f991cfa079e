"""Quality, time and memory of the default refinement run.

    python benchmarks/refine.py MNIST_FOLDER OUT

Every exported model is judged against all of MNIST, by a network that no run has met.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from common import open_export, print_row, train_and_export

SAMPLES = 10_000
JUDGE_STEPS = 2_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", help="a folder with MNIST's four idx files")
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    arguments = parser.parse_args()
    cases = [(arguments.mnist, noise, seed) for noise in (0.95, 0.98) for seed in range(3)]
    cases += [("digits", 0.95, seed) for seed in range(5)]
    costs = {}
    for data, noise, seed in cases:
        run = arguments.out / f"{Path(data).name}-{noise}-{seed}"
        flags = "--method", "refine", "--data", data, "--noise", noise, "--seed", seed
        costs[run] = train_and_export(run, *flags)
        print(f"{run.name}: {costs[run][0]:.0f} s, {costs[run][1]:.2f} GB", flush=True)
    judge(arguments.mnist, costs)


def judge(source: str, costs: dict[Path, tuple[float, float]]) -> None:
    import keras
    import tensorflow as tf

    from tfcgan.data.sources import load
    from tfcgan.methods.refine.networks import paper_classifier
    from tfcgan.metrics.accuracy import accuracy
    from tfcgan.metrics.gan_train import quick_accuracy
    from tfcgan.metrics.oracle import train_oracle, verdicts
    from tfcgan.nn.hardware import Hardware, precision

    mnist = load(source)
    assert mnist.test
    keras.utils.set_random_seed(1_000)
    with precision(Hardware.detect().precision):
        network = paper_classifier(mnist.image_shape, 10)
    train_oracle(network, mnist.train, JUDGE_STEPS, seed=1_000)
    oracle = verdicts(network)
    real = mnist.train.take(np.random.default_rng(0).permutation(len(mnist.train))[:SAMPLES])
    baseline = quick_accuracy(real.images, real.labels, mnist.test)
    print(f"Judge: {accuracy(oracle(mnist.test.images), mnist.test.labels):.2%} on the test images")
    print(f"GAN-train on real images: {baseline:.2%}")

    print_row(["Run", "Given", "Start", "Refined", "Generator", "Gap", "Time", "Memory"])
    print_row(["---"] * 8)
    asked = np.arange(SAMPLES) % 10
    for run, (seconds, memory) in costs.items():
        model = open_export(run)
        files = model.generate(asked.astype(str), np.arange(SAMPLES))["image_bytes"]
        images = np.stack([tf.io.decode_png(file) for file in files])
        results = json.loads((run / "results.json").read_text())
        truth = load(results["data"]["source"]).train.labels
        with (run / "labels.csv").open(newline="") as file:
            rows = np.array([row[:3] for row in csv.reader(file)][1:], int)
        shares = (
            accuracy(rows[:, 1], truth[rows[:, 0]]),
            results["metrics"]["label_accuracy_start"]["value"],
            accuracy(rows[:, 2], truth[rows[:, 0]]),
            accuracy(oracle(images), asked),
        )
        gap = 100 * (baseline - quick_accuracy(images, asked, mnist.test))
        cost = f"{gap:.2f}", f"{seconds:.0f} s", f"{memory:.2f} GB"
        print_row([run.name, *(f"{share:.2%}" for share in shares), *cost])


if __name__ == "__main__":
    main()
