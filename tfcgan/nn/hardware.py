"""Devices, precision and compilation, chosen by what the machine has."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfcgan.errors import TfcganError

BFLOAT16_CPU_FLAGS = {"avx512_bf16", "amx_bf16"}
BFLOAT16_GPU = (8, 0)


NVIDIA_DRIVER = Path("/proc/driver/nvidia")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    strategy: tf.distribute.Strategy
    precision: str
    xla: bool

    @classmethod
    def detect(cls) -> Hardware:
        """Every GPU, or else the CPU, of each machine in TF_CONFIG. Call it before all else."""
        gpus = tf.config.get_visible_devices("GPU")
        for gpu in gpus:
            with suppress(RuntimeError, ValueError):  # the caller has set the devices up already
                tf.config.experimental.set_memory_growth(gpu, True)
        if NVIDIA_DRIVER.exists() and not tf.config.list_physical_devices("GPU"):
            log.warning("TensorFlow cannot use this machine's NVIDIA card; install tfcgan[gpu].")
        if os.environ.get("TF_CONFIG"):
            strategy = _workers()
        else:
            devices = tf.config.list_logical_devices("GPU" if gpus else "CPU")
            strategy = mirrored(*(device.name for device in devices))
        # XLA makes convolutions on a CPU slower.
        return cls(strategy, best_precision(), xla=bool(gpus))

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync

    @property
    def is_chief(self) -> bool:
        return self.strategy.extended.should_checkpoint if self.is_cluster else True

    @property
    def is_cluster(self) -> bool:
        return isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    def from_chief(self, value: np.ndarray) -> np.ndarray:
        """Every machine calls this together, and gets the chief's value."""
        if not self.is_cluster:
            return value
        own = self.strategy.experimental_distribute_values_from_function(
            lambda place: tf.constant(0 * value if place.replica_id_in_sync_group else value)
        )
        return self.strategy.reduce("SUM", own, axis=None).numpy()

    def __str__(self) -> str:
        kind = tf.DeviceSpec.from_string(self.strategy.extended.worker_devices[0]).device_type
        return f"{self.replicas} {kind}, {self.precision}, XLA {'on' if self.xla else 'off'}"


def best_precision() -> str:
    if gpus := tf.config.get_visible_devices("GPU"):
        details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
        bfloat16 = all(d.get("compute_capability", (0, 0)) >= BFLOAT16_GPU for d in details)
    else:
        # Without instructions for it, bfloat16 is slower than float32.
        info = Path("/proc/cpuinfo")
        bfloat16 = info.exists() and bool(BFLOAT16_CPU_FLAGS & set(info.read_text().split()))
    return "mixed_bfloat16" if bfloat16 else "float32"


@cache
def _workers() -> tf.distribute.Strategy:
    log.info("Waiting for the other machines in TF_CONFIG.")
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (ValueError, RuntimeError, TypeError, AttributeError) as error:
        raise TfcganError(f"TF_CONFIG cannot be used: {error}") from error


@cache
def mirrored(*devices: str) -> tf.distribute.Strategy:
    """A second strategy on the same devices would reuse the first one's collective keys."""
    return tf.distribute.MirroredStrategy(devices)


@contextmanager
def precision(policy: str) -> Iterator[None]:
    """Layers made inside the block compute in this Keras dtype policy."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(policy)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


def float32_copy(
    network: keras.Model, build: Callable[..., keras.Model], *args: Any
) -> keras.Model:
    """The trained weights in the network that `build(*args)` makes, free of any strategy."""
    with precision("float32"):
        copy = build(*args)
    copy.set_weights(network.get_weights())
    return copy
