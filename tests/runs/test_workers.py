import json
import os
import socket
import subprocess
import sys
import time

import pytest
from support import ROOT, assert_alike, last_checkpoint

# Each step is saved, so that there is a checkpoint to go back to.
PROGRAM = (
    "import sys; from tfcgan import cli; from tfcgan.runs import monitor;"
    "monitor.CHECKPOINT_SECONDS = 0; sys.exit(cli.main())"
)


@pytest.fixture
def start(source, tmp_path):
    started = []

    def both():
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (a, b)]}
        for index in range(2):
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            flags = "--method", "refine", "--data", source, "--noise=0.6", "--steps=60"
            with (tmp_path / f"{index}.log").open("w") as log:
                started.append(
                    subprocess.Popen(
                        [
                            sys.executable,
                            "-c",
                            PROGRAM,
                            "train",
                            *flags,
                            "--out",
                            tmp_path / str(index),
                        ],
                        env=os.environ | {"TF_CONFIG": config, "CUDA_VISIBLE_DEVICES": ""},
                        cwd=ROOT,
                        stdout=log,
                        stderr=log,
                    )
                )
        return started[-2:]

    yield both
    for process in started:
        process.kill()


def test_two_machines_resume_after_one_is_killed_and_train_as_two_replicas(start, run, tmp_path):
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
    assert_alike(last_checkpoint(tmp_path / "0"), last_checkpoint(run), 0.05)
