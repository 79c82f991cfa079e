"""Oversized files under a cap on memory and time; then runs that are killed at random moments.

python benchmarks/faults.py OUT [--kills N]
"""

import argparse
import gzip
import resource
import struct
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import print_row
from PIL import Image

MEMORY, SECONDS = 2**31, 30
# Saving every second puts some of the kills inside a save.
PROGRAM = (
    "import sys; from tfcgan import cli; from tfcgan.runs import monitor;"
    "monitor.CHECKPOINT_SECONDS = 1; sys.exit(cli.main())"
)
RUNS = {
    "refine": "--data digits --noise 0.5 --steps 300",
    "matchgan": "--labelled 0.2 --steps 200 --backbone none",
}
BEFORE_STEPS, AFTER_STEPS = 15, 8  # seconds that a kill may wait, to fall in the work there


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the files and runs")
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True)
    for name, flags in oversized(arguments.out):
        refuse(name, [*flags, "--out", arguments.out / "refused"])
    for method in RUNS:
        kill(method, arguments.out, arguments.kills)


def oversized(folder: Path) -> Iterator[tuple[str, list]]:
    (folder / "photos/a").mkdir(parents=True)
    Image.new("1", (40_000, 40_000)).save(folder / "photos/a/huge.png")
    yield "A PNG of 1,600 megapixels", ["--data", folder / "photos"]

    header = {"descr": "|u1", "fortran_order": False, "shape": (10**8, 28, 28)}
    with zipfile.ZipFile(folder / "huge.npz", "w") as archive, archive.open("images.npy", "w") as f:
        np.lib.format.write_array_header_1_0(f, header)
    yield "An .npz of 73 GiB", ["--data", folder / "huge.npz"]

    (folder / "idx").mkdir()
    for name in "images-idx3", "labels-idx1":
        content = gzip.compress(struct.pack(">4B3I", 0, 0, 8, 3, 10**8, 28, 28))
        (folder / f"idx/train-{name}-ubyte.gz").write_bytes(content)
    yield "An idx file of 73 GiB", ["--data", folder / "idx"]

    np.savez(folder / "small.npz", images=np.zeros((30, 16, 16), np.uint8))
    table = ["--data", folder / "small.npz", "--labels"]
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2**32)
    yield "A table of 4 GiB", [*table, folder / "huge.csv"]
    (folder / "wide.csv").write_text("image,label\n" + "0,a\n" * 1_000 + "," * 10**7)
    yield "A table of 10 million columns", [*table, folder / "wide.csv"]
    with zipfile.ZipFile(folder / "huge.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**29))
    yield "A workbook that unpacks to 512 MiB", [*table, folder / "huge.xlsx"]


def refuse(name: str, flags: list) -> None:
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "tfcgan", "train", "--method", "refine", *flags],
        capture_output=True,
        text=True,
        timeout=SECONDS,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    took = f"{time.monotonic() - started:.1f} s"
    print_row([name, f"status {done.returncode}", took, done.stderr.splitlines()[-1]])


def kill(method: str, out: Path, kills: int) -> None:
    words = [sys.executable, "-c", PROGRAM, "train", "--method", method, *RUNS[method].split()]
    whole, broken = (out / f"{method}-{name}" for name in ("whole", "broken"))
    subprocess.run([*words, "--out", whole], check=True, capture_output=True)
    rng, reached, quiet = np.random.default_rng(0), [], subprocess.DEVNULL
    for share in np.sort(rng.uniform(-0.2, 1.1, kills)):
        with subprocess.Popen([*words, "--out", broken], stdout=quiet, stderr=quiet) as process:
            began = step(broken)
            wanted = min(max(share * step(whole), began + 1), step(whole)) if share > 0 else 0
            while step(broken) < wanted and process.poll() is None:
                time.sleep(0.02)
            wait = BEFORE_STEPS if share < 0 else AFTER_STEPS if wanted == step(whole) else 1
            time.sleep(rng.uniform(0, wait))
            reached.append(step(broken) if process.poll() is None else "ended")
            process.kill()
    subprocess.run([*words, "--out", broken], check=True, capture_output=True)
    verdict = "identical" if state(whole) == state(broken) else "DIFFERENT"
    print_row([method, f"killed after steps {reached}", verdict])


def step(run: Path) -> int:
    return max((int(path.stem[5:]) for path in run.glob("checkpoints/step-*.npz")), default=0)


def state(run: Path) -> list[bytes]:
    with np.load(max(run.glob("checkpoints/step-*.npz"))) as stored:
        return [stored[name].tobytes() for name in stored if name != "history"]


if __name__ == "__main__":
    main()
