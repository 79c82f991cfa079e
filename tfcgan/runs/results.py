"""Writing what was found of a run: tables, pictures, the report and `results.json`."""

import dataclasses
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfcgan import pictures
from tfcgan.data.cells import write_table
from tfcgan.files import write_json
from tfcgan.methods.job import Findings, Metric
from tfcgan.runs import report
from tfcgan.runs.folder import RunFolder

log = logging.getLogger(__name__)


def record(
    folder: RunFolder, config: Mapping[str, Any], findings: Findings, before: Mapping[str, Any]
) -> dict[str, Any]:
    """Add `findings` to the results so far, and return them all."""
    for name, columns in findings.tables.items():
        write_table(folder.path / f"{name}.csv", columns)
    for name, picture in findings.pictures.items():
        pictures.write(folder.path / f"{name}.png", picture)
    metrics = {name: dataclasses.asdict(each) for name, each in findings.metrics.items()}
    results = dict(before) | {
        "metrics": before.get("metrics", {}) | metrics,
        "warnings": before.get("warnings", []) + findings.warnings,
    }
    folder.write("report.html", report.render(folder, config, results).encode())
    write_json(folder.results_file, results)
    return results


def announce(results: Mapping[str, Any], *files: Path) -> None:
    for name, metric in results["metrics"].items():
        log.info("  %-24s%8s", name.replace("_", " "), Metric(**metric))
    for warning in results["warnings"]:
        log.warning("%s", warning)
    log.info("See %s", " and ".join(map(str, files)))
