import os

import pytest
from support import command


def tfcgan(*words):
    environment = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    return command(*words, env=environment)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--method refine --nosie 0.5", "--nosie"),
        ("--method gan", "invalid choice"),
        ("--method refine --noise 95", "--noise must be from 0 to 1"),
        ("--method refine --noise nan", "--noise must be from 0 to 1"),
        ("--method refine --steps 0", "--steps must be at least 1"),
        ("--method refine --noise-entropy 1", "needs --noise"),
        ("--method refine --data digits --noise 0.5 --noise-entropy 9", "above 2.303"),
        ("--method refine --data README.md", "README.md is not"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, flags, cause):
    done = tfcgan("train.py", *flags.split(), "--out", tmp_path / "run")
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert not (tmp_path / "run").exists()


def test_help_does_not_load_tensorflow():
    done = tfcgan("-X", "importtime", "-m", "tfcgan", "train", "--help")
    assert "--noise-entropy" in done.stdout
    assert "tensorflow" not in done.stderr


def test_a_finished_run_says_so_and_exports_quietly(run, source, tmp_path):
    flags = "--method", "refine", "--data", source, "--noise", 0.6, "--steps", 60, "--out", run
    again = tfcgan("train.py", *flags)
    assert (again.returncode, again.stderr) == (0, "")
    assert "already finished" in again.stdout
    assert str(run / "samples.png") in again.stdout.splitlines()[-1]

    exported = tfcgan("export.py", run, "--out", tmp_path)
    assert (exported.returncode, exported.stderr) == (0, "")
    assert (tmp_path / "1/saved_model.pb").exists()
