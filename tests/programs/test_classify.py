import importlib.util

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toolchain import ROOT

FOLDER = ROOT / "programs" / "classify"
PROGRAM = FOLDER / "classify.s"
OUTPUTS = ["features", "scores", "predictions"]
IMAGES, LABELS = np.load(FOLDER / "images.npy"), np.load(FOLDER / "labels.npy")

spec = importlib.util.spec_from_file_location("train", FOLDER / "train.py")
train = importlib.util.module_from_spec(spec)
spec.loader.exec_module(train)
NETWORK = train.Network(
    *(np.load(FOLDER / f"{name}.npy") for name in train.Network.__annotations__)
)


def assert_equals_numpy(run, images):
    images = images.reshape(-1, 28, 28)
    scores = NETWORK.scores(images)
    assert_array_equal(run["features"], NETWORK.hidden(images), strict=True)
    assert_array_equal(run["scores"], scores, strict=True)
    assert_array_equal(run["predictions"], scores.argmax(axis=1))


def test_runs_with_no_flags_on_every_host(lacuna, host_target):
    run = lacuna.run(PROGRAM, "--check", *host_target, outputs=OUTPUTS)
    assert_equals_numpy(run, IMAGES)
    right = np.count_nonzero(run["predictions"] == LABELS)
    assert run.stdout == f"{right} of 300 images right ({right / 300:.1%})\n"
    used = run.profile["instructions"]["by_mnemonic"]
    assert {"rle_dec", "csc_load", "spmac", "rle_enc", "count.nz"} <= used.keys()


@pytest.mark.skipif(not train.DATASET.is_dir(), reason="dataset-fashion-mnist is not installed")
def test_all_test_images(lacuna):
    images, labels = train.read_dataset(train.DATASET, "t10k")
    run = lacuna.run(PROGRAM, inputs={"images": images, "labels": labels}, outputs=OUTPUTS)
    assert_equals_numpy(run, images)
    assert run.stdout == "8830 of 10000 images right (88.3%)\n"


@pytest.mark.parametrize(
    "images",
    [
        IMAGES[:0],
        IMAGES[:1],
        IMAGES[0],
        IMAGES[0].ravel(),
        IMAGES[:33].reshape(33, 784).astype(float),
        IMAGES[::-1, :, :, None],
    ],
    ids=lambda images: str(images.shape),
)
def test_images_in_any_shape_without_labels(lacuna, images):
    run = lacuna.run(PROGRAM, inputs={"images": images}, outputs=OUTPUTS)
    assert_equals_numpy(run, images)
    assert run.stdout.startswith(f"{images.size // 784} images classified")


def test_blank_and_full_images(lacuna):
    images = np.repeat(np.array([0, 255], np.uint8), 32 * 784).reshape(64, 784)
    assert_equals_numpy(lacuna.run(PROGRAM, inputs={"images": images}, outputs=OUTPUTS), images)


@pytest.mark.parametrize(
    "inputs, cause",
    [
        ({"images": IMAGES / 255}, "whole numbers from 0 to 255"),
        ({"images": IMAGES[:, :27]}, "784"),
        ({"images": IMAGES[:5], "labels": LABELS[:4]}, "labels"),
    ],
)
def test_wrong_inputs(lacuna, inputs, cause):
    assert cause in lacuna.run(PROGRAM, inputs=inputs, status=1).stderr
