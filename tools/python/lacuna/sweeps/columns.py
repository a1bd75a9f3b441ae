"""The columns of a sweep's table: their names, their types, and their values as read back."""

from collections.abc import Iterable

from lacuna import _core
from lacuna.config import setting_text
from lacuna.profile import Profile
from lacuna.sweeps.grid import is_machine_key, is_symbol, to_machine_value, to_number

#: The results that follow the axes.
SUMMARY: dict[str, type] = {
    "cycles": int,
    "energy_pj": float,
    "instructions": int,
    "bound": str,
    "exit_code": int,
    "output": str,
    "error": str,
    "sweep": str,
}
#: Those and the profile's counters. Any other column is an axis, or the user's own.
RESULTS = SUMMARY | {
    name: float if name.startswith("energy_pj.") or name == "macs.utilisation" else int
    for name in Profile(_core.Profile.empty()).to_row()
    if name not in SUMMARY
}


def common_type(values: Iterable[object]) -> type:
    """Of an axis, whose failed points may have values of any type."""
    types = set(map(type, values))
    if len(types) == 1:
        return types.pop()
    return float if types == {int, float} else str


def from_cell(column: str, cell: object) -> object:
    """The value that was saved, whatever type its neighbours or another tool gave the column.

    pandas, for one, turns integers into floats once a failed row leaves a gap among them.
    """
    if is_machine_key(column):
        return to_machine_value(column, cell)
    kind = RESULTS.get(column, int if is_symbol(column) else str)
    text = setting_text(cell)
    if kind is not int:
        return kind(text)
    number = to_number(text)
    if number is None or number % 1 != 0:
        raise ValueError(f"'{text}' is not an integer")
    return int(number)
