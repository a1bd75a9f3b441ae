"""Packed files, and the commands that write and read them."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from toolchain import ROOT

VECTORS = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted((ROOT / "tests" / "vectors").glob("*.json"))
    for case in json.loads(path.read_text())
]
VERSION_1 = Path(__file__).parent / "version_1"
IMAGE_START = 20


@pytest.mark.parametrize("case", VECTORS)
def test_vectors(files, case):
    array = np.reshape(case["input"], case["shape"])
    flags = ["--dtype", case["dtype"], "--zero", case["zero"]]
    if case.get("needs_prune"):
        assert "prune" in files.refusal(array, *flags, spec=case["format"])
        flags.append("--prune")
    packed = files.pack(array, case["format"], *flags)
    parts = files.inspect(packed)
    assert {key: parts[key] for key in case["expect"]} == case["expect"]
    expanded = np.reshape(case.get("decoded", array), case["shape"])
    assert_array_equal(files.unpack(packed), expanded)


@pytest.mark.parametrize("name", ["dense", "rle", "csc", "nm"])
def test_files_of_version_1_still_open(files, name):
    """These were written once, and must never be written again."""
    assert files.unpack(VERSION_1 / f"{name}.lac").tolist() == [
        [3, 5, 3, -7, 0, 3, 3, 3],
        [3, 3, 3, 3, 3, 3, 300, 3],
    ]


def test_an_nm_image_is_taken_as_it_is(files, rng):
    spec = "nm(channel=2:4 best(3), kernel=2:4)"
    first = files.pack(rng.integers(1, 99, (8, 16)), spec, "--prune")
    assert files.pack(first, spec, output="second.lac").read_bytes() == first.read_bytes()


def test_an_image_packs_to_another_format_and_keeps_its_zero(files):
    array = np.array([[9, 9, 1, 9], [0, 9, 9, 9]], np.uint8)
    again = files.pack(files.pack(array, "csc", "--zero", 9), "rle", output="again.lac")
    assert files.inspect(again)["zero"] == 9
    assert_array_equal(files.unpack(again), array, strict=True)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda file: b"x" + file[1:], "not a .lac file"),
        (lambda file: file[:8] + b"\2" + file[9:], "version 2"),
        (lambda file: file[:12], "truncated"),
        (lambda file: file[:-1], "truncated"),
        (lambda file: file + b"\0", "damaged"),
        (lambda file: file[:-5] + bytes([file[-5] ^ 1]) + file[-4:], "checksum"),
    ],
)
def test_damaged_files(files, lacuna, damage, cause):
    assert cause in files.refusal(
        lacuna.write("a.lac", damage((VERSION_1 / "csc.lac").read_bytes()))
    )


@pytest.mark.parametrize("name", ["rle", "csc", "nm"])
def test_a_right_checksum_is_not_trusted(lacuna, name):
    file = (VERSION_1 / f"{name}.lac").read_bytes()
    statuses = set()
    for place in range(0, len(file) - IMAGE_START, 3):
        image = bytearray(file[IMAGE_START:])
        image[place] ^= 0xFF
        lacuna.write(
            "a.lac", file[: IMAGE_START - 4] + struct.pack("<I", zlib.crc32(image)) + image
        )
        statuses.add(lacuna("inspect", "a.lac", "--json", status=None).status)
    assert 1 in statuses and statuses <= {0, 1}


@pytest.mark.parametrize(
    "spec, column, cause",
    [
        ("", 0, "expected a format"),
        ("coo", 0, "dense, rle, csc and nm"),
        ("dense(1)", 6, "no parameters"),
        ("csc(40)", 4, "threshold=PERCENT"),
        ("csc(threshold=)", 14, "expected a number"),
        ("csc(threshold=x)", 14, "'x' is not an integer"),
        ("csc(threshold=1:2)", 16, "one number"),
        ("rle(run=2, run=3)", 11, "twice"),
        ("rle(first=-1)", 10, "negative"),
        ("rle(run=2", 9, "expected ',' or ')'"),
        ("rle rle", 4, "the end of the format"),
        ("nm", 0, "nm(2:4)"),
        ("nm(row=2:4)", 3, "kernel, tap and channel"),
        ("nm(2:4, rank)", 8, "channel=2:4 rank"),
        ("nm(2:4 best)", 7, "best(N)"),
        ("nm(2:4 table(0x10000))", 13, "16 bits"),
    ],
)
def test_a_bad_format_gets_a_caret(files, spec, column, cause):
    first, text, caret = files.refusal(np.ones(4), spec=spec).splitlines()
    assert cause in first and (text, caret) == (f"  {spec}", " " * (2 + column) + "^")


def test_formats_take_any_case_and_spacing(files):
    packed = files.pack(np.ones((2, 4)), " NM ( Kernel = 1 : 2 , 2:4  RANK ) ", "--prune")
    assert files.inspect(packed)["format"] == "nm(kernel=1:2, channel=2:4 rank)"


def test_inspect_gives_the_sizes_that_pack_makes(files, lacuna, rng):
    array = (rng.integers(1, 99, (64, 64)) * (np.arange(64) % 4 == 1)).astype(np.int8)
    summary = files.inspect(array)
    assert (summary["nonzero"], summary["sparsity"]) == (1024, 0.75)
    assert summary["sizes"]["dense"] == 4096 and summary["sizes"]["nm(1:8)"] is None
    for spec in ["rle", "csc", "nm(2:4)", "nm(1:4)"]:
        assert summary["sizes"][spec] == files.pack(array, spec).stat().st_size - IMAGE_START
    marked = [
        line for line in lacuna("inspect", "in.npy").stdout.splitlines() if "smallest" in line
    ]
    assert [line.split()[0] for line in marked] == ["nm(1:4)"] == [summary["smallest"]]


def test_json_holds_values_that_are_not_finite(files):
    packed = files.pack(np.array([np.nan, -np.inf, 0, 0, 0], np.float32), "csc")
    assert files.inspect(packed)["data"] == ["nan", "-inf", 0]
