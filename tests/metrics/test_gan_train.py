import numpy as np

from tfcgan.metrics.accuracy import confusion_counts
from tfcgan.metrics.gan_train import quick_accuracy


def test_a_collapsed_generator_teaches_little(digits):
    real, test = (
        digits.train.take(np.arange(0, 5_000, 5)),
        digits.train.take(np.arange(1, 5_000, 5)),
    )
    collapsed = real.images[100 * real.labels]  # one real image of each class, many times
    assert quick_accuracy(real.images, real.labels, test) > 0.9
    assert quick_accuracy(collapsed, real.labels, test) < 0.6


def test_confusion_has_the_first_list_in_its_rows():
    counts = confusion_counts(np.array([0, 0, 1]), np.array([1, 1, 1]), 2)
    np.testing.assert_array_equal(counts, [[0, 2], [0, 1]])
