import tarfile
from pathlib import Path

import numpy as np
import pytest
from support import last_checkpoint, read_json

import tfcgan
from tfcgan.runs.formats import FORMAT
from tfcgan.runs.opening import open_model


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("method", ["refine", "matchgan"])
def test_a_stored_run_and_its_export_open_and_the_run_resumes(stored, method):
    run, weights = stored / method, last_checkpoint(stored / method)
    pictures = []
    for place in run, stored / f"{method}-export":
        model = open_model(place, method)
        seen = model.classify("data/a/0.png", whole=True)
        assert seen == pytest.approx(read_json(stored / f"{method}.json"), abs=1e-3)
        if method == "refine":
            pictures.append(np.int16(model.generate("a", [0])[0]))
        else:
            pictures.append(np.int16(model.edit("data/a/0.png", "a=1", whole=True)))
    np.testing.assert_allclose(*pictures, atol=2)

    (run / "results.json").unlink()
    tfcgan.train(tfcgan.Settings(**read_json(run / "config.json")["settings"]), run)
    np.testing.assert_equal(last_checkpoint(run), weights)


def test_a_newer_export_is_refused(tmp_path):
    (tmp_path / "1/assets.extra").mkdir(parents=True)
    (tmp_path / "1/assets.extra/tfcgan.json").write_text('{"tfcgan_format": 99}')
    with pytest.raises(tfcgan.TfcganError, match="newer tfcgan"):
        tfcgan.sample(tmp_path)
