"""Kills a run at random moments, and compares its end with an uninterrupted run's.

python benchmarks/faults.py OUT [--kills N]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from common import print_row

# Saving every second puts some of the kills inside a save.
PROGRAM = (
    "import sys; from tfcgan import cli; from tfcgan.runs import monitor;"
    "monitor.CHECKPOINT_SECONDS = 1; sys.exit(cli.main())"
)
RUNS = {
    "refine": "--data digits --noise 0.5 --steps 300",
    "matchgan": "--labelled 0.2 --steps 200 --backbone none",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    parser.add_argument("--kills", type=int, default=20)
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    for method, flags in RUNS.items():
        words = [
            sys.executable,
            "-c",
            PROGRAM,
            "train",
            "--method",
            method,
            *flags.split(),
            "--out",
        ]
        whole, broken = (arguments.out / f"{method}-{name}" for name in ("whole", "broken"))
        subprocess.run([*words, whole], check=True, capture_output=True)
        reached = []
        # Each kill follows the first checkpoint past a random step, the last step among them.
        for target in np.sort(rng.uniform(0, 1.1, arguments.kills)).clip(max=1) * step(whole):
            with subprocess.Popen(
                [*words, broken], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                time.sleep(rng.uniform(0, 10))
                while step(broken) < target and process.poll() is None:
                    time.sleep(0.02)
                time.sleep(rng.uniform(0, 1))
                process.kill()
            reached.append(step(broken))
        subprocess.run([*words, broken], check=True, capture_output=True)
        same = all(np.array_equal(a, b) for a, b in zip(state(whole), state(broken), strict=True))
        print_row([method, f"killed after steps {reached}", "identical" if same else "DIFFERENT"])


def step(run: Path) -> int:
    return max((int(path.stem[5:]) for path in run.glob("checkpoints/step-*.npz")), default=0)


def state(run: Path) -> list[np.ndarray]:
    with np.load(max(run.glob("checkpoints/step-*.npz"))) as stored:
        return [stored[name] for name in stored if name != "history"]


if __name__ == "__main__":
    main()
