import os
import tempfile

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # as tfcgan sets it, which is imported later here
os.environ["XDG_CACHE_HOME"] = os.environ["HF_HOME"] = (CACHE := tempfile.TemporaryDirectory()).name
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
import tensorflow as tf
from hypothesis import settings
from support import BLUE, RED, REPLICAS, encode, shapes, write_idx_folder, write_resnet

import tfcgan
from tfcgan.data.digits import read_digits

# Every run in the tests is therefore on two replicas, unless REPLICAS asks for more.
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * REPLICAS
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits():
    return read_digits(None)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return write_resnet(tmp_path_factory.mktemp("backbone"))


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return write_idx_folder(tmp_path_factory.mktemp("shapes"), shapes(300), shapes(60, seed=1))


@pytest.fixture(scope="session")
def run_settings(source):
    return tfcgan.Settings("refine", str(source), noise=0.6, steps=60)


@pytest.fixture(scope="session")
def run(tmp_path_factory, run_settings):
    """A finished run. Tests must not change it."""
    folder = tmp_path_factory.mktemp("run")
    tfcgan.train(run_settings, folder)
    return folder


@pytest.fixture(scope="session")
def editor(tmp_path_factory, backbone):
    """A run that has learned to turn blue bars red and back, from a fifth of their labels."""
    folder, lines = tmp_path_factory.mktemp("bars"), ["file,Red"]
    for i, image in enumerate(shapes(100)[0]):
        (folder / f"{i}.png").write_bytes(encode(image * (RED if i % 2 else BLUE)))
        lines.append(f"{i}.png,{i % 2 if i < 20 else ''}")
    (folder / "labels.csv").write_text("\n".join(lines))
    run = tmp_path_factory.mktemp("editor")
    table = folder / "labels.csv"
    tfcgan.train(
        tfcgan.Settings("matchgan", folder, labels=table, steps=120, backbone=backbone), run
    )
    return run


@pytest.fixture(scope="session")
def exported(editor, tmp_path_factory):
    return tfcgan.export(editor, tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def exported_run(run, tmp_path_factory):
    return tfcgan.export(run, tmp_path_factory.mktemp("models"))
