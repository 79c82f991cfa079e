"""The share of labels that `refine --labels-only` gets right, beside cleanlab's.

    python benchmarks/labels.py MNIST FASHION CIFAR10 [--seeds N] [--only SECTION ...]

It needs `pip install '.[benchmarks]'`. Each data set's embedding is computed once.
"""

import argparse
import functools
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import print_row, timed_training

from tfcgan.files import read_json
from tfcgan.labels.noise import add_noise
from tfcgan.labels.subsets import shots_of_each

SECTIONS = "shots", "noise", "suggest", "scale"
NOISY = [
    ("mnist", "unequal", 0.8),
    ("mnist", "next", 0.3),
    ("fashion", "redrawn", 0.5),
    ("fashion", "redrawn", 0.9),
    ("cifar10", "redrawn", 0.5),
    *((name, "redrawn", 0) for name in ("mnist", "fashion", "cifar10")),
]
PICKED, PICKED_FROM = 20, 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "mnist", "fashion", "cifar10":
        parser.add_argument(name)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()
    if "scale" in arguments.only:  # first: a child's peak memory starts at its parent's
        scale(arguments.mnist)

    from tfcgan.data.sources import load
    from tfcgan.labels.choice import Embeddings

    @functools.cache
    def data(name: str) -> tuple[np.ndarray, np.ndarray]:
        train = load(getattr(arguments, name)).train
        embeddings = Embeddings(train.images, None)
        return embeddings.without_labels(np.arange(len(train)))[0], train.labels

    def report(title: str, trial: functools.partial) -> None:
        results = np.array([trial(seed) for seed in range(arguments.seeds)], float)
        each = ", ".join(f"{share:.1f}" for share in results[:, 0])
        print_row([title, each, *(f"{mean:.2f}" for mean in results.mean(axis=0))])

    print("Each seed, then means: right, calibration error, seconds, and cleanlab or random picks")
    for name in ("mnist", "fashion", "cifar10") * ("shots" in arguments.only):
        report(f"{name}, 1 label a class", functools.partial(one_shot, *data(name)))
    for name, kind, level in NOISY * ("noise" in arguments.only):
        report(f"{name}, {kind} {level}", functools.partial(noisy, *data(name), kind, level))
    for name in ("mnist", "fashion", "cifar10") * ("suggest" in arguments.only):
        report(f"{name}, {PICKED} suggested", functools.partial(suggested, *data(name)))


def scored(embedding: np.ndarray, given: np.ndarray, truth: np.ndarray, seed: int) -> list[float]:
    from tfcgan.labels.start import infer_start

    started = time.monotonic()
    start = infer_start(embedding, given, truth.max() + 1, seed)
    posterior = start.posterior(given)
    right, confidence = posterior.argmax(axis=1) == truth, posterior.max(axis=1) * start.certainty
    error = np.abs(np.bincount((10 * confidence).astype(int), confidence - right)).sum() / len(
        truth
    )
    return [100 * right.mean(), 100 * error, time.monotonic() - started]


def keeping(truth: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(np.isin(np.arange(len(truth)), rows), truth, -1)


def one_shot(embedding: np.ndarray, truth: np.ndarray, seed: int) -> list[float]:
    rows = shots_of_each(truth, 1, np.random.default_rng(seed))
    return scored(embedding, keeping(truth, rows), truth, seed)


def noisy(
    embedding: np.ndarray, truth: np.ndarray, kind: str, level: float, seed: int
) -> list[float]:
    rng, classes = np.random.default_rng(seed), truth.max() + 1
    if kind == "unequal":
        kept = rng.random(len(truth)) < 10 ** -(rng.permutation(classes) / (classes - 1))[truth]
        embedding, truth = embedding[kept], truth[kept]
    given = add_noise(truth, classes, level, rng)
    if kind == "next":
        given = (truth + (rng.random(len(truth)) < level)) % classes
    return [*scored(embedding, given, truth, seed), cleanlab(embedding, given, truth)]


def cleanlab(embedding: np.ndarray, given: np.ndarray, truth: np.ndarray) -> float:
    """The better of two uses: mending the flagged labels, and predicting all after cleaning."""
    from cleanlab.classification import CleanLearning
    from sklearn.linear_model import LogisticRegression

    learner = CleanLearning(
        LogisticRegression(max_iter=200), seed=0, find_label_issues_kwargs={"n_jobs": 1}
    )
    predicted = learner.fit(embedding, given).predict(embedding)
    mended = np.where(learner.label_issues_mask, predicted, given)
    return 100 * max(np.mean(predicted == truth), np.mean(mended == truth))


def suggested(embedding: np.ndarray, truth: np.ndarray, seed: int) -> list[float]:
    from tfcgan.labels.picking import pick

    rows = np.random.default_rng(seed).permutation(len(truth))[:PICKED_FROM]
    embedding, truth = embedding[rows], truth[rows]
    picked = pick(embedding, np.ones(len(rows)), rows[:0], PICKED, seed)
    chance = scored(embedding, keeping(truth, np.arange(PICKED)), truth, seed)[0]
    return [*scored(embedding, keeping(truth, picked), truth, seed), chance]


def scale(mnist: str) -> None:
    """The whole command, on MNIST and on ten copies of it that are each moved a little."""
    with tempfile.TemporaryDirectory() as scratch:
        for copies in 1, 10:
            source = Path(scratch) / f"{copies}.npz"
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_copies, mnist, copies, source).result()
            run = source.with_suffix("")
            flags = "--method", "refine", "--data", source, "--noise", 0.5, "--labels-only"
            seconds, memory = timed_training(run, *flags)
            right = read_json(run / "results.json")["metrics"]["label_accuracy"]["value"]
            print_row([f"{copies} x MNIST", f"{right:.2%}", f"{seconds:.0f} s", f"{memory:.2f} GB"])


def write_copies(mnist: str, copies: int, path: Path) -> None:
    from tfcgan.data.sources import load

    train = load(mnist).train
    moves = [(index // 3 - 1, index % 3 - 1) for index in range(copies)]
    images = np.concatenate([np.roll(train.images, move, axis=(1, 2)) for move in moves])
    np.savez(path, images=images, labels=np.tile(train.labels, copies))


if __name__ == "__main__":
    main()
