"""What travels to a worker, and how a worker turns a point into a row."""

import dataclasses
import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from lacuna import _core
from lacuna.config import MachineConfig, Setting
from lacuna.errors import Error
from lacuna.machine import SLICE_SECONDS, Machine
from lacuna.profile import Profile
from lacuna.program import TEXT_NAME, Program, Recipe, to_instruction_limit
from lacuna.sweeps.bundle import Bundle, below
from lacuna.sweeps.grid import AUTO, MACHINE, WEIGHTS, Grid, Point, is_machine_key, is_symbol
from lacuna.tensors import SparseLike, TensorLike, to_tensor

#: The results of one point, by column.
Row: TypeAlias = dict[str, Any]
#: No column: the build's warnings travel in a row, to be shown where the sweep was started.
WARNINGS = "build warnings"

KEPT_PROGRAMS = 16
#: A row keeps the end of what the program printed.
MAX_OUTPUT_CHARACTERS = 1000


def can_prune(weights: Setting | None) -> bool:
    return str(weights).strip().lower().startswith("nm")


def _contents_of(value: TensorLike) -> Iterator[bytes]:
    tensor = to_tensor(value)
    if image := tensor.image():
        yield image
        return
    yield repr(tensor.shape()).encode()
    for array in tensor.entries()[1:] if isinstance(value, SparseLike) else [tensor.elements()]:
        yield array.dtype.str.encode()
        yield array.tobytes()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()[:15]


class Job:
    """A sweep, whole: nothing in it refers to this computer's disk."""

    def __init__(
        self, recipe: Recipe, grid: Grid, files: tuple[Path, ...], max_instructions: int | None
    ) -> None:
        self.version = _core.version
        self.axes = list(grid.axes)
        self.max_instructions = to_instruction_limit(max_instructions)
        self.machines = {name: MachineConfig(str(name)) for name in grid.axes.get(MACHINE, [])}

        self.bundle = Bundle(recipe.include)
        text = None if recipe.text is None else recipe.text.encode()
        sources = recipe.files or (Path.cwd() / TEXT_NAME,)
        for source in sources:
            self.bundle.add_program(source, text)
        for file in files:
            self.bundle.add_program(file)
        inputs = dict(sorted(recipe.inputs.items()))
        for name, value in inputs.items():
            if isinstance(value, str | os.PathLike):
                inputs[name] = file = Path(value).absolute()
                self.bundle.add_data(file)
        self.recipe = dataclasses.replace(recipe, files=sources, text=None, inputs=inputs)
        # The letter keeps a spreadsheet from taking it for a number.
        self._identity = "s" + _digest(self._deciding_parts())
        # A machine file decides only its own rows, so that the axis can gain and lose files.
        self._identities = {
            name: f"{self._identity}-{_digest([config.to_toml().encode()])}"
            for name, config in self.machines.items()
            if name not in _core.preset_names()
        }

    def identity(self, row: Row) -> str:
        """Stands for all that decides a row, other than its values along the axes."""
        return self._identities.get(row.get(MACHINE, ""), self._identity)

    def has_made(self, row: Row) -> bool:
        """A machine file that is not on the axis now is checked when it returns."""
        return str(row.get("sweep")).startswith(self.identity(row))

    def _deciding_parts(self) -> Iterator[bytes]:
        recipe = self.recipe
        settings = (
            self.version,
            sorted(self.axes),
            self.max_instructions,
            sorted(recipe.defines.items()),
            recipe.machine.to_toml(),
            recipe.weights,
            recipe.prune,
        )
        yield repr(settings).encode()
        yield from self.bundle.files.values()
        for name, value in recipe.inputs.items():
            yield name.encode()
            if isinstance(value, Path):
                yield self.bundle.files[os.path.normpath(value)]
            else:
                yield from _contents_of(value)


class Stopped(Exception):
    """The sweep or the worker ended while a point was running."""


class Evaluator:
    """A job laid out in a folder of its own. Threads may share one."""

    def __init__(self, job: Job, parent_folder: str | None = None) -> None:
        if job.version != _core.version:
            raise Error(f"a worker has Lacuna {_core.version}, and the sweep is for {job.version}")
        self._job = job
        self._closed = threading.Event()
        self._folder = tempfile.TemporaryDirectory(prefix="lacuna-sweep-", dir=parent_folder)
        self._root = Path(self._folder.name).absolute()
        job.bundle.lay_out(self._root)
        self._program = functools.lru_cache(KEPT_PROGRAMS)(self._make_program)

    def close(self) -> None:
        """Also stops the points that are running."""
        self._closed.set()
        self._program.cache_clear()
        self._folder.cleanup()

    def evaluate(self, point: Point) -> Row:
        row: Row = {}
        try:
            machine = self._start(dict(zip(self._job.axes, point, strict=True)))
            row[WARNINGS] = self._with_own_paths(machine._simulation.warnings().rstrip())
            return row | self._finish(machine)
        except Error as error:
            # Closing takes the files away, which is no fault of the point.
            self._stop_if_closed()
            return row | {"error": self._with_own_paths(str(error))}
        except MemoryError:
            return {"error": "out of memory"}

    def _with_own_paths(self, message: str) -> str:
        """As the files are named where the sweep was started."""
        return message.replace(str(self._root), "")

    def _stop_if_closed(self) -> None:
        if self._closed.is_set():
            raise Stopped

    def _make_program(self, symbols: tuple[tuple[str, int], ...], weights: str | None) -> Program:
        recipe, root = self._job.recipe, self._root
        return Program(
            dataclasses.replace(
                recipe,
                files=tuple(below(root, file) for file in recipe.files),
                include=tuple(below(root, folder) for folder in self._job.bundle.folders),
                defines={**recipe.defines, **dict(symbols)},
                inputs={
                    name: below(root, value) if isinstance(value, Path) else value
                    for name, value in recipe.inputs.items()
                },
                weights=None if weights == AUTO else weights,
                prune=recipe.prune and can_prune(weights),
            )
        )

    def _start(self, values: dict[str, Setting]) -> Machine:
        self._stop_if_closed()
        job = self._job
        base = job.machines[values[MACHINE]] if MACHINE in values else job.recipe.machine
        config = base | {axis: value for axis, value in values.items() if is_machine_key(axis)}
        symbols = tuple((axis, value) for axis, value in values.items() if is_symbol(axis))
        program = self._program(symbols, values.get(WEIGHTS, job.recipe.weights))
        return Machine(program._launch({}, config, 1, job.max_instructions, False))

    def _finish(self, machine: Machine) -> Row:
        while not machine.run(seconds=SLICE_SECONDS):
            self._stop_if_closed()

        profile = Profile(machine._simulation.totals())
        status = machine.exit_code
        return profile.to_row() | {
            "bound": profile.bound,
            "exit_code": status,
            "output": machine.stdout.rstrip()[-MAX_OUTPUT_CHARACTERS:] or None,
            "error": f"the program exited with status {status}" if status else None,
        }
