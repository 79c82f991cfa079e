"""The `train` verb."""

import dataclasses
import logging
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import keras

from tfcgan import pictures
from tfcgan.data import sources
from tfcgan.data.batches import stream
from tfcgan.data.cells import write_table
from tfcgan.data.dataset import Dataset
from tfcgan.files import write_json
from tfcgan.methods import job_type
from tfcgan.methods.job import Findings
from tfcgan.nn.hardware import Hardware
from tfcgan.runs import config as configs
from tfcgan.runs import report
from tfcgan.runs.checkpoints import History
from tfcgan.runs.folder import RunFolder
from tfcgan.runs.monitor import Monitor
from tfcgan.settings import Settings

log = logging.getLogger(__name__)


def train(settings: Settings, out: str | Path | None = None) -> dict[str, Any]:
    """Train, or resume the same run, in the folder `out`. Returns what `results.json` holds."""
    folder = RunFolder(configs.default_folder(settings) if out is None else out)
    if stored := folder.config():
        configs.check_same_settings(folder.path, stored, settings)
    dataset = _load(settings, stored)
    if stored:
        configs.check_same_data(folder.path, stored, dataset)
    if results := folder.results():
        log.info("This run is already finished.")
    else:
        results = _run(settings, dataset, folder, stored)
    for name, metric in results["metrics"].items():
        log.info("  %-24s%7.2f%%", name.replace("_", " "), 100 * metric["value"])
    for warning in results["warnings"]:
        log.warning("%s", warning)
    first = "labels.csv" if settings.labels_only else "samples.png"
    log.info("See %s and %s", folder.path / first, folder.path / "report.html")
    return results


def _load(settings: Settings, stored: Mapping[str, Any] | None) -> Dataset:
    kind = job_type(settings.method)
    size = kind.image_size(settings)
    if settings.data is not None:
        table = settings.labels, settings.attributes, kind.wants_classes
        dataset = sources.load(settings.data, size, *table)
    elif stored and stored["settings"]["data"] is None:
        # The default depends on the network, so a run keeps the one that it began with.
        dataset = sources.load_named(stored["data"]["source"], size)
    else:
        dataset = sources.load_default(kind.default_source, size)
    dataset = kind.select(settings, dataset)
    dataset.check_labelled()
    return dataset


def _run(
    settings: Settings, dataset: Dataset, folder: RunFolder, stored: Mapping[str, Any] | None
) -> dict[str, Any]:
    hardware, kind = Hardware.detect(), job_type(settings.method)
    recipe = kind.recipe_for(settings, dataset)
    recipe = dataclasses.replace(
        recipe,
        steps=settings.steps or recipe.steps,
        batch_size=recipe.batch_size + -recipe.batch_size % hardware.replicas,
    )
    if stored:  # a release with another recipe still finishes the run as it began
        recipe = dataclasses.replace(recipe, **stored["recipe"])
    config = stored or configs.describe(settings, recipe, dataset)
    size, images = dataset.image_shape[0], len(dataset.train)
    log.info("%s: %s images at %d px. On %s.", dataset.source, f"{images:,}", size, hardware)

    if settings.labels_only:
        findings = kind.label(settings, recipe, dataset)
        with folder.claim(config):
            return _finish(folder, config, findings, {}, hardware)

    keras.utils.set_random_seed(settings.seed)
    job = kind(settings, recipe, dataset, hardware)
    job.model.compile(jit_compile=hardware.xla)
    with folder.claim(config), closing(Monitor(folder, job)) as monitor:
        if monitor.step:
            log.info("Resuming from step %d.", monitor.step)
        if left := job.model.total_steps - monitor.step:
            batches = stream(job.batch_at, monitor.step)
            with _saving_on_signals(monitor):
                job.model.fit(
                    batches, steps_per_epoch=left, callbacks=[monitor], shuffle=False, verbose=0
                )
        findings = job.conclude()
        monitor.publish(findings, "final")
        folder.write_networks(job.networks())
        return _finish(folder, config, findings, monitor.history, hardware)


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


def _finish(
    folder: RunFolder,
    config: Mapping[str, Any],
    findings: Findings,
    history: History,
    hardware: Hardware,
) -> dict[str, Any]:
    for name, columns in findings.tables.items():
        write_table(folder.path / f"{name}.csv", columns)
    for name in findings.pictures.keys() & {"samples", "average", "doubtful"}:
        pictures.write(folder.path / f"{name}.png", findings.pictures[name])
    folder.write("report.html", report.render(config, findings, history).encode())
    results = {
        "data": config["data"],
        "hardware": str(hardware),
        "steps": 0 if config["settings"].get("labels_only") else config["recipe"]["steps"],
        "metrics": {name: dataclasses.asdict(each) for name, each in findings.metrics.items()},
        "warnings": findings.warnings,
    }
    write_json(folder.results_file, results)
    return results
