"""The built-in digits, each given an ink, a weight and a slant: attributes to try editing on."""

import numpy as np
from scipy import ndimage

from tfcgan.data.dataset import Dataset, Split
from tfcgan.data.digits import read_digits
from tfcgan.data.framing import frame_all

STYLED_DIGITS = "styled-digits"
INKS = {"Red": (1, 0.25, 0.2), "Green": (0.25, 0.9, 0.3), "Blue": (0.3, 0.5, 1)}
WHITE = (1, 1, 1)
SIZE, SLANT, TEST_IMAGES = 32, 0.4, 500


def read_styled_digits(size: int | None) -> Dataset:
    rng = np.random.default_rng(0)
    digits = rng.permutation(read_digits(None).train.images[:][..., 0])
    count = len(digits)
    ink, (bold, slanted) = rng.integers(len(INKS) + 1, size=count), rng.integers(2, size=(2, count))
    shapes = np.stack([_style(*each) for each in zip(digits, bold, slanted, strict=True)])
    colours = np.array([*INKS.values(), WHITE], np.float32)[ink]
    images = frame_all((shapes[..., None] * colours[:, None, None]).astype(np.uint8), size or SIZE)
    labels = np.column_stack([ink[:, None] == range(len(INKS)), bold, slanted]).astype(np.int8)
    whole = Split(images, labels, np.arange(count))
    test, train = map(whole.take, np.split(whole.ids, [TEST_IMAGES]))
    return Dataset(STYLED_DIGITS, (*INKS, "Bold", "Slanted"), train, test, groups=(tuple(INKS),))


def _style(digit: np.ndarray, bold: bool, slanted: bool) -> np.ndarray:
    digit = np.pad(digit, (SIZE - len(digit)) // 2).astype(np.float32)
    # The writer's own slant is taken out, so that the attribute alone decides it.
    moments = np.cov(np.indices(digit.shape).reshape(2, -1), aweights=digit.ravel())
    shear = moments[0, 1] / moments[0, 0] + SLANT * slanted
    digit = ndimage.affine_transform(digit, [[1, 0], [shear, 1]], (0, -shear * SIZE / 2), order=1)
    return ndimage.grey_dilation(digit, 3) if bold else digit
