"""A sweep's results, and the CSV or Parquet file that keeps them from one run to the next."""

from __future__ import annotations

import csv
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lacuna.config import setting_text
from lacuna.errors import Error, require_modules
from lacuna.sweeps.files import replacing
from lacuna.sweeps.grid import Grid, Point
from lacuna.sweeps.job import Row

if TYPE_CHECKING:
    import pandas as pd

#: The results that follow the axes. Counters whose names have a dot come after them.
RESULTS: dict[str, type] = {
    "cycles": int,
    "energy_pj": float,
    "instructions": int,
    "bound": str,
    "exit_code": int,
    "output": str,
    "error": str,
    "sweep": str,
}
_DTYPES = {int: "Int64", float: "Float64", bool: "boolean", str: "string"}
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_NEEDS_APOSTROPHE = tuple("=+-@\t\r\n'")
# The csv module reads no field of over 131,072 characters.
MAX_ERROR_CHARACTERS = 10_000
#: Saving rewrites the file, and may take this share of the time.
SAVING_SHARE = 0.05


def _to_cell(value: object) -> str:
    if isinstance(value, str):
        return "'" + value if value.startswith(_NEEDS_APOSTROPHE) else value
    return "" if value is None else setting_text(value)


def _from_cell(cell: str, kind: type) -> object:
    if kind is bool:
        return bool(["false", "true"].index(cell.lower()))
    return cell.removeprefix("'") if kind is str else kind(cell)


class Table:
    def __init__(self, grid: Grid, identity: str, path: Path | None) -> None:
        if clashes := [axis for axis in grid.axes if axis in RESULTS]:
            raise Error(f"the axis '{clashes[0]}' has the name of one of the table's results")
        self._grid = grid
        self._identity = identity
        self._types = {axis: type(values[0]) for axis, values in grid.axes.items()} | RESULTS
        self._path = path
        self._is_saved = False
        self._next_save = 0.0
        self.rows: dict[Point, Row] = {}
        if path is None:
            return
        if path.suffix.lower() not in (".csv", ".parquet"):
            raise Error(f"cannot write '{path}': a table's name must end in .csv or .parquet")
        self._is_csv = path.suffix.lower() == ".csv"
        if not self._is_csv:
            require_modules("a Parquet table", "pyarrow")
        if path.is_file() and path.stat().st_size > 0:
            self._resume(path)
        self.save()

    def add(self, point: Point, results: Row) -> None:
        row: Row = (
            dict(zip(self._grid.axes, point, strict=True)) | results | {"sweep": self._identity}
        )
        if row.get("error"):
            row["error"] = row["error"][:MAX_ERROR_CHARACTERS]
        self.rows[point] = row
        self._is_saved = False

    def to_frame(self, points: Iterable[Point]) -> pd.DataFrame:
        import pandas as pd

        rows = [self.rows[point] for point in points]
        return pd.DataFrame(
            {
                column: pd.Series(
                    [row.get(column) for row in rows], dtype=_DTYPES[self._type_of(column)]
                )
                for column in self._columns()
            }
        )

    def save_if_due(self) -> None:
        start = time.monotonic()
        if start >= self._next_save:
            self.save()
            self._next_save = start + (time.monotonic() - start) / SAVING_SHARE

    def save(self) -> None:
        """In the grid's order, then the rows of points that an earlier, wider grid had."""
        if self._path is None or self._is_saved:
            return
        points = dict.fromkeys([*filter(self.rows.__contains__, self._grid.points()), *self.rows])
        with replacing(self._path) as file:
            self._write(file, points)
        self._is_saved = True

    def _type_of(self, column: str) -> type:
        is_real = column.startswith("energy_pj.") or column == "macs.utilisation"
        return self._types.get(column, float if is_real else int)

    def _columns(self) -> list[str]:
        return list(dict.fromkeys([*self._types, *max(self.rows.values(), key=len, default={})]))

    def _write(self, path: Path, points: Iterable[Point]) -> None:
        if not self._is_csv:
            self.to_frame(points).to_parquet(path, index=False)
            return
        columns = self._columns()
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(columns)
            writer.writerows(
                [_to_cell(self.rows[point].get(column)) for column in columns] for point in points
            )

    def _read(self, path: Path) -> tuple[list[str], list[dict[str, Any]]]:
        """The columns, and each row's cells that are not empty."""
        if not self._is_csv:
            import pyarrow.parquet

            table = pyarrow.parquet.read_table(path)
            return table.column_names, [
                {column: value for column, value in row.items() if value is not None}
                for row in table.to_pylist()
            ]
        with path.open(encoding="utf-8-sig", newline="") as file:
            columns, *lines = filter(None, csv.reader(file))
        return columns, [
            {
                column: _from_cell(cell, self._type_of(column))
                for column, cell in zip(columns, line, strict=True)
                if cell
            }
            for line in lines
        ]

    def _resume(self, path: Path) -> None:
        try:
            columns, rows = self._read(path)
        except OSError as error:
            raise Error(f"cannot read '{path}': {error.strerror or error}") from None
        except (ValueError, csv.Error):
            columns, rows = [], []
        axes = self._grid.axes.keys()
        if not self._types.keys() <= set(columns) or not all(
            row.get("sweep") == self._identity and axes <= row.keys() for row in rows
        ):
            raise Error(
                f"'{path}' is not a table of this sweep: it is damaged, or its program, inputs, "
                "machine or axes are others; remove it, or name another file"
            )
        self.rows = {tuple(row[axis] for axis in axes): row for row in rows}
