import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfcgan import Schema
from tfcgan.data.framing import CENTRE
from tfcgan.methods.matchgan.editor import paste
from tfcgan.methods.matchgan.edits import apply, parse

FACES = Schema(["Black", "Blond", "Brown", "Male", "très âgé"], [["Black", "Blond", "Brown"]])


@given(
    st.dictionaries(st.sampled_from(FACES.names[2:]), st.integers(0, 100)),
    st.sampled_from(["", " ", "\t "]),
)
def test_an_edit_string_gives_its_values(values, space):
    text = ",".join(f"{space}{name}{space}={space}{v / 100:g}" for name, v in values.items())
    wanted = [values.get(name, -100) / 100 for name in FACES.names]
    np.testing.assert_allclose(parse(text + space, FACES), wanted, 1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Bald=1", "unknown attribute .*Bald.*known: Black, Blond"),
        ("Male", "malformed"),
        ("Male=", "malformed"),
        ("Male=1.5", "from 0 to 1"),
        ("Male=-1", "from 0 to 1"),
        ("Male=nan", "malformed"),
        ("Male=1,Male=0", "Male is set twice"),
        ("Black=1,Blond=1", "Black, Blond, Brown exclude each other"),
    ],
)
def test_a_bad_edit_is_refused_by_name(text, cause):
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        parse(text, FACES)


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("", [1, 0, 0, 1, 0]),
        ("Blond=1", [0, 1, 0, 1, 0]),
        ("Blond=0.25,Male=0", [0.75, 0.25, 0, 0, 0]),
        ("Blond=0", [1, 0, 0, 1, 0]),
        ("Black=0", [0, 0, 0, 1, 0]),
    ],
)
def test_the_rest_of_a_group_gives_way(text, target):
    current = tf.constant([[1.0, 0, 0, 1, 0]])
    np.testing.assert_allclose(apply(parse(text, FACES)[None], current, FACES), [target])


def test_a_photo_keeps_its_detail_its_alpha_and_its_far_edges():
    photo = np.random.default_rng(0).integers(50, 200, (300, 100, 4), np.uint8)
    added = paste(photo, tf.fill((16, 16, 3), 20 / 127.5), CENTRE).numpy().astype(int) - photo
    assert (added[100:200, :, :3] == 20).all()
    assert not added[..., 3].any()
    assert not added[:70].any()
    assert np.abs(np.diff(added, axis=0)).max() <= 2
