"""The `train` verb."""

import dataclasses
import logging
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcgan.data.batches import stream
from tfcgan.data.dataset import Dataset
from tfcgan.errors import TfcganError
from tfcgan.methods import job_type
from tfcgan.methods.job import Job
from tfcgan.nn.hardware import Hardware
from tfcgan.runs import checkpoints, results
from tfcgan.runs import config as configs
from tfcgan.runs.board import Board
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.loading import load_data
from tfcgan.runs.monitor import Monitor
from tfcgan.settings import Settings

COLLAPSED = 0.05  # of the real images' variety
SHORT = 500  # steps; a generator that is this new has had no time to collapse

log = logging.getLogger(__name__)


def train(settings: Settings, out: str | Path | None = None) -> dict[str, Any]:
    """Train, or resume the same run, in the folder `out`. Returns what `results.json` holds.

    Of several machines only the chief writes, and the others return nothing.
    """
    hardware = Hardware.detect()
    folder = RunFolder(configs.default_folder(settings) if out is None else out)
    try:
        if hardware.is_chief:
            stored = _train(settings, folder, hardware)
            first = "labels.csv" if settings.labels_only else "samples.png"
            results.announce(stored, folder.path / first, folder.path / "report.html")
            return stored
        with tempfile.TemporaryDirectory() as scratch:
            return _train(settings, RunFolder(scratch), hardware)
    except tf.errors.OpError as error:  # a full disk or device, or a machine that is lost
        cause = error.message.strip().splitlines()[-1][:300]
        raise TfcganError(
            f"training stopped ({type(error).__name__}: {cause}); the same command resumes it"
        ) from error


def _train(settings: Settings, folder: RunFolder, hardware: Hardware) -> dict[str, Any]:
    if stored := folder.config():
        configs.check_same_settings(folder.path, stored, settings)
    dataset = load_data(settings, stored)
    if stored:
        configs.check_same_data(folder.path, stored, dataset)
    own = np.array([bool(folder.results()), int(dataset.fingerprint[:15], 16)])
    finished, fingerprint = hardware.from_chief(own)
    if fingerprint != own[1]:
        raise TfcganError(f"{dataset.source} is not the data that the chief has")
    if finished:
        log.info("This run is already finished.")
        return folder.results() or {}

    kind, recipe = job_type(settings.method), _recipe(settings, dataset, hardware, stored)
    config = stored or configs.describe(settings, recipe, dataset)
    size, images = dataset.image_shape[0], len(dataset.train)
    log.info("%s: %s images at %d px. On %s.", dataset.source, f"{images:,}", size, hardware)
    facts = {"data": config["data"], "hardware": str(hardware), "steps": recipe.steps}
    if settings.labels_only:
        findings = kind.label(settings, recipe, dataset)
        with folder.claim(config):
            return results.record(folder, config, findings, facts | {"steps": 0})

    keras.utils.set_random_seed(settings.seed)
    job = kind(settings, recipe, dataset, hardware, partial(checkpoints.once, folder, config))
    with folder.claim(config), closing(Board(folder)) as board:
        _fit(job, Monitor(folder, job, board), hardware)
        if not hardware.is_chief:
            return {}
        if recipe.steps >= SHORT and (variety := job.variety()) < COLLAPSED:
            raise TfcganError(
                f"the generator collapsed: its images have {variety:.0%} of the real ones' "
                "variety; try another --seed"
            )
        findings = job.conclude()
        board.publish(findings, "final", job.model.total_steps)
        folder.write_networks(job.networks())
        return results.record(folder, config, findings, facts)


def _recipe(
    settings: Settings, dataset: Dataset, hardware: Hardware, stored: Mapping[str, Any] | None
) -> Any:
    recipe = job_type(settings.method).recipe_for(settings, dataset)
    recipe = configs.overridden(recipe, dict(settings.recipe or ()))
    recipe = dataclasses.replace(
        recipe,
        steps=settings.steps or recipe.steps,
        batch_size=recipe.batch_size + -recipe.batch_size % hardware.replicas,
    )
    if stored:  # a release with another recipe still finishes the run as it began
        recipe = dataclasses.replace(recipe, **stored["recipe"])
    if recipe.batch_size % hardware.replicas:
        raise TfcganError(
            f"{hardware.replicas} replicas cannot share this run's batch of {recipe.batch_size}"
        )
    return recipe


def _fit(job: Job, monitor: Monitor, hardware: Hardware) -> None:
    model = job.model
    model.compile(jit_compile=hardware.xla)
    for variable in model.state if hardware.is_cluster else ():
        variable.assign(hardware.from_chief(variable.numpy()))
    if step := int(model.step.numpy()):
        log.info("Resuming from step %d.", step)
    if left := model.total_steps - step:
        batches = stream(job.batch_at, step)
        with _saving_on_signals(monitor):
            model.fit(batches, steps_per_epoch=left, callbacks=[monitor], shuffle=False, verbose=0)


@contextmanager
def _saving_on_signals(monitor: Monitor) -> Iterator[None]:
    """Ctrl-C and SIGTERM wait for the step to end, so that it can be saved."""

    def ask_to_stop(*_: object) -> None:
        monitor.asked_to_stop = True

    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    before = {number: signal.signal(number, ask_to_stop) for number in numbers}
    try:
        yield
    finally:
        monitor.close_bar()
        for number, handler in before.items():
            signal.signal(number, handler)
