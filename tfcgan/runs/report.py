"""`report.html`: one page that needs no other file."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from tfcgan import charts, pictures
from tfcgan.methods.job import Metric
from tfcgan.runs import checkpoints
from tfcgan.runs.folder import RunFolder

PICTURES = {
    "samples": "Samples",
    "nearest": "Generated images, above the nearest training images",
    "confusion": "Classes asked for and seen",
    "doubtful": "The given labels most likely wrong",
    "label_changes": "Label changes",
}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
td { padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #ddd; vertical-align: top }
table { border-collapse: collapse } img { max-width: 100% }
img[alt=samples], img[alt=nearest] { width: 100%; image-rendering: pixelated }
.warning { background: #fff3cd; padding: .75rem }
"""


def render(folder: RunFolder, config: Mapping[str, Any], results: Mapping[str, Any]) -> str:
    title = escape(f"{config['settings']['method']} on {config['data']['source']}")
    plots: dict[str, checkpoints.History] = defaultdict(dict)
    for name, points in checkpoints.history(folder.path).items():
        group, line = name.split("/")
        plots[group][line] = points
    sections = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
        f"<style>{STYLE}</style><h1>{title}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in results["warnings"]),
        _table((name, Metric(**m), m["protocol"]) for name, m in results["metrics"].items()),
        *(
            f"<h2>{heading}</h2>{_image(name, path.read_bytes())}"
            for name, heading in PICTURES.items()
            if (path := folder.path / f"{name}.png").exists()
        ),
        "<h2>Training</h2>" if plots else "",
        *(_image(name, pictures.png(charts.curves(name, lines))) for name, lines in plots.items()),
        "<h2>Settings</h2>",
        _table(item for item in config["settings"].items() if item[1] is not None),
        "<h2>Recipe</h2>",
        _table(config["recipe"].items()),
    ]
    return "\n".join(sections)


def _table(rows: Iterable[Iterable[object]]) -> str:
    lines = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _image(name: str, png: bytes) -> str:
    encoded = base64.b64encode(png).decode()
    return f'<img alt="{escape(name)}" src="data:image/png;base64,{encoded}">'
