"""Stores a tiny run and export of each method, as the tfcgan on the path writes them.

    python tests/formats/store.py

Run it once for each new format. The weights repeat a short pattern, so that the archive is small.
"""

import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import tfcgan
from tfcgan import pictures
from tfcgan.runs import checkpoints
from tfcgan.runs.formats import FORMAT
from tfcgan.runs.opening import open_model

PATTERN = np.random.default_rng(0).uniform(-0.1, 0.1, 31)
SIZES = {"refine": 16, "matchgan": 36}


def save_patterned(folder, model, history, save=checkpoints.save):
    for variable in model.state:
        if variable.dtype == "float32" and variable.shape:
            pattern = PATTERN**2 if "velocity" in variable.path else PATTERN
            variable.assign(np.resize(pattern, variable.shape))
    save(folder, model, history)


def main():
    archive = Path(__file__).resolve().parent / str(FORMAT)
    os.chdir(tempfile.mkdtemp())
    for index in range(20):
        image = np.random.default_rng(index).integers(256, size=(4, 4, 3), dtype=np.uint8)
        pictures.write(Path(f"data/{'ab'[index % 2]}/{index}.png"), image)
    for method, size in SIZES.items():
        with mock.patch.object(checkpoints, "save", save_patterned):
            tfcgan.train(tfcgan.Settings(method, "data", steps=1, image_size=size), method)
        tfcgan.export(method, f"{method}-export")
        shutil.rmtree(f"{method}/tensorboard")
        Path(f"{method}/report.html").unlink()
        seen = open_model(method, method).classify("data/a/0.png", whole=True)
        Path(f"{method}.json").write_text(json.dumps(seen))

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(f"{archive}.tar.xz", "w:xz") as file:
        file.add(".", filter=anonymous)


if __name__ == "__main__":
    main()
