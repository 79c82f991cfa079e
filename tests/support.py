import gzip
import io
import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image
from safetensors.numpy import save_file

from tfcgan.nn.hardware import mirrored

ROOT = Path(__file__).parent.parent
REPLICAS = int(os.environ.get("REPLICAS", 2))


def shapes(count, size=16, seed=0):
    """Three classes on faint noise: a horizontal bar, a vertical bar and a diagonal one."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(count) % 3
    y, x = np.indices((size, size)) - size / 2
    lines = np.stack([y, x, (x - y) / 1.4])[labels] + rng.uniform(-2, 2, (count, 1, 1))
    images = 220 * np.exp(-(lines**2) / 3) + rng.uniform(0, 30, lines.shape)
    return images.astype(np.uint8)[..., None], labels


RED, BLUE = np.uint8([1, 0, 0]), np.uint8([0, 0, 1])
BAR = shapes(1, seed=4)[0][0]


def redness(image):
    image = np.asarray(image)
    return image[..., 0].mean() - image[..., 2].mean()


def idx_bytes(array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def write_idx_folder(folder, train, test=None):
    folder.mkdir(exist_ok=True)
    for name, split in ("train", train), ("t10k", test):
        if split:
            images = split[0][..., 0] if split[0].shape[-1] == 1 else split[0]
            (folder / f"{name}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx_bytes(images)))
            (folder / f"{name}-labels-idx1-ubyte").write_bytes(idx_bytes(split[1]))
    return folder


def write_backbone(folder, config, weights):
    (folder / "config.json").write_text(json.dumps(config))
    save_file({name: np.float32(w) for name, w in weights.items()}, folder / "model.safetensors")
    return folder


def write_resnet(folder):
    """A ResNet of one block, with random weights under timm's names."""
    rng, weights = np.random.default_rng(0), {}
    for conv, norm, shape in (
        ("conv1", "bn1", (8, 3, 7, 7)),
        ("layer2.0.conv1", "layer2.0.bn1", (16, 8, 3, 3)),
        ("layer2.0.conv2", "layer2.0.bn2", (16, 16, 3, 3)),
        ("layer2.0.downsample.0", "layer2.0.downsample.1", (16, 8, 1, 1)),
    ):
        weights[f"{conv}.weight"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        for name in "weight", "bias", "running_mean", "running_var":
            weights[f"{norm}.{name}"] = rng.uniform(0.5, 1, shape[0])
    weights |= {"fc.weight": rng.normal(size=(5, 16)), "fc.bias": rng.normal(size=5)}
    return write_backbone(folder, {"architecture": "resnet"}, weights)


def encode(image, kind="PNG", **options):
    buffer = io.BytesIO()
    Image.fromarray(image.squeeze()).save(buffer, kind, **options)
    return buffer.getvalue()


def decode(content):
    return np.atleast_3d(Image.open(io.BytesIO(content)))


def read_json(path):
    return json.loads(path.read_text())


def last_checkpoint(run):
    with np.load(max((run / "checkpoints").glob("*.npz"))) as stored:
        return [stored[name] for name in stored if name != "history"]


def command(*words, **options):
    return subprocess.run(
        [sys.executable, *map(str, words)], capture_output=True, text=True, cwd=ROOT, **options
    )


def on_cpus(count):
    return mirrored(*(device.name for device in tf.config.list_logical_devices("CPU")[:count]))


def moments_after_training(build, batches, replicas):
    """Adam's first moments, which are linear in the gradients, and all that is not trained."""
    strategy = on_cpus(replicas)
    keras.utils.set_random_seed(0)
    with strategy.scope():
        model = build()
        model.compile()
    model.fit(batches, verbose=0, shuffle=False)
    moments = [m for player in model.players.values() for m in player.optimizer._momentums]
    statistics = [w for w in model.non_trainable_weights if "moving" in w.name]
    return [variable.numpy() for variable in moments + statistics]


def assert_alike(found, wanted, tolerance):
    """Each array is within `tolerance` of its twin, relative to the twin's size."""
    assert any(np.any(array) for array in wanted)
    largest = max(map(np.linalg.norm, wanted))
    for a, b in zip(found, wanted, strict=True):
        # A bias before a norm has no gradient, only rounding.
        floor = 1e-3 * largest if np.linalg.norm(b) < 1e-6 * largest else 1e-6
        assert np.linalg.norm(a - b) <= tolerance * np.linalg.norm(b) + floor, a.shape


class ServedModel:
    """An export, loaded in a v1 session as TF Serving loads it."""

    def __init__(self, folder):
        self.session = tf.compat.v1.Session(graph=tf.Graph())
        with self.session.graph.as_default():
            self.meta = tf.compat.v1.saved_model.load(self.session, ["serve"], str(folder))

    def __call__(self, signature, **inputs):
        definition = self.meta.signature_def[signature]
        assert set(inputs) == set(definition.inputs)
        return self.session.run(
            {name: tensor.name for name, tensor in definition.outputs.items()},
            {definition.inputs[name].name: value for name, value in inputs.items()},
        )
