"""`report.html`: one page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np

from tfcgan import charts, pictures
from tfcgan.methods.job import Findings
from tfcgan.runs.checkpoints import History

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
td { padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #ddd; vertical-align: top }
table { border-collapse: collapse } img { max-width: 100% }
img[alt=samples] { width: 100%; image-rendering: pixelated }
.warning { background: #fff3cd; padding: .75rem }
"""


def render(config: Mapping[str, Any], findings: Findings, history: History) -> str:
    title = escape(f"{config['settings']['method']} on {config['data']['source']}")
    plots: dict[str, History] = defaultdict(dict)
    for name, points in history.items():
        group, line = name.split("/")
        plots[group][line] = points
    sections = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{STYLE}</style><h1>{title}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in findings.warnings),
        _table((name, f"{m.value:.2%}", m.protocol) for name, m in findings.metrics.items()),
        *(_heading(name) + _image(name, picture) for name, picture in findings.pictures.items()),
        "<h2>Training</h2>" if plots else "",
        *(_image(name, charts.curves(name, lines)) for name, lines in plots.items()),
        "<h2>Settings</h2>",
        _table(item for item in config["settings"].items() if item[1] is not None),
        "<h2>Recipe</h2>",
        _table(config["recipe"].items()),
    ]
    return "\n".join(sections)


def _heading(name: str) -> str:
    return f"<h2>{escape(name.replace('_', ' ').capitalize())}</h2>"


def _table(rows: Iterable[Iterable[object]]) -> str:
    lines = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _image(name: str, picture: np.ndarray) -> str:
    encoded = base64.b64encode(pictures.png(picture)).decode()
    return f'<img alt="{escape(name)}" src="data:image/png;base64,{encoded}">'
