import json
import os
import socket
import subprocess
import sys
import time

import pytest
import tensorflow as tf
from support import ROOT, assert_alike, command, last_checkpoint

import tfcgan
from tfcgan.settings import METHODS

# Each step is saved, so that there is a checkpoint to go back to.
PROGRAM = (
    "import sys; from tfcgan import cli; from tfcgan.runs import monitor;"
    "monitor.CHECKPOINT_SECONDS = 0; sys.exit(cli.main())"
)
STEPS = 12


@pytest.fixture(params=METHODS)
def flags(request, source):
    return ["--method", request.param, "--data", str(source), "--noise=0.3", f"--steps={STEPS}"]


@pytest.fixture
def start(flags, tmp_path):
    started = []

    def both():
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            words = [sys.executable, "-c", PROGRAM, "train", *flags, "--out", tmp_path / str(index)]
            own = os.environ | {"TF_CONFIG": config, "CUDA_VISIBLE_DEVICES": ""}
            with (tmp_path / f"{index}.log").open("w") as log:
                started.append(subprocess.Popen(words, env=own, cwd=ROOT, stdout=log, stderr=log))
        return started[-2:]

    yield both
    for process in started:
        process.kill()


def test_two_machines_resume_after_a_kill_and_train_as_two_replicas(start, flags, source, tmp_path):
    chief, other = start()
    while not list(tmp_path.glob("0/checkpoints/step-*")):
        assert chief.poll() is None, (tmp_path / "0.log").read_text()
        time.sleep(0.01)
    other.kill()
    assert chief.wait(300) == 2
    assert "the same command resumes it" in (tmp_path / "0.log").read_text()

    assert [process.wait(600) for process in start()] == [0, 0]
    assert "Resuming from step" in (tmp_path / "1.log").read_text()
    assert (tmp_path / "0/results.json").exists()
    assert not (tmp_path / "1").exists()
    tfcgan.train(tfcgan.Settings(flags[1], source, noise=0.3, steps=STEPS), tmp_path / "here")
    assert_alike(last_checkpoint(tmp_path / "0"), last_checkpoint(tmp_path / "here"), 0.01)


def test_four_replicas_agree_too():
    """A process cannot change its number of devices, so those tests run again in another."""
    tests = "-m", "pytest", "tests/methods", "-k", "replicas_give_the_update_of_one"
    done = command(*tests, env=os.environ | {"REPLICAS": "4"})
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(not tf.config.list_physical_devices("GPU"), reason="there is no GPU")
def test_a_gpu_is_used_and_its_run_exports(flags, tmp_path):
    done = command("train.py", *flags, "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    assert " GPU, " in done.stdout
    assert "XLA on" in done.stdout
    assert (tfcgan.export(tmp_path / "run", tmp_path / "model") / "saved_model.pb").exists()
