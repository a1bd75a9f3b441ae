import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + data


@pytest.mark.parametrize("dtype", DTYPES)
def test_either_byte_order_in_fortran_order(files, rng, dtype):
    array = rng.integers(0, 100, (3, 4, 2, 5)).astype(dtype)
    for order in "<>":
        read = files.unpack(np.asfortranarray(array.astype(order + dtype)))
        assert_array_equal(read, array, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (7,), (70, 33), (2, 35, 3)])
def test_writes_what_numpy_would_read_in_any_shape(files, rng, shape):
    array = np.asarray(rng.normal(size=shape), ">f4", order="F")
    assert_array_equal(files.unpack(array), array.astype("<f4"), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(files, lacuna, version):
    array = np.arange(6).reshape(2, 3)
    assert_array_equal(files.unpack(lacuna.write("a.npy", saved(array, version))), array)


def test_header_from_another_writer(files, lacuna):
    header = '{"shape":(2L,1L),"fortran_order":False,"descr":"=u1"}\n'
    assert files.unpack(lacuna.write("a.npy", with_header(header, b"\5\6"))).tolist() == [[5], [6]]


@pytest.mark.parametrize(
    "contents, cause",
    [
        (b"", "it is empty"),
        (b"1, 2, 3", "not a .npy file"),
        (b"PK\3\4....", ".npz"),
        (b"\x1f\x8b....", "gunzip"),
        (b"\x93NUMPY\4\0\0\0", "version 4.0"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "ends in its header"),
        (saved(np.ones(2, complex)), "complex"),
        (saved(np.ones(2, "i4,f4")), "records"),
        (saved(np.array(["text"])), "its dtype is 'U4'"),
        (saved(np.array([None])), "Python objects"),
        (saved(np.ones((1,) * 5)), "5 axes"),
        (saved(np.ones((3, 4)))[:-1], "shape is [3, 4], but it ends after 11 elements"),
        (with_header("{'descr': '<f4', 'shape': (1,)}"), "header is damaged"),
        (with_header("{'descr': 'u1', 'fortran_order': False, 'shape': (-1,)}"), "damaged"),
        (with_header("{'descr': 'u1', 'fortran_order': False, 'shape': (4294967296,)}"), "limit"),
        (
            with_header(f"{{'descr': 'f8', 'fortran_order': True, 'shape': {(2**31,) * 4}}}"),
            "truncated",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(files, lacuna, contents, cause):
    message = files.refusal(lacuna.write("bad.npy", contents))
    assert "bad.npy" in message and cause in message
