"""Devices, precision and compilation, chosen by what the machine has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

BFLOAT16_CPU_FLAGS = {"avx512_bf16", "amx_bf16"}
BFLOAT16_GPU = (8, 0)


@dataclass(frozen=True)
class Hardware:
    strategy: tf.distribute.Strategy
    precision: str
    xla: bool

    @classmethod
    def detect(cls) -> Hardware:
        """Every GPU, or else the CPU."""
        gpus = tf.config.get_visible_devices("GPU")
        if gpus:
            details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
            bfloat16 = all(d.get("compute_capability", (0, 0)) >= BFLOAT16_GPU for d in details)
        else:
            # Without instructions for it, bfloat16 is slower than float32.
            info = Path("/proc/cpuinfo")
            bfloat16 = info.exists() and bool(BFLOAT16_CPU_FLAGS & set(info.read_text().split()))
        devices = tf.config.list_logical_devices("GPU" if gpus else "CPU")
        strategy = mirrored(*(device.name for device in devices))
        # XLA makes convolutions on a CPU slower.
        return cls(strategy, "mixed_bfloat16" if bfloat16 else "float32", xla=bool(gpus))

    @property
    def replicas(self) -> int:
        return self.strategy.num_replicas_in_sync

    def __str__(self) -> str:
        kind = tf.DeviceSpec.from_string(self.strategy.extended.worker_devices[0]).device_type
        return f"{self.replicas} {kind}, {self.precision}, XLA {'on' if self.xla else 'off'}"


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
