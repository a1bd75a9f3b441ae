"""A sweep's results, kept in a file from one run to the next."""

from __future__ import annotations

import csv
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from lacuna.config import setting_text
from lacuna.errors import Error
from lacuna.sweeps.columns import RESULTS, SUMMARY, common_type, from_cell
from lacuna.sweeps.files import replacing
from lacuna.sweeps.formats import format_of
from lacuna.sweeps.grid import Grid, Point
from lacuna.sweeps.job import Job, Row

if TYPE_CHECKING:
    import pandas as pd

_DTYPES = {int: "Int64", float: "Float64", bool: "boolean", str: "string"}
# The csv module reads no field of over 131,072 characters.
MAX_ERROR_CHARACTERS = 10_000
#: Saving rewrites the file, and may take this share of the time.
SAVING_SHARE = 0.05


class Table:
    def __init__(self, grid: Grid, job: Job, path: Path | None) -> None:
        if clashes := [axis for axis in grid.axes if axis in RESULTS]:
            raise Error(f"the axis '{clashes[0]}' has the name of one of the table's results")
        self._grid = grid
        self._job = job
        self._path = path
        self._is_saved = False
        self._next_save = 0.0
        #: Where each point was in the file that is resumed.
        self._origins: dict[Point, int] = {}
        self.rows: dict[Point, Row] = {}
        if path is None:
            return
        self._format = format_of(path)
        if path.is_file() and path.stat().st_size > 0:
            self._resume(path)
        self.save()

    def add(self, point: Point, results: Row) -> None:
        row: Row = dict(zip(self._grid.axes, point, strict=True)) | results
        row["sweep"] = self._job.identity(row)
        if row.get("error"):
            row["error"] = row["error"][:MAX_ERROR_CHARACTERS]
        self.rows[point] = row
        self._is_saved = False

    def to_frame(self, points: Iterable[Point]) -> pd.DataFrame:
        import pandas as pd

        rows = [self.rows[point] for point in points]
        columns = {}
        for column in (*self._grid.axes, *RESULTS):
            values = [row.get(column) for row in rows]
            kind = RESULTS.get(column) or common_type(values or self._grid.axes[column])
            if kind is str:
                values = [None if value is None else setting_text(value) for value in values]
            columns[column] = pd.Series(values, dtype=_DTYPES[kind])
        return pd.DataFrame(columns)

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
            self._format.write(file, self.to_frame(points), list(map(self._origins.get, points)))
        self._is_saved = True

    def _read(self, path: Path) -> list[Row] | None:
        """None unless the file is a table of this sweep."""
        axes = self._grid.axes.keys()
        try:
            columns = self._format.read(path, axes | RESULTS.keys())
            rows = [
                {
                    column: from_cell(column, cell)
                    for column, cell in zip(columns, cells, strict=True)
                    if cell is not None
                }
                for cells in zip(*columns.values(), strict=True)
            ]
        except OSError as error:
            raise Error(f"cannot read '{path}': {error.strerror or error}") from None
        except (ValueError, csv.Error, Error):
            return None
        is_ours = columns.keys() >= axes | SUMMARY.keys() and all(
            axes <= row.keys() and self._job.has_made(row) for row in rows
        )
        return rows if is_ours else None

    def _resume(self, path: Path) -> None:
        rows = self._read(path)
        if rows is None:
            raise Error(
                f"'{path}' is not a table of this sweep: it is damaged, or its program, inputs, "
                "machine or axes are others; remove it, or name another file"
            )
        for origin, row in enumerate(rows):
            point = tuple(row[axis] for axis in self._grid.axes)
            self.rows[point] = row
            self._origins[point] = origin
