"""The README's picture: images by their given label, beside the run's samples.

python benchmarks/picture.py RUN OUT.png
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from tfcgan import pictures
from tfcgan.data.sources import load
from tfcgan.methods.refine.config import Recipe
from tfcgan.methods.refine.sampling import draw
from tfcgan.runs.folder import RunFolder

COLUMNS = 10
TITLES = "In: each row has one label", "Out: each row asks for one class"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a refine run on idx files")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    config, networks = RunFolder(arguments.run).open_finished()
    dataset = load(config["data"]["source"])
    with (arguments.run / "labels.csv").open(newline="") as file:
        given = np.array([row["given"] for row in csv.DictReader(file)])
    rows = np.array([np.flatnonzero(given == name)[:COLUMNS] for name in dataset.names])
    real = dataset.train.images[rows]
    labels = np.arange(rows.size) // COLUMNS
    drawn = draw(networks, Recipe(**config["recipe"]), labels, np.arange(rows.size))
    grids = np.stack([pictures.grid(each) for each in (real, drawn.numpy().reshape(real.shape))])
    spaced = np.pad(grids, [(0, 0), (0, 0), (10, 10), (0, 0)], constant_values=255)
    arguments.out.write_bytes(pictures.png(pictures.sheet(spaced[None], TITLES)))


if __name__ == "__main__":
    main()
