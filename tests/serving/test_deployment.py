import os
import re
import shutil
import subprocess

import pytest
import yaml
from google.protobuf import text_format
from google.protobuf.wrappers_pb2 import Int64Value
from support import ROOT
from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

from tfcgan.serving.model import MAX_ROWS

FOLDER = ROOT / "serving"
FILES = FOLDER / "compose.yaml", FOLDER / "compose.batching.yaml"


def test_the_server_finds_what_its_flags_name():
    plain, batching = (yaml.safe_load(file.read_text())["services"]["model"] for file in FILES)
    assert re.fullmatch(r"tensorflow/serving:\d+\.\d+\.\d+", plain["image"])
    assert plain["ports"][0].startswith("127.0.0.1:")
    models, *mounts = plain["volumes"] + batching["volumes"]
    sources = {target: FOLDER / source for source, target, _ in (m.split(":") for m in mounts)}
    assert set(plain["command"]) < set(batching["command"])
    flags = dict(flag.split("=") for flag in batching["command"])

    config = text_format.Parse(
        sources[flags["--model_config_file"]].read_text(), ModelServerConfig()
    )
    assert config.model_config_list.config[0].base_path == models["target"]
    # TF Serving's Python package lacks BatchingParameters, whose fields these are.
    fields = re.findall(
        r"(?m)^(\w+) \{(.*)\}", sources[flags["--batching_parameters_file"]].read_text()
    )
    values = {name: text_format.Parse(body, Int64Value()).value for name, body in fields}
    assert values.pop("max_batch_size") == MAX_ROWS
    assert set(values) == {"batch_timeout_micros", "max_enqueued_batches", "num_batch_threads"}


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="no docker-compose")
def test_compose_accepts_the_files(tmp_path):
    words = "docker-compose", "-f", FILES[0], "-f", FILES[1], "config"
    merged = subprocess.check_output(words, env={**os.environ, "MODEL_DIR": str(tmp_path)})
    assert len(yaml.safe_load(merged)["services"]["model"]["volumes"]) == 3
