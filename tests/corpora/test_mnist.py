import numpy as np

from msnn.corpora import mnist


def test_the_real_images_match_their_labels(real_data):
    train, test = mnist.load()
    assert (train.pixels.shape, test.pixels.shape) == ((60_000, 28, 28), (10_000, 28, 28))
    assert (train.pixels.dtype, train.labels.dtype) == (np.uint8, np.int64)
    means = np.array([train.pixels[train.labels == digit].mean(0) for digit in range(10)])
    distances = ((test.pixels[:500, None] - means) ** 2).sum((2, 3))
    assert (distances.argmin(1) == test.labels[:500]).mean() > 0.7
