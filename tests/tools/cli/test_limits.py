"""A small file that asks for too much is refused at once, and for that reason.

The cases for source text are in tests/assembler/test_limits.py.
"""

import struct
import zlib
from resource import RLIMIT_AS, RLIMIT_CPU

import numpy as np
import pytest
from onnx import TensorProto
from toolchain import BAD_INPUT
from tools.onnx.networks import Network, save

pytestmark = pytest.mark.optimised

COORDINATES = "%%MatrixMarket matrix coordinate real general\n"


def refusal(lacuna, *arguments):
    limits = {RLIMIT_AS: 2 << 30, RLIMIT_CPU: 5}
    message = lacuna(*arguments, status=BAD_INPUT, limits=limits).stderr
    assert "memory" not in message
    assert len(message) < 20_000
    return message


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': True, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(64)


TENSOR_FILES = {
    "elements.npy": (npy((65536, 65536)), "truncated"),
    "wrapping.npy": (npy((65536,) * 4), "truncated"),
    "header.npy": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "truncated"),
    "array.mtx": ("%%MatrixMarket matrix array real general\n60000 60000\n1\n", "truncated"),
    "entries.mtx": (COORDINATES + "9 9 2000000000\n1 1 1\n", "truncated"),
    "columns.mtx": (COORDINATES + "1 4000000000 1\n1 1 1\n", "limit"),
    "expanded.mtx": (COORDINATES + "4000000000 60000000 1\n1 1 1\n", "limit"),
    "rows.smtx": ("4000000000, 1, 4000000000\n0\n0\n", "truncated"),
}


def assert_every_reader_refuses(lacuna, file, cause):
    lacuna.write("a.s", ".tensor x, f32[M, N]\nhalt\n")
    assert cause in refusal(lacuna, "unpack", file, "-o", "a.npy")
    for format_ in "rle", "nm(2:4)":
        assert cause in refusal(lacuna, "pack", file, "--format", format_, "-o", "a.lac")
    assert "error" in refusal(lacuna, "run", "a.s", "--in", f"x={file}")


@pytest.mark.parametrize("name", TENSOR_FILES)
def test_tensor_file(lacuna, name):
    contents, cause = TENSOR_FILES[name]
    assert_every_reader_refuses(lacuna, lacuna.write(name, contents), cause)


@pytest.mark.parametrize("format_", ["dense", "rle", "csc", "nm(2:4)"])
@pytest.mark.parametrize("rows", [1 << 26, 2**32 - 1])
def test_packed_file(lacuna, format_, rows):
    np.save(lacuna.folder / "a.npy", np.eye(4, dtype=np.float32))
    lacuna("pack", "a.npy", "--format", format_, "-o", "huge.lac")
    file = bytearray((lacuna.folder / "huge.lac").read_bytes())
    struct.pack_into("<I", file, 32, rows)
    struct.pack_into("<I", file, 16, zlib.crc32(file[20:]))
    assert_every_reader_refuses(lacuna, lacuna.write("huge.lac", file), "damaged")


def test_elf_file(lacuna):
    lacuna("as", lacuna.write("a.s", ".tensor x, u8[4]\nhalt\n"), "-o", "a.elf")
    elf = (lacuna.folder / "a.elf").read_bytes()
    segments, sections = struct.unpack_from("<II", elf, 28)
    data_segment_bytes, code_section_bytes = segments + 32 + 20, sections + 40 + 20
    tensor_length = elf.index(struct.pack("<II", 1, 4) + bytes(12)) + 4
    for offset, value, cause in [
        (data_segment_bytes, 0xE000_0000, "the most is 3221225472"),
        (data_segment_bytes, 0xFFFF_FFFF, "end of the address space"),
        (code_section_bytes, 0x4000_0000, "the most is 33554432"),
        (tensor_length, 0x7000_0000, "the most is 1073741824"),
    ]:
        lacuna.write("huge.elf", elf[:offset] + struct.pack("<I", value) + elf[offset + 4 :])
        assert cause in refusal(lacuna, "run", "huge.elf")


def huge_input(net, *shape):
    return net.input(net.normal(1), shape=shape)


def huge_weights(net):
    net.constants.append(TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[1 << 28]))
    return net.Relu("w")


MODELS = {
    "input": (lambda net: net.Relu(huge_input(net, 65536, 65536)), "1073741824"),
    "weights": (huge_weights, "takes 1073741824 bytes, not 0"),
    "expansion": (lambda net: net.Expand(net.normal(1), np.array([1 << 30])), "1073741824"),
    "range": (lambda net: net.Range(*np.int64([0, 1 << 29, 1])), "constants computed"),
    "padding": (
        lambda net: net.Pad(huge_input(net, 2), np.array([0, 1 << 27]), mode="wrap"),
        "error",
    ),
    "resizing": (
        lambda net: net.Resize(huge_input(net, 2), "", np.float32([1e8]), mode="cubic"),
        "constants computed",
    ),
    "running sum": (lambda net: net.CumSum(huge_input(net, 1 << 27), np.int64(0)), "error"),
}


@pytest.mark.parametrize("name", MODELS)
def test_model(lacuna, rng, name):
    build, cause = MODELS[name]
    net = Network(rng)
    assert cause in refusal(lacuna, "compile", save(lacuna, net.model(build(net))), "-o", "out")
