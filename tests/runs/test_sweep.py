import csv

import pytest
from support import ROOT, read_json

import tfcgan
from tfcgan import TfcganError, charts
from tfcgan.methods.matchgan.config import Recipe as MatchRecipe
from tfcgan.methods.refine.config import Recipe
from tfcgan.runs.config import overridden
from tfcgan.runs.plan import read_plan

SWEEP = """
metrics = ["label_accuracy"]
settings = { method = "refine", labels-only = true, recipe = { graph_start = false } }
grid = { noise = [0.5], seed = [0, 1] }
"""


def test_a_sweep_tabulates_its_seeds_and_resumes(source, tmp_path):
    (file := tmp_path / "sweep.toml").write_text(SWEEP)
    with pytest.raises(TfcganError, match=r"matches none of the runs: .*run-noise0\.5-seed0"):
        tfcgan.sweep(file, tmp_path / "out", source, only="seed1")
    table = tfcgan.sweep(file, tmp_path / "out", source, only="*seed1")
    assert [each.parent.name[-5:] for each in table.parent.glob("*/results.json")] == ["seed1"]

    tfcgan.sweep(file, tmp_path / "out", source)
    (row,) = csv.DictReader(table.read_text().splitlines())
    files = sorted(table.parent.glob("*/results.json"))
    a, b = (read_json(each)["metrics"]["label_accuracy"]["value"] for each in files)
    assert (row["noise"], row["seeds"], row["labels_changed"]) == ("0.5", "2", "0.0")
    assert float(row["label_accuracy"]) == pytest.approx((a + b) / 2, abs=1e-5)
    assert float(row["label_accuracy_sd"]) == pytest.approx(abs(a - b) / 2**0.5, abs=1e-5)
    assert (table.parent / "plot.png").exists()

    times = [each.stat().st_mtime_ns for each in files]
    tfcgan.sweep(file, tmp_path / "out", source)
    assert [each.stat().st_mtime_ns for each in files] == times
    with pytest.raises(TfcganError, match="--steps was not given"):
        tfcgan.sweep(file, tmp_path / "out", source, steps=5)
    with pytest.raises(TfcganError, match="not a tfcgan sweep"):
        tfcgan.sweep(file, tmp_path, source)


def test_a_plot_keeps_the_grid_in_order_when_lines_are_partial(monkeypatch):
    monkeypatch.setattr(charts, "_render", lambda figure: figure.axes[0].get_xticklabels())
    lines = {"late": {"10": [1.0]}, "early": {"2": [1.0], "5": [1.0]}}
    ticks = charts.spreads({"accuracy": lines}, "shots", ["2", "5", "10"])
    assert [tick.get_text() for tick in ticks] == ["2", "5", "10"]


@pytest.mark.parametrize("file", sorted((ROOT / "sweeps").iterdir()), ids=lambda file: file.stem)
def test_each_shipped_sweep_is_valid(file):
    runs = read_plan(file, {}).runs
    assert len({run.settings for run in runs}) == len(runs) > 1
    for run in runs:
        recipe = Recipe() if run.settings.method == "refine" else MatchRecipe()
        overridden(recipe, dict(run.settings.recipe or ()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("grid = [", "Invalid value"),
        ("grids = {}", "'grids' is unknown"),
        ("grid = { noise = 1 }", "must be a list"),
        ("grid = { nosie = [1] }", "unknown setting 'nosie'"),
        ('grid = { method = ["refine"], noise = [2] }', "from 0 to 1"),
        (f"grid = {{ seed = {list(range(1_001))} }}", "more than 1,000"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (file := tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(TfcganError, match=cause):
        read_plan(file, {})


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"latnet": 1}, "has no 'latnet'"), ({"latent": 0}, "above 0"), ({"networks": 1}, "slim or")],
)
def test_a_bad_recipe_names_the_cause(change, cause):
    with pytest.raises(TfcganError, match=cause):
        overridden(Recipe(), change)
