import os

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import pytest
import tensorflow as tf
from hypothesis import settings
from support import shapes, write_idx_folder

import tfcgan
from tfcgan.data.digits import read_digits

# Every run in the tests is therefore on two replicas.
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits():
    return read_digits(None)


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
