"""Cycles against energy, and the points that nothing beats in both."""

from __future__ import annotations

import os
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from lacuna.config import FilePath
from lacuna.errors import Error, require_modules
from lacuna.sweeps.files import replacing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

#: With more values than this, an axis's colours get a scale and not a legend.
MAX_LEGEND_ENTRIES = 10
#: Values that lie further apart get a logarithmic scale.
MAX_LINEAR_RATIO = 20
PJ_PER_MICROJOULE = 1e6


def _successful(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["error"].isna()]


def pareto_front(table: pd.DataFrame, x: str = "cycles", y: str = "energy_pj") -> pd.DataFrame:
    """The rows for which no other is lower in one column and at least as low in the other."""
    ordered = _successful(table).reset_index(drop=True).sort_values([x, y], kind="stable")
    distinct = ordered.drop_duplicates([x, y])
    front = distinct[distinct[y] == distinct[y].cummin()].drop_duplicates(y)
    is_on_front = ordered.set_index([x, y]).index.isin(front.set_index([x, y]).index)
    return _successful(table).iloc[ordered.index[is_on_front]]


def check_plot(path: FilePath | None, colour: str | None, columns: Container[str]) -> None:
    """Raises what can be known before a sweep has run."""
    require_modules("a plot", "matplotlib")
    if colour is not None and colour not in columns:
        raise Error(f"the table has no column '{colour}' to colour its points by")
    if path is None:
        return
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise Error(f"cannot write '{path}': a plot's name must end in .png, .svg or .pdf")
    if not os.access(Path(path).resolve().parent, os.W_OK):
        raise Error(f"cannot write '{path}': its folder is missing or read-only")


def plot_sweep(
    table: pd.DataFrame, path: FilePath | None = None, *, colour: str | None = None
) -> Figure:
    """Plots each point's cycles against its energy, with the Pareto front, and saves it if asked.

    `colour` names a column to tell the points apart by.
    """
    check_plot(path, colour, table.columns)
    from matplotlib.figure import Figure

    points = _successful(table)
    if points.empty:
        raise Error("no point of the sweep succeeded, so there is nothing to plot")

    def place(rows: pd.DataFrame) -> tuple[pd.Series[float], pd.Series[float]]:
        return rows["cycles"].astype(float), rows["energy_pj"].astype(float) / PJ_PER_MICROJOULE

    figure = Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
    axes = figure.add_subplot(xlabel="cycles", ylabel="energy (µJ)")
    for values, set_scale in zip(place(points), (axes.set_xscale, axes.set_yscale), strict=True):
        if 0 < values.min() < values.max() / MAX_LINEAR_RATIO:
            set_scale("log")
    axes.grid(which="both", alpha=0.2)
    if colour is None:
        axes.scatter(*place(points), s=18)
    elif points[colour].nunique() > MAX_LEGEND_ENTRIES and points[colour].dtype.kind in "iuf":
        figure.colorbar(
            axes.scatter(*place(points), s=18, c=points[colour].astype(float)), label=colour
        )
    else:
        for value, rows in points.groupby(colour, sort=False):
            # Matplotlib reads what lies between dollar signs as a formula.
            axes.scatter(*place(rows), s=18, label=f"{colour} = {value}".replace("$", r"\$"))
    axes.step(
        *place(pareto_front(table)),
        "o-",
        where="post",
        color="black",
        fillstyle="none",
        linewidth=1,
        label="Pareto front",
    )
    axes.legend()

    if path is not None:
        with replacing(Path(path)) as file:
            figure.savefig(file, format=Path(path).suffix[1:].lower())
    return figure
