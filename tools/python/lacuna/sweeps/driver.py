"""`lacuna.sweep`: finds the points that are still to do, has them run, and fills the table."""

from __future__ import annotations

import contextlib
import dataclasses
import sys
import warnings
from collections.abc import Generator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from lacuna.config import FilePath, MachineConfig, MachineLike, to_config
from lacuna.errors import Error, require_modules
from lacuna.program import Program, Recipe, Source, absolute_paths
from lacuna.sweeps.files import locked
from lacuna.sweeps.grid import MACHINE, WEIGHTS, Grid, Point, is_symbol
from lacuna.sweeps.job import WARNINGS, Evaluator, Job, Row, can_prune
from lacuna.sweeps.table import Table
from lacuna.tensors import TensorLike

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client


def _finished_rows(
    job: Job, points: list[Point], cluster: Client | str | None, workers: int | None
) -> Generator[dict[Point, Row]]:
    if not points:
        return
    if workers == 0:
        with contextlib.closing(Evaluator(job)) as evaluator:
            for point in points:
                yield {point: evaluator.evaluate(point)}
        return
    require_modules("a sweep", "distributed")
    from lacuna.sweeps.cluster import connected, run_points

    with connected(cluster, workers) as client:
        yield from run_points(client, job, points)


def _fill(
    table: Table, batches: Generator[dict[Point, Row]], total: int, done: int, progress: bool | None
) -> None:
    from tqdm import tqdm

    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    bar = tqdm(total=total, initial=done, unit="point", disable=not progress)
    shown = set()
    with bar, contextlib.closing(batches):
        try:
            for batch in batches:
                for point, row in batch.items():
                    diagnostics = row.pop(WARNINGS, "")
                    table.add(point, row)
                    if diagnostics and diagnostics not in shown:
                        shown.add(diagnostics)
                        warnings.warn(diagnostics, SyntaxWarning, stacklevel=3)
                table.save_if_due()
                bar.update(len(batch))
        finally:
            table.save()


def sweep(
    program: Program | Source,
    grid: Mapping[str, object],
    *,
    inputs: Mapping[str, TensorLike] | None = None,
    machine: MachineLike | None = None,
    output: FilePath | None = None,
    cluster: Client | str | None = None,
    workers: int | None = None,
    include: Source = (),
    files: Source = (),
    prune: bool = False,
    max_instructions: int | None = None,
    retry: bool = False,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Runs a program at every point of a grid, and returns a table with a row for each.

    Args:
        program: from `assemble` or `compile`, or whatever they take.
        grid: the values of each axis. An axis is a machine's key such as "mac.rows", a symbol,
            "machine" for presets and machine files, or "weights" for a model's formats, where
            None or "auto" leaves the choice to the compiler.
        inputs: for every point, as `Program.run` takes them.
        machine: what the machine's keys in the grid change.
        output: a .csv or .parquet file that gets rows as they finish. Points that it already has
            are not run again.
        cluster: a Dask client, or a scheduler's address. Without one, this computer's cores.
        workers: how many of those cores. With 0, points run one by one, without Dask.
        include: more folders for `.include`.
        files: more files for the workers, such as those whose names a macro puts together.
        prune: lets the `nm` formats on the "weights" axis drop values.
        max_instructions: a point that takes more fails.
        retry: runs again the points that `output` has an error for.
        progress: whether to show a bar. By default, on a terminal and in a notebook.
    """
    require_modules("a sweep", "pandas", "tqdm")
    if workers is not None and (workers < 0 or cluster is not None):
        raise Error("the number of workers is 0 or more, and is for a sweep without a cluster")
    recipe = program._recipe if isinstance(program, Program) else Recipe.of(program)
    if MACHINE in grid and (machine is not None or recipe.machine != MachineConfig()):
        owner = "the program" if machine is None else "the whole sweep"
        raise Error(
            f"the machine is given both for {owner} and as an axis; "
            "to change a key on every machine, make it an axis with one value"
        )
    # Reading a model here also refuses external data that could not be sent to the workers.
    checked = Grid(grid, {name for names in recipe.model_inputs.values() for name in names})
    if prune and not any(map(can_prune, checked.axes.get(WEIGHTS, [recipe.weights]))):
        raise Error(
            "--prune needs a model and the pattern to prune to, such as --weights 'nm(2:4)'"
        )
    recipe = dataclasses.replace(
        recipe,
        inputs=recipe.replace_inputs(recipe.inputs, inputs or {}),
        machine=to_config(machine, recipe.machine),
        include=recipe.include + absolute_paths(include),
        prune=recipe.prune or prune,
    )
    job = Job(recipe, checked, absolute_paths(files), max_instructions)
    for symbol in filter(is_symbol, checked.axes):
        if not job.bundle.mentions(symbol):
            warnings.warn(f"the program does not mention the symbol '{symbol}'", stacklevel=2)

    points = checked.points()
    path = None if output is None else Path(output)
    with contextlib.nullcontext() if path is None else locked(path):
        table = Table(checked, job, path)
        done = {point for point, row in table.rows.items() if not (retry and row.get("error"))}
        pending = checked.grouped_by_build(point for point in points if point not in done)
        batches = _finished_rows(job, pending, cluster, workers)
        _fill(table, batches, len(points), len(points) - len(pending), progress)
    return table.to_frame(points)
