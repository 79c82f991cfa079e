import shutil

import pytest
from support import read_json, shapes, write_idx_folder

import tfcgan

COMMON = {"fid", "kid", "inception_score", "lpips", "precision", "recall", "gan_train", "gan_test"}


@pytest.mark.parametrize(("which", "own"), [("run", "label_accuracy"), ("editor", "edit_success")])
def test_evaluate_adds_named_figures(request, backbone, tmp_path, which, own):
    run = shutil.copytree(request.getfixturevalue(which), tmp_path / "run")
    before = read_json(run / "results.json")["metrics"]
    results = tfcgan.evaluate(run, samples=50, backbone=backbone)
    metrics = results["metrics"]
    assert results == read_json(run / "results.json")
    assert set(metrics) > COMMON | {own}
    assert before.items() < metrics.items()
    assert "50 generated images" in metrics["fid"]["protocol"]
    assert "not comparable" in metrics["fid"]["protocol"]
    assert ("maybe wrong" in metrics["gan_test"]["protocol"]) == (which == "editor")
    page = (run / "report.html").read_text()
    assert all(f'alt="{name}"' in page for name in ("samples", "nearest", "loss"))


def test_other_data_is_refused(run, backbone, tmp_path):
    with pytest.raises(tfcgan.TfcganError, match="not the data that the run"):
        tfcgan.evaluate(run, data=write_idx_folder(tmp_path, shapes(30)), backbone=backbone)
