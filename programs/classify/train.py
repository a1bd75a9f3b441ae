"""Trains the network of classify.s on Fashion-MNIST, and writes its weights and sample images.

    python train.py [DATASET_FOLDER]

The folder is by default that of Debian's dataset-fashion-mnist.
"""

import gzip
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

HERE = Path(__file__).parent
DATASET = Path("/usr/share/datasets/fashion-mnist")
PIXELS, HIDDEN, CLASSES = 28 * 28, 128, 10
DENSE_EPOCHS, SPARSE_EPOCHS = 4, 8
BATCH = 200
LEARNING_RATE = 2e-3
SAMPLE_IMAGES = 300


def read_dataset(folder: Path, part: str) -> tuple[Array, Array]:
    """The u8[N, 28, 28] images and u8[N] labels of the part "train" or "t10k"."""

    def read(name: str, header_bytes: int) -> Array:
        contents = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(contents, np.uint8, offset=header_bytes)

    return read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)


def two_of_four(weights: Array) -> Array:
    """A mask of the two largest of every four neighbouring weights."""
    groups = np.abs(weights).reshape(-1, 4)
    return (groups.argsort().argsort() >= 2).reshape(weights.shape)


class Parameter:
    """Values that Adam updates, under a mask."""

    def __init__(self, values: Array) -> None:
        self.values = values.astype(np.float32)
        self.mask = np.ones(values.shape, bool)
        self.mean = np.zeros_like(self.values)
        self.square = np.zeros_like(self.values)

    def update(self, gradient: Array, rate: float) -> None:
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient**2 - self.square)
        self.values -= rate * self.mean / (np.sqrt(self.square) + 1e-8)
        self.values *= self.mask


def train(images: Array, labels: Array) -> list[Array]:
    """Trains w1, b1, w2 and b2 dense, prunes the weights to 2:4, and trains what is left."""
    rng = np.random.default_rng(1)
    w1 = Parameter(rng.normal(0, (2 / PIXELS) ** 0.5, (HIDDEN, PIXELS)))
    w2 = Parameter(rng.normal(0, (2 / HIDDEN) ** 0.5, (CLASSES, HIDDEN)))
    b1, b2 = Parameter(np.zeros(HIDDEN)), Parameter(np.zeros(CLASSES))
    epochs = DENSE_EPOCHS + SPARSE_EPOCHS
    for epoch in range(epochs):
        if epoch == DENSE_EPOCHS:
            w1.mask, w2.mask = two_of_four(w1.values), two_of_four(w2.values)
        rate = LEARNING_RATE * (1 - epoch / epochs)
        for batch in rng.permutation(len(images)).reshape(-1, BATCH):
            x = images[batch].reshape(BATCH, PIXELS) / np.float32(255)
            hidden = np.maximum(x @ w1.values.T + b1.values, 0)
            scores = hidden @ w2.values.T + b2.values
            # The gradient of the cross-entropy is the softmax, less 1 at the right class.
            error = np.exp(scores - scores.max(axis=1, keepdims=True))
            error /= error.sum(axis=1, keepdims=True)
            error[np.arange(BATCH), labels[batch]] -= 1
            hidden_error = (error @ w2.values) * (hidden > 0)
            w2.update(error.T @ hidden, rate)
            b2.update(error.sum(axis=0), rate)
            w1.update(hidden_error.T @ x, rate)
            b1.update(hidden_error.sum(axis=0), rate)
    return [w1.values, b1.values, w2.values, b2.values]


@dataclass
class Network:
    """The tensors of classify.s. Each is saved under its name."""

    w1: Array
    b1: Array
    scale1: Array
    w2: Array
    b2: Array

    def hidden(self, images: Array) -> Array:
        # float64 holds these sums exactly, and multiplies far sooner than integers do.
        sums = images.reshape(-1, PIXELS).astype(float) @ self.w1.T + self.b1
        return np.asarray(np.rint(sums.astype(np.float32) * self.scale1).clip(0, 255), np.uint8)

    def scores(self, images: Array) -> Array:
        return np.asarray(self.hidden(images).astype(float) @ self.w2.T + self.b2, np.int32)


def quantise(parameters: list[Array], calibration: Array) -> Network:
    """Scales each hidden unit's weights apart, and the classes' together so that they compare."""
    w1, b1, w2, b2 = parameters
    w1_step = np.abs(w1).max(axis=1) / 127
    w2_step = np.abs(w2).max() / 127
    hidden_step = (calibration.reshape(-1, PIXELS) / 255 @ w1.T + b1).max() / 255
    sum_step = w1_step / 255
    return Network(
        w1=np.rint(w1 / w1_step[:, None]).astype(np.int8),
        b1=np.rint(b1 / sum_step).astype(np.int32),
        scale1=(sum_step / hidden_step).astype(np.float32),
        w2=np.rint(w2 / w2_step).astype(np.int8),
        b2=np.rint(b2 / (w2_step * hidden_step)).astype(np.int32),
    )


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DATASET
    images, labels = read_dataset(folder, "train")
    network = quantise(train(images, labels), calibration=images[:5000])
    for name, tensor in vars(network).items():
        np.save(HERE / f"{name}.npy", tensor)

    images, labels = read_dataset(folder, "t10k")
    np.save(HERE / "images.npy", images[:SAMPLE_IMAGES])
    np.save(HERE / "labels.npy", labels[:SAMPLE_IMAGES])
    right = np.count_nonzero(network.scores(images).argmax(axis=1) == labels)
    print(f"{right} of {len(labels)} test images right")


if __name__ == "__main__":
    main()
