import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfcgan.data.batches import shuffled


@given(st.integers(1, 40), st.integers(1, 70), st.integers(0, 9))
def test_every_pass_holds_each_row_once(count, batch_size, seed):
    rows = shuffled(count, batch_size, seed)
    passes = np.concatenate([rows(step) for step in range(count)]).reshape(batch_size, count)
    assert (np.sort(passes) == np.arange(count)).all()


def test_a_batch_follows_from_the_seed_and_the_step():
    walked = [shuffled(50, 8, 1)(step) for step in range(20)]
    np.testing.assert_array_equal(shuffled(50, 8, 1)(19), walked[19])
    assert not np.array_equal(shuffled(50, 8, 2)(19), walked[19])
