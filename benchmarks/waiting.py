"""The share of a default training step that is spent waiting for its batch.

    python benchmarks/waiting.py

Every source is read once into memory or, past 1 GiB, into a temporary file. So these are all.
"""

import time
from dataclasses import replace

import numpy as np
from common import print_row

import tfcgan
from tfcgan.data.batches import stream
from tfcgan.data.store import DiskImages
from tfcgan.methods import job_type
from tfcgan.methods.job import afresh
from tfcgan.nn.hardware import Hardware
from tfcgan.runs.loading import load_data

WARM, STEPS = 20, 100


def main() -> None:
    hardware = Hardware.detect()
    for method, source, size, on_disk in (
        ("refine", "digits", 28, False),
        ("matchgan", "styled-digits", 28, False),
        ("matchgan", "styled-digits", 64, True),
    ):
        settings, kind = tfcgan.Settings(method, source, image_size=size), job_type(method)
        dataset = load_data(settings, None)
        if on_disk:
            images = DiskImages(dataset.train.images.shape, [dataset.train.images[:]])
            dataset = replace(dataset, train=replace(dataset.train, images=images))
        recipe = replace(kind.recipe_for(settings, dataset), steps=WARM)
        job = kind(settings, recipe, dataset, hardware, afresh)
        job.model.compile(jit_compile=hardware.xla)
        job.model.make_train_function()
        batches = iter(hardware.strategy.experimental_distribute_dataset(stream(job.batch_at)))
        times = []
        for _ in range(WARM + STEPS):
            started, batch, fed = time.perf_counter(), next(batches), time.perf_counter()
            job.model.train_function(iter([batch]))
            times.append((fed - started, time.perf_counter() - started))
        wait, whole = np.mean(times[WARM:], axis=0)
        place = "disk" if on_disk else "memory"
        print_row([method, f"{size} px", place, f"{1_000 * whole:.0f} ms", f"{wait / whole:.1%}"])


if __name__ == "__main__":
    main()
