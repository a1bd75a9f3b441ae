"""A table as a CSV or a Parquet file.

Each remembers the columns that the user added to the file that it read, and writes them back
untouched. `origins` has the place that each row had in that file, or None for a new row.
"""

from __future__ import annotations

import csv
from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lacuna.config import setting_text
from lacuna.errors import Error, require_modules

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_NEEDS_APOSTROPHE = tuple("=+-@\t\r\n'")


def _to_cell(value: object) -> str:
    if isinstance(value, str):
        return "'" + value if value.startswith(_NEEDS_APOSTROPHE) else value
    return setting_text(value)


class CsvFormat:
    def __init__(self) -> None:
        self._added: list[tuple[str, list[str]]] = []

    def read(self, path: Path, own: Container[str]) -> dict[str, list[Any]]:
        """The sweep's `own` columns, with None for an empty cell."""
        with path.open(encoding="utf-8-sig", newline="") as file:
            transposed = zip(*filter(None, csv.reader(file)), strict=True)
            columns = [(name, cells) for name, *cells in transposed]
        self._added = [(name, cells) for name, cells in columns if cells and name not in own]
        return {
            name: [cell.removeprefix("'") or None for cell in cells]
            for name, cells in columns
            if name in own
        }

    def write(self, path: Path, frame: pd.DataFrame, origins: Sequence[int | None]) -> None:
        columns = [
            [name, *map(_to_cell, values.to_numpy(object, na_value=""))]
            for name, values in frame.items()
        ]
        for name, cells in self._added:
            columns.append([name, *("" if origin is None else cells[origin] for origin in origins)])
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(zip(*columns, strict=True))


class ParquetFormat:
    def __init__(self) -> None:
        require_modules("a Parquet table", "pyarrow")
        self._added: list[tuple[Any, Any]] = []

    def read(self, path: Path, own: Container[str]) -> dict[str, list[Any]]:
        """The sweep's `own` columns, with None for an empty cell."""
        import pyarrow.parquet

        table = pyarrow.parquet.read_table(path)
        columns = list(zip(table.schema, table.columns, strict=True))
        self._added = [
            (field, cells) for field, cells in columns if cells and field.name not in own
        ]
        return {field.name: cells.to_pylist() for field, cells in columns if field.name in own}

    def write(self, path: Path, frame: pd.DataFrame, origins: Sequence[int | None]) -> None:
        import pyarrow.parquet

        table = pyarrow.Table.from_pandas(frame, preserve_index=False)
        places = pyarrow.array(origins, pyarrow.int64())
        for field, cells in self._added:
            table = table.append_column(field.with_nullable(True), cells.take(places))
        pyarrow.parquet.write_table(table, path)


def format_of(path: Path) -> CsvFormat | ParquetFormat:
    match path.suffix.lower():
        case ".csv":
            return CsvFormat()
        case ".parquet":
            return ParquetFormat()
    raise Error(f"cannot write '{path}': a table's name must end in .csv or .parquet")
