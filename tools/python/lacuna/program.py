"""Programs: from assembly, C, an ELF file or an ONNX model, to any number of runs."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from lacuna import _core
from lacuna.config import FilePath, MachineConfig, MachineLike, to_config
from lacuna.errors import CheckFailed, Error
from lacuna.machine import Machine, Result
from lacuna.tensors import TensorLike, detached, to_tensors

_PACKAGE = Path(_core.__file__).parent
#: The folder of the examples and the kernel library.
PROGRAMS = _PACKAGE / "share" / "lacuna" / "programs"
#: What messages call a program that was given as text.
TEXT_NAME = "<string>"

Source: TypeAlias = FilePath | Sequence[FilePath]
_Input = TypeVar("_Input")


def _is_text(source: Source) -> bool:
    if not isinstance(source, str):
        return False
    is_named_as_a_file = source.lower().endswith((".s", ".c", ".o", ".elf", ".onnx"))
    return "\n" in source or not (is_named_as_a_file or os.path.isfile(source))


def absolute_paths(paths: Source) -> tuple[Path, ...]:
    """A program may be built long after it was named, and from another folder."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(Path(path).absolute() for path in listed)


def _to_integer(value: object, legal: range, demand: str) -> int:
    if not hasattr(value, "__index__") or int(operator.index(value)) not in legal:
        raise Error(f"{demand}, not {value!r}")
    return int(operator.index(value))


def to_definition(name: str, value: object) -> int:
    demand = f"the symbol '{name}' takes an integer of 64 bits"
    return _to_integer(value, range(-(2**63), 2**63), demand)


def to_instruction_limit(value: object) -> int | None:
    demand = "max_instructions takes an integer from 0 to 2**63 - 1"
    return None if value is None else _to_integer(value, range(2**63), demand)


@dataclass(frozen=True)
class Recipe:
    """All that a program is built from."""

    files: tuple[Path, ...] = ()
    text: str | None = None
    include: tuple[Path, ...] = ()
    defines: Mapping[str, int] = field(default_factory=dict)
    inputs: Mapping[str, TensorLike] = field(default_factory=dict)
    machine: MachineConfig = field(default_factory=MachineConfig)
    weights: str | None = None
    prune: bool = False

    @staticmethod
    def of(
        source: Source,
        defines: Mapping[str, int] | None = None,
        inputs: Mapping[str, TensorLike] | None = None,
        machine: MachineLike | None = None,
        *,
        include: Source = (),
        weights: str | None = None,
        prune: bool = False,
    ) -> Recipe:
        is_text = _is_text(source)
        return Recipe(
            files=() if is_text else absolute_paths(source),
            text=str(source) if is_text else None,
            include=absolute_paths(include),
            defines={name: to_definition(name, value) for name, value in (defines or {}).items()},
            inputs={name: detached(value) for name, value in (inputs or {}).items()},
            machine=to_config(machine, MachineConfig()),
            weights=weights,
            prune=prune,
        )

    @cached_property
    def model_inputs(self) -> dict[str, list[str]]:
        """A model's inputs, each with its symbolic dimensions. Other programs have none."""
        if len(self.files) != 1 or self.files[0].suffix.lower() != ".onnx":
            return {}
        return dict(_core.model_inputs(os.fsencode(self.files[0])))

    def replace_inputs(
        self, defaults: Mapping[str, _Input], given: Mapping[str, _Input]
    ) -> dict[str, _Input]:
        """A model's input is replaced under its ONNX name or as `input0`, whichever it had."""
        if not defaults or given.keys() <= defaults.keys():
            return {**defaults, **given}
        aliases = {f"input{index}": name for index, name in enumerate(self.model_inputs)}
        aliases |= {name: name for name in self.model_inputs}
        replaced = {aliases.get(name, name) for name in given}
        kept = (name for name in defaults if aliases.get(name, name) not in replaced)
        return {**{name: defaults[name] for name in kept}, **given}


def _warn_of(simulation: _core.Simulation) -> None:
    if diagnostics := simulation.warnings():
        warnings.warn(diagnostics.rstrip(), SyntaxWarning, stacklevel=3)


