"""A program on a machine: under way, and finished."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from lacuna import _core
from lacuna.profile import Profile
from lacuna.tensors import TensorLike, to_sparse, to_tensors

if TYPE_CHECKING:
    from scipy.sparse import csc_array

# How long the library runs before Python looks for Ctrl-C.
SLICE_SECONDS = 0.1


@dataclass(frozen=True)
class Step:
    """One instruction, and what it changed."""

    #: How many instructions came before it.
    number: int
    pc: int
    word: int
    instruction: str
    file: str
    line: int
    #: A scalar register's new value, or in words what a tensor register now describes.
    registers: dict[str, int | str]
    #: The bytes that it wrote, by address.
    memory: dict[int, bytes]


class _State:
    """What can be read of any machine."""

    def __init__(self, simulation: _core.Simulation) -> None:
        self._simulation = simulation

    def keys(self) -> list[str]:
        """The names of the program's tensors."""
        return self._simulation.tensor_names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def sparse(self, name: str) -> csc_array[Any]:
        """A tensor as a SciPy matrix. Compressed `csc` is never expanded on the way."""
        return to_sparse(self._simulation.read(name, False))

    @property
    def registers(self) -> dict[str, int]:
        """The scalar registers by ABI name, as signed numbers."""
        return self._simulation.registers()

    @property
    def stdout(self) -> str:
        return self._simulation.output(1)

    @property
    def stderr(self) -> str:
        return self._simulation.output(2)


class Result(_State):
    """A finished run. `result[name]` is a tensor, as a read-only array."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        array = self._simulation.read(name, True).elements()
        array.flags.writeable = False
        return array

    @property
    def exit_code(self) -> int:
        return self._simulation.exit_code() or 0

    @cached_property
    def profile(self) -> Profile:
        return Profile(self._simulation.profile())

    def __repr__(self) -> str:
        return f"<lacuna.Result: exit code {self.exit_code}, tensors {self.keys()}>"


class Machine(_State):
    """A run to step through. `machine[name]` is a copy of a tensor, and can be assigned to.

    Threads that share one take turns.
    """

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._simulation.read(name, False).elements()

    def __setitem__(self, name: str, value: TensorLike) -> None:
        self._simulation.write(name, to_tensors({name: value})[name])

    def step(self) -> Step:
        """Executes one instruction. Results and counters are those of a free run."""
        return Step(*self._simulation.step())

    def run(self, until: str | int | None = None, *, seconds: float = math.inf) -> bool:
        """Runs to the end, or to the next arrival at a label or address.

        Returns False if about `seconds` passed first. After that, or Ctrl-C, it can go on.
        """
        address = self.address_of(until) if isinstance(until, str) else until
        if address is not None and address == self.pc and self.exit_code is None:
            self.step()
        deadline = time.monotonic() + seconds
        while not self._simulation.advance(min(seconds, SLICE_SECONDS), address):
            if time.monotonic() >= deadline:
                return False
        return True

    def snapshot(self) -> _core.Snapshot:
        return self._simulation.snapshot()

    def restore(self, snapshot: _core.Snapshot) -> None:
        """Takes a snapshot of any machine with the same build of the program, and parameters."""
        self._simulation.restore(snapshot)

    def address_of(self, symbol: str) -> int:
        return self._simulation.address_of(symbol)

    def read_memory(self, address: int, size: int) -> bytes:
        return self._simulation.read_memory(address, size)

    @property
    def pc(self) -> int:
        return self._simulation.position()[0]

    @property
    def instructions(self) -> int:
        return self._simulation.position()[1]

    @property
    def cycle(self) -> int:
        return self._simulation.position()[2]

    @property
    def exit_code(self) -> int | None:
        """None until the program has exited."""
        return self._simulation.exit_code()

    @property
    def profile(self) -> Profile:
        """Of the run so far, with what is in flight counted to its end."""
        return Profile(self._simulation.profile())

    def __repr__(self) -> str:
        return f"<lacuna.Machine at {self.pc:#010x}, after {self.instructions} instructions>"
