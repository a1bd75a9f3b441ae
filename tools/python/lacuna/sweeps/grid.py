"""A sweep's axes, checked, and the points that they span."""

import contextlib
import difflib
import itertools
import math
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from lacuna.config import MachineConfig, Setting, setting_text
from lacuna.errors import Error
from lacuna.program import to_definition

MAX_POINTS = 1_000_000

#: The axes that are neither a machine's key nor a symbol.
MACHINE, WEIGHTS = "machine", "weights"
#: On the axis of weights, the compiler's own choice for each layer.
AUTO = "auto"

_DEFAULTS = MachineConfig()

#: A value for each axis.
Point: TypeAlias = tuple[Setting, ...]


def is_machine_key(axis: str) -> bool:
    return axis in _DEFAULTS


def is_symbol(axis: str) -> bool:
    return not is_machine_key(axis) and axis not in (MACHINE, WEIGHTS)


def _check_name(axis: str, dimensions: Collection[str]) -> None:
    if is_machine_key(axis) or axis in dimensions:
        return
    if "." in axis:
        nearest = difflib.get_close_matches(axis, _DEFAULTS, n=1, cutoff=0)[0]
        raise Error(f"a machine has no key '{axis}'; did you mean '{nearest}'?")
    if not re.fullmatch(r"[A-Za-z_][\w$]*", axis, re.ASCII):
        raise Error(f"the axis '{axis}' is neither a machine's key nor a symbol")


def to_number(text: str) -> int | float | None:
    with contextlib.suppress(ValueError):
        return int(text, 0)
    with contextlib.suppress(ValueError):
        return float(text)
    return None


def to_machine_value(key: str, value: object) -> Setting:
    """One form for 8, 8.0 and "8", so that a point is known again however it was written.

    What is of the wrong type for the key becomes text, or else `True` would pass for 1.
    """
    kind, text = type(_DEFAULTS[key]), setting_text(value)
    if text.lower() in ("true", "false"):
        return text.lower() == "true" if kind is bool else text.lower()
    number = to_number(text)
    if number is None:
        return text
    if not abs(number) < 2**53:
        raise Error(f"the axis '{key}' has a value that no machine can have")
    number = float(number) if kind is float or number % 1 else int(number)
    return str(number) if kind is bool else number


def _to_value(axis: str, value: object) -> Setting:
    if is_symbol(axis):
        return to_definition(axis, value)
    if axis == WEIGHTS and value is None:
        return AUTO
    return to_machine_value(axis, value) if is_machine_key(axis) else setting_text(value)


def _values_of(axis: str, given: object) -> list[Setting]:
    is_single = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    listed: Any = [given] if is_single else given
    values = [
        value.item() if isinstance(value, np.generic) else value
        for value in itertools.islice(listed, MAX_POINTS + 1)
    ]
    if not values or "" in values:
        raise Error(f"the axis '{axis}' lacks a value")
    if axis == MACHINE and not all(isinstance(value, str | os.PathLike) for value in values):
        raise Error(f"the axis '{axis}' takes the names of presets and machine files")
    return list(dict.fromkeys(_to_value(axis, value) for value in values))


class Grid:
    def __init__(self, axes: Mapping[str, object], dimensions: Collection[str]) -> None:
        """`dimensions` are a model's, whose names may be any text."""
        for axis in axes:
            _check_name(axis, dimensions)
        self.axes = {axis: _values_of(axis, values) for axis, values in axes.items()}
        if math.prod(map(len, self.axes.values())) > MAX_POINTS:
            raise Error(f"the grid has more than the limit of {MAX_POINTS} points")

    def points(self) -> list[Point]:
        """The last axis varies fastest."""
        return list(itertools.product(*self.axes.values()))

    def grouped_by_build(self, points: Iterable[Point]) -> list[Point]:
        """Points that differ only in their machine come together, and can share one build."""
        shaping = [
            index for index, axis in enumerate(self.axes) if is_symbol(axis) or axis == WEIGHTS
        ]
        return sorted(points, key=lambda point: [point[index] for index in shaping])
