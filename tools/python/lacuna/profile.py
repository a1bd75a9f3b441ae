"""A run's profile as objects, as tables, and as the command line's reports."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from lacuna import _core
from lacuna.errors import require_modules

if TYPE_CHECKING:
    import pandas as pd


class Counters:
    """What a whole run, a line or a region did."""

    #: The same as `--json` writes it.
    data: dict[str, Any]

    @property
    def instructions(self) -> int:
        return int(self.data["instructions"])

    @property
    def cycles(self) -> int:
        return int(self.data["cycles"]["total"])

    @property
    def energy_pj(self) -> float:
        return float(self.data["energy_pj"]["total"])

    @property
    def stalls(self) -> Mapping[str, int]:
        """Cycles by cause. A line leaves out the counters that are 0, here and below."""
        return dict(self.data["cycles"]["stalls"])

    @property
    def macs(self) -> Mapping[str, float]:
        """`dense`, `issued`, `effectual`, and the array's `utilisation`."""
        return dict(self.data["macs"])

    @property
    def bytes(self) -> Mapping[str, int]:
        """Bytes moved, such as `dram_read`."""
        return dict(self.data["bytes"])

    def to_row(self) -> dict[str, Any]:
        """The counters side by side, under names such as `cycles` and `macs.dense`."""
        row = {
            "cycles": self.cycles,
            "energy_pj": self.energy_pj,
            "instructions": self.instructions,
        }
        groups = {
            "macs": self.macs,
            "bytes": self.bytes,
            "work": self.data["cycles"]["work"],
            "stalls": self.stalls,
            "energy_pj": self.data["energy_pj"],
        }
        for group, parts in groups.items():
            row |= {f"{group}.{part}": value for part, value in parts.items() if part != "total"}
        return row


class Line(Counters):
    """A line of source that ran."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.file: str = data["file"]
        self.line: int = data["line"]
        self.label: str = data["label"]
        self.text: str = data["text"]

    def to_row(self) -> dict[str, Any]:
        place = {"file": self.file, "line": self.line, "label": self.label, "text": self.text}
        return place | super().to_row()

    def __repr__(self) -> str:
        return f"<lacuna.Line {self.file}:{self.line} {self.text!r}: {self.cycles} cycles>"


class Region(Counters):
    """A part that the program marked, such as a model's layer, with the regions within it."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.name: str = data["name"]
        self.depth: int = data["depth"]
        self.entries: int = data["entries"]

    def to_row(self) -> dict[str, Any]:
        return {"name": self.name, "depth": self.depth, "entries": self.entries} | super().to_row()

    def __repr__(self) -> str:
        return f"<lacuna.Region {self.name!r}: {self.cycles} cycles>"


class Profile(Counters):
    """`print` shows it as `lacuna profile` does, and a notebook as its HTML report."""

    def __init__(self, core: _core.Profile) -> None:
        self._core = core
        self.data = json.loads(core.to_json())

    @property
    def instructions(self) -> int:
        return int(self.data["instructions"]["total"])

    @property
    def bound(self) -> str:
        """The unit or the stall that bounds the program."""
        return str(self.data["bound"]["by"])

    @cached_property
    def lines(self) -> list[Line]:
        return [Line(line) for line in self.data["lines"]]

    @cached_property
    def regions(self) -> list[Region]:
        return [Region(region) for region in self.data["regions"]]

    def to_frame(
        self, by: Literal["line", "region", "tensor", "unit", "mnemonic", "label"] = "line"
    ) -> pd.DataFrame:
        """A table with a row for each line, or region, and so on."""
        require_modules("a profile's table", "pandas")
        import pandas as pd

        match by:
            case "line" | "region":
                parts = self.lines if by == "line" else self.regions
                zeros = dict.fromkeys(self.to_row(), 0)
                rows = [zeros | part.to_row() for part in parts]
                places = [key for key in (rows[0] if rows else ()) if key not in zeros]
                return pd.DataFrame(rows, columns=[*places, *zeros])
            case "tensor":
                return pd.DataFrame(self.data["tensors"])
            case "unit":
                units = self.data["units"]
                return pd.DataFrame([{"unit": name, **use} for name, use in units.items()])
            case "mnemonic" | "label":
                columns = {key: self.data[key][f"by_{by}"] for key in ("instructions", "cycles")}
                return pd.DataFrame(columns).rename_axis(by).reset_index()
        raise ValueError(
            f"a profile has rows by line, region, tensor, unit, mnemonic or label, not {by!r}"
        )

    def to_text(self, *, colour: bool = False) -> str:
        return self._core.to_text(colour)

    def to_json(self) -> str:
        return self._core.to_json()

    def to_html(self) -> str:
        return self._core.to_html()

    def to_callgrind(self) -> str:
        return self._core.to_callgrind()

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return (
            f"<lacuna.Profile: {self.instructions} instructions, {self.cycles} cycles, "
            f"{self.energy_pj:.0f} pJ, bound by {self.bound}>"
        )

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )
