"""Arrays, sparse matrices and packed images, on their way into and out of the library."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lacuna import _core
from lacuna.config import FilePath
from lacuna.errors import Error

if TYPE_CHECKING:
    from scipy.sparse import csc_array


@runtime_checkable
class SparseLike(Protocol):
    """Any of SciPy's sparse arrays and matrices."""

    def tocoo(self) -> Any: ...
    def copy(self) -> Any: ...


class Packed:
    """A packed image, as `pack` makes it and a .lac file holds it."""

    def __init__(self, image: bytes) -> None:
        self._tensor = _core.Tensor.from_image(image)

    @staticmethod
    def load(path: FilePath) -> Packed:
        image = _core.Tensor.read(os.fsencode(path)).image()
        if image is None:
            raise Error(f"'{path}' is not a .lac file")
        return Packed(image)

    def save(self, path: FilePath) -> None:
        """As a .lac image, or expanded as .npy or .mtx."""
        self._tensor.save(os.fsencode(path))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.shape())

    @property
    def nbytes(self) -> int:
        return len(bytes(self))

    def to_sparse(self) -> csc_array[Any]:
        """As a matrix whose columns are the last axis. Compressed `csc` is never expanded."""
        return to_sparse(self._tensor)

    def __bytes__(self) -> bytes:
        return self._tensor.image() or b""

    def __reduce__(self) -> tuple[Any, ...]:
        return Packed, (bytes(self),)

    def __repr__(self) -> str:
        return f"<lacuna.Packed of shape {self.shape} in {self.nbytes} bytes>"


TensorLike: TypeAlias = ArrayLike | SparseLike | Packed | FilePath


def _plain_array(value: Any) -> NDArray[Any]:
    """Row-major, aligned, and of a type that the library reads. Copies only if it must."""
    array = np.asarray(value)
    dtype = array.dtype
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        # Other packages' floats, such as bfloat16, say that they fit.
        if not np.can_cast(dtype, np.float32):
            raise Error(f"its elements are {dtype}, and a tensor's are integers or real floats")
        return array.astype(np.float32, order="C")
    if dtype.isnative and array.flags.c_contiguous and array.flags.aligned:
        return array
    return array.astype(dtype.newbyteorder("="), order="C")


def to_tensor(value: TensorLike) -> _core.Tensor:
    if isinstance(value, np.ndarray):
        return _core.Tensor.from_array(_plain_array(value))
    if isinstance(value, Packed):
        return value._tensor
    if isinstance(value, str | os.PathLike):
        return _core.Tensor.read(os.fsencode(value))
    if not isinstance(value, SparseLike):
        return _core.Tensor.from_array(_plain_array(value))
    matrix = value.tocoo()
    if matrix.ndim != 2:
        return to_tensor(matrix.toarray())
    rows, columns = (indices.astype(np.uint32) for indices in (matrix.row, matrix.col))
    return _core.Tensor.from_entries(matrix.shape, rows, columns, _plain_array(matrix.data))


def detached(value: TensorLike) -> TensorLike:
    """The same input, whatever the caller then does to its arrays or its working folder."""
    if isinstance(value, str | os.PathLike):
        return Path(value).absolute()
    return value.copy() if isinstance(value, np.ndarray | SparseLike) else value


def to_tensors(inputs: Mapping[str, TensorLike]) -> dict[str, _core.Tensor]:
    tensors = {}
    for name, value in inputs.items():
        try:
            tensors[name] = to_tensor(value)
        except Error as error:
            raise Error(f"input '{name}': {error}") from None
    return tensors


def to_sparse(tensor: _core.Tensor) -> csc_array[Any]:
    from scipy.sparse import csc_array

    shape, rows, columns, values = tensor.entries()
    if values.dtype == np.float16:  # SciPy has no such matrices.
        values = values.astype(np.float32)
    return csc_array((values, (rows, columns)), shape=shape)


def pack(
    tensor: TensorLike,
    format: str,
    *,
    dtype: str | None = None,
    zero: int | None = None,
    prune: bool = False,
) -> Packed:
    """Packs as "rle", "csc", "nm(2:4)" and so on. `dtype` is one of Lacuna's, such as "i8"."""
    return Packed(to_tensor(tensor).pack(format, dtype, zero, prune).image() or b"")


def unpack(packed: Packed | FilePath) -> NDArray[Any]:
    """All the elements of an image, or of any tensor file."""
    return to_tensor(packed).elements()


def inspect(
    tensor: TensorLike, *, dtype: str | None = None, zero: int | None = None
) -> dict[str, Any]:
    """What `lacuna inspect --json` prints: sparsity, the size in each format, an image's parts."""
    return dict(json.loads(to_tensor(tensor).inspect(dtype, zero)))
