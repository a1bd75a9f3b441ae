"""A machine's parameters."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from lacuna import _core
from lacuna.errors import Error, SourceError

FilePath: TypeAlias = str | os.PathLike[str]
Setting: TypeAlias = int | float | bool | str


def setting_text(value: object) -> str:
    """As a machine file writes it."""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _assignments(settings: Mapping[str, Setting]) -> list[str]:
    return [f"{key}={setting_text(value)}" for key, value in settings.items()]


@contextlib.contextmanager
def _as_plain_errors() -> Iterator[None]:
    """The library lists a machine's faults as it does a source's, ready for a terminal."""
    try:
        yield
    except SourceError as error:
        raise Error(re.sub("(?m)^lacuna: error: ", "", str(error))) from None


class MachineConfig(Mapping[str, int | float | bool]):
    """A preset or a machine file, then `settings` such as {"mac.rows": 16}, checked as a whole.

    It maps every key to its value, and never changes.
    """

    def __init__(
        self, source: FilePath = "default", settings: Mapping[str, Setting] | None = None
    ) -> None:
        with _as_plain_errors():
            self._core = _core.MachineConfig.load(os.fsencode(source), _assignments(settings or {}))

    @classmethod
    def _from_toml(cls, toml: str, settings: Mapping[str, Setting]) -> MachineConfig:
        config = cls.__new__(cls)
        with _as_plain_errors():
            config._core = _core.MachineConfig.parse(toml, "machine", _assignments(settings))
        return config

    def __or__(self, settings: Mapping[str, Setting]) -> MachineConfig:
        """The same machine with these keys changed."""
        return self._from_toml(self.to_toml(), settings)

    def to_toml(self) -> str:
        """A machine file with every key and its meaning."""
        return self._core.to_toml()

    @cached_property
    def _values(self) -> dict[str, int | float | bool]:
        return dict(self._core.items())

    def __getitem__(self, key: str) -> int | float | bool:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_toml, (self.to_toml(), {})

    def __repr__(self) -> str:
        default = MachineConfig()
        changes = {key: value for key, value in self.items() if value != default[key]}
        return f"MachineConfig('default', {changes})"


MachineLike: TypeAlias = MachineConfig | FilePath | Mapping[str, Setting]


def to_config(machine: MachineLike | None, base: MachineConfig) -> MachineConfig:
    """Bare settings change `base`, and anything else replaces it."""
    if machine is None:
        return base
    if isinstance(machine, MachineConfig):
        return machine
    return base | machine if isinstance(machine, Mapping) else MachineConfig(machine)
