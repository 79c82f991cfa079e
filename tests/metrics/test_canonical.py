import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file

from tfcgan import TfcganError
from tfcgan.metrics import lpips
from tfcgan.metrics.perception import Perception
from tfcgan.nn import backbones


def write_graph(path, activation):
    """With the names of the 2015 graph."""
    with tf.Graph().as_default() as graph:
        x = tf.multiply(tf.zeros((1, 299, 299, 3)), 2, name="Mul")
        tf.nn.avg_pool2d(activation(x), 299, 1, "VALID", name="pool_3")
        tf.constant(np.eye(3, 4, dtype=np.float32), name="softmax/weights")
    path.write_bytes(graph.as_graph_def().SerializeToString())
    return path


def test_an_inception_graph_is_run_from_its_file(tmp_path, backbone):
    perception = Perception(str(backbone), write_graph(tmp_path / "a.pb", tf.nn.relu), None)
    features = perception.of_fake(np.full((2, 8, 8, 3), [192, 160, 0], np.uint8))
    np.testing.assert_allclose(perception.logits(features), [[0.5, 0.25, 0, 0]] * 2, atol=1e-3)
    assert "comparable" not in perception.name
    with pytest.raises(TfcganError, match="is not Inception"):
        Perception(str(backbone), write_graph(tmp_path / "b.pb", tf.exp), None)


@pytest.mark.skipif("VGG16" not in os.environ, reason="set VGG16 to a folder of timm's VGG16")
def test_lpips_agrees_with_the_lpips_package(backbone, monkeypatch):
    import lpips as package
    import torch

    monkeypatch.setattr(lpips, "VGG", os.environ["VGG16"])
    # The package's own weights file is in a format that PyTorch now opens only when told to.
    monkeypatch.setattr(torch, "load", partial(torch.load, weights_only=False))
    theirs = package.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    weights = load_file(Path(os.environ["VGG16"]) / backbones.FILES[1])
    theirs.net.load_state_dict(
        {
            key: torch.tensor(weights[f"features.{key.partition('.')[2]}"])
            for key in theirs.net.state_dict()
        }
    )
    images = np.random.default_rng(0).integers(256, size=(2, 3, 64, 64, 3), dtype=np.uint8)
    wanted = theirs(*torch.tensor(images).permute(0, 1, 4, 2, 3) / 127.5 - 1).detach().ravel()
    ours = Perception(str(backbone), None, Path(package.__file__).parent / "weights/v0.1/vgg.pth")
    np.testing.assert_allclose(ours.distances(*images), wanted, rtol=1e-3)