class Program:
    """What `assemble` and `compile` return. Threads may share one.

    It is built again for each new set of input shapes, and keeps the last few builds.
    """

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._inputs = to_tensors(recipe.inputs)
        texts = {} if recipe.text is None else {TEXT_NAME: recipe.text}
        self._launcher = _core.Launcher.make(
            files=[os.fsencode(file) for file in recipe.files or texts],
            texts=texts,
            include_folders=[os.fsencode(folder) for folder in recipe.include],
            definitions=recipe.defines,
            tool_folder=os.fsencode(_PACKAGE / "bin"),
            weights=recipe.weights,
            prune=recipe.prune,
        )

    def run(
        self,
        inputs: Mapping[str, TensorLike] | None = None,
        /,
        *,
        machine: MachineLike | None = None,
        threads: int = 0,
        max_instructions: int | None = None,
        check: bool = False,
        **tensors: TensorLike,
    ) -> Result:
        """Runs to the end, with inputs by keyword, or in a mapping if their names do not suit.

        With 0 `threads`, large instructions use every core. `check` turns on the memory checker.
        """
        simulation = self._launch(
            {**(inputs or {}), **tensors}, machine, threads, max_instructions, check
        )
        _warn_of(simulation)
        try:
            Machine(simulation).run()
        except Error as trap:
            if check and (findings := simulation.findings()):
                raise CheckFailed(findings + str(trap)) from None
            raise
        if check and (findings := simulation.findings()):
            raise CheckFailed(findings.rstrip())
        return Result(simulation)

    def start(
        self,
        inputs: Mapping[str, TensorLike] | None = None,
        /,
        *,
        machine: MachineLike | None = None,
        threads: int = 0,
        max_instructions: int | None = None,
        **tensors: TensorLike,
    ) -> Machine:
        """Loads the inputs as `run` does, and stops before the first instruction."""
        simulation = self._launch(
            {**(inputs or {}), **tensors}, machine, threads, max_instructions, False
        )
        _warn_of(simulation)
        return Machine(simulation)

    def _launch(
        self,
        inputs: Mapping[str, TensorLike],
        machine: MachineLike | None,
        threads: int,
        max_instructions: int | None,
        check: bool,
    ) -> _core.Simulation:
        config = to_config(machine, self._recipe.machine)
        return self._launcher.launch(
            self._recipe.replace_inputs(self._inputs, to_tensors(inputs)),
            config._core,
            _to_integer(threads, range(2**31), "threads takes a count, or 0 for every core"),
            check,
            to_instruction_limit(max_instructions),
        )

    def _prepared(self) -> Program:
        self._launcher.prepare(self._inputs, self._recipe.machine._core)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._recipe,)

    def __repr__(self) -> str:
        names = ", ".join(file.name for file in self._recipe.files)
        return f"<lacuna.Program from {names or TEXT_NAME}>"


def assemble(
    source: Source,
    *,
    defines: Mapping[str, int] | None = None,
    include: Source = (),
    inputs: Mapping[str, TensorLike] | None = None,
    machine: MachineLike | None = None,
) -> Program:
    """Assembles text, or one or more .s, .c and .o files, or opens an ELF file.

    `inputs` and `machine` serve every run that does not replace them. If a dimension is still open,
    the first run's arrays give it, and errors in the source come to light then.
    """
    return Program(Recipe.of(source, defines, inputs, machine, include=include))._prepared()


def compile(
    model: FilePath,
    *,
    defines: Mapping[str, int] | None = None,
    inputs: Mapping[str, TensorLike] | None = None,
    machine: MachineLike | None = None,
    weights: str | None = None,
    prune: bool = False,
) -> Program:
    """Compiles a .onnx file, as `assemble` does source.

    `weights` forces one format on all weights, and `prune` lets it drop values.
    """
    recipe = Recipe.of(Path(model), defines, inputs, machine, weights=weights, prune=prune)
    return Program(recipe)._prepared()
