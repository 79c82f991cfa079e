import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import ndimage, special, stats
from support import write_backbone

from tfcgan import TfcganError
from tfcgan.labels import pretrained
from tfcgan.nn import backbones

IMAGES = np.random.default_rng(0).integers(256, size=(3, 16, 16, 3), dtype=np.uint8)
NORMAL = (IMAGES / 255 - backbones.MEAN) / backbones.DEVIATION


def test_a_resnet_agrees_with_numpy(backbone):
    w = load_file(backbone / "model.safetensors")

    def conv(x, name, norm, stride):
        kernel = w[f"{name}.weight"]
        size = kernel.shape[-1]
        x = np.pad(x, [(0, 0), *[(size // 2,) * 2] * 2, (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))
        x = np.einsum("bhwcyx,ocyx->bhwo", windows[:, ::stride, ::stride], kernel)
        x = (x - w[f"{norm}.running_mean"]) / np.sqrt(w[f"{norm}.running_var"] + 1e-5)
        return x * w[f"{norm}.weight"] + w[f"{norm}.bias"]

    x = ndimage.maximum_filter(conv(NORMAL, "conv1", "bn1", 2).clip(0), (1, 3, 3, 1))[:, ::2, ::2]
    inner = conv(x, "layer2.0.conv1", "layer2.0.bn1", 2).clip(0)
    inner = conv(inner, "layer2.0.conv2", "layer2.0.bn2", 1)
    x = (inner + conv(x, "layer2.0.downsample.0", "layer2.0.downsample.1", 2)).clip(0)
    found = backbones.load(backbone, 16, "float32")(IMAGES)
    np.testing.assert_allclose(found, x.mean(axis=(1, 2)), atol=1e-4)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.15)])
def test_a_dinov2_agrees_with_numpy(tmp_path, dtype, tolerance):
    rng, at, patches = np.random.default_rng(0), "encoder.layer.0", "embeddings.patch_embeddings"
    shapes = {"embeddings.cls_token": (1, 1, 8), "embeddings.position_embeddings": (1, 5, 8)}
    shapes |= {f"{at}.layer_scale{i}.lambda1": 8 for i in (1, 2)}
    attention = [f"{at}.attention.attention.{part}" for part in ("query", "key", "value")]
    layers = dict.fromkeys([f"{at}.norm1", f"{at}.norm2", "layernorm"], (8,))
    layers |= dict.fromkeys([*attention, f"{at}.attention.output.dense"], (8, 8))
    layers |= {f"{at}.mlp.fc1": (9, 8), f"{at}.mlp.fc2": (8, 9)}
    for name, shape in (layers | {f"{patches}.projection": (8, 3, 8, 8)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[0]}
    w = {name: rng.normal(0, 0.5, shape) for name, shape in shapes.items()}
    config = {"model_type": "dinov2", "hidden_size": 8, "num_attention_heads": 2, "patch_size": 8}
    write_backbone(tmp_path, config | {"num_hidden_layers": 1, "layer_norm_eps": 1e-6}, w)

    def dense(x, name):
        return x @ w[f"{name}.weight"].reshape(-1, x.shape[-1]).T + w[f"{name}.bias"]

    def norm(x, name):
        return stats.zscore(x, axis=-1) * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = NORMAL.reshape(3, 2, 8, 2, 8, 3).transpose(0, 1, 3, 5, 2, 4).reshape(3, 4, -1)
    x = np.hstack([w["embeddings.cls_token"].repeat(3, 0), dense(x, f"{patches}.projection")])
    x += w["embeddings.position_embeddings"]
    q, k, v = (dense(norm(x, f"{at}.norm1"), name).reshape(3, 5, 2, 4) for name in attention)
    looks = special.softmax(np.einsum("bihc,bjhc->bhij", q, k) / 2, axis=-1)
    mixed = np.einsum("bhij,bjhc->bihc", looks, v).reshape(3, 5, 8)
    x += dense(mixed, f"{at}.attention.output.dense") * w[f"{at}.layer_scale1.lambda1"]
    hidden = dense(norm(x, f"{at}.norm2"), f"{at}.mlp.fc1")
    x += dense(hidden * special.ndtr(hidden), f"{at}.mlp.fc2") * w[f"{at}.layer_scale2.lambda1"]
    x = norm(x, "layernorm")
    found = backbones.load(tmp_path, 16, dtype)(IMAGES)
    np.testing.assert_allclose(found, np.hstack([x[:, 0], x[:, 1:].mean(axis=1)]), atol=tolerance)


def test_only_the_default_backbone_may_be_missing(tmp_path, caplog):
    assert pretrained.available(None) == ""
    assert "without a pretrained backbone" in caplog.text
    with pytest.raises(TfcganError, match="no/model is no folder"):
        pretrained.available("no/model")
    with pytest.raises(TfcganError, match=r"must hold the config\.json"):
        pretrained.Backbone(str(tmp_path))


def test_features_are_cached_and_a_damaged_cache_is_mended(backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    embed, rows = pretrained.Backbone(str(backbone)), np.arange(3)
    first = embed(IMAGES, rows)
    (stored,) = tmp_path.rglob("*.npy")
    stored.write_bytes(b"cut")
    np.testing.assert_array_equal(embed(IMAGES, rows), first)
    embed.network = None
    np.testing.assert_array_equal(embed(IMAGES, rows), first)
