"""`lacuna sweep`."""

import argparse
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from lacuna.config import Setting
from lacuna.errors import Error
from lacuna.sweeps.columns import RESULTS
from lacuna.sweeps.driver import sweep
from lacuna.sweeps.grid import MACHINE, MAX_POINTS, WEIGHTS, is_symbol, to_number
from lacuna.sweeps.plot import check_plot, pareto_front, plot_sweep

BAD_INPUT, INTERRUPTED = 1, 130
MAX_PRINTED_ROWS = 20


def _values(word: str) -> Iterable[Setting]:
    if match := re.fullmatch(r"(-?\d+)\.\.(-?\d+)(?::(0*[1-9]\d*))?", word):
        if int(match[1]) > int(match[2]):
            raise argparse.ArgumentTypeError(f"the range '{word}' must go from low to high")
        return range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))[: MAX_POINTS + 1]
    if word in ("true", "false"):
        return [word == "true"]
    number = to_number(word)
    return [word if number is None else number]


def _assignment(word: str) -> tuple[str, str]:
    name, _, value = word.partition("=")
    if not name.strip() or not value:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, but got '{word}'")
    return name.strip(), value


def _axis(suits: Callable[[str], bool], kind: str) -> Callable[[str], tuple[str, list[Setting]]]:
    def parse(word: str) -> tuple[str, list[Setting]]:
        name, values = _assignment(word)
        if not suits(name):
            raise argparse.ArgumentTypeError(f"'{name}' is not {kind}")
        return name, [value for part in values.split(",") for value in _values(part.strip())]

    return parse


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) >= 2**63:
        raise argparse.ArgumentTypeError(f"'{word}' is not a count")
    return int(word)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lacuna sweep",
        description="Runs a program over a grid of machines and symbols, and prints the Pareto front.",
        epilog="VALUES is a list such as 8,16,32, whose items may be ranges such as 10..90:20.",
        allow_abbrev=False,
    )

    def repeated(flag: str, form: str, help: str, **more: Any) -> None:
        parser.add_argument(flag, metavar=form, help=help, action="append", default=[], **more)

    add = parser.add_argument
    add(
        "program",
        metavar="PROGRAM",
        nargs="+",
        type=Path,
        help=".s, .c or .o files, an ELF file, or a .onnx model",
    )
    add(
        "-o",
        "--output",
        metavar="FILE",
        required=True,
        help="the .csv or .parquet table, which a second run resumes",
    )
    repeated(
        "-D",
        "NAME=VALUES",
        "an axis of a symbol's values",
        dest="axes",
        type=_axis(is_symbol, "a symbol"),
    )
    repeated(
        "--set",
        "KEY=VALUES",
        "an axis of a machine's parameter",
        dest="axes",
        type=_axis(lambda name: "." in name, "a machine's key, such as mac.rows"),
    )
    repeated("--machine", "FILE", "a machine file or a preset; repeat it for an axis")
    repeated(
        "--weights", "FORMAT", "the format of a model's weights, or auto; repeat it for an axis"
    )
    add("--prune", action="store_true", help="lets that format drop values")
    repeated("--in", "NAME=FILE", "initialises a tensor", dest="inputs", type=_assignment)
    repeated("-I", "FOLDER", "where .include looks", dest="include")
    repeated("--file", "FILE", "another file that the workers need", dest="files")
    add("--max-instructions", metavar="N", type=_count, help="a point that takes more fails")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler to run on")
    place.add_argument(
        "--workers", metavar="N", type=_count, help="local cores (default: all; 0: without Dask)"
    )
    add("--retry", action="store_true", help="runs the table's failed points again")
    add("--plot", metavar="FILE", help="saves cycles against energy as .png, .svg or .pdf")
    add("--colour", metavar="AXIS", help="tells the plot's points apart")
    return parser


def _sweep(options: argparse.Namespace, grid: dict[str, object]) -> int:
    if options.plot:
        check_plot(options.plot, options.colour, [*grid, *RESULTS])
    table = sweep(
        options.program,
        grid,
        inputs=dict(options.inputs),
        output=options.output,
        cluster=options.cluster,
        workers=options.workers,
        include=options.include,
        files=options.files,
        prune=options.prune,
        max_instructions=options.max_instructions,
        retry=options.retry,
    )
    errors = table["error"].dropna()
    print(f"{options.output}: {len(table)} points, {len(errors)} failed", file=sys.stderr)
    if not errors.empty:
        print(f"the first failure: {errors.iloc[0]}", file=sys.stderr)
    if len(errors) == len(table):
        return BAD_INPUT
    front = pareto_front(table)[[*grid, "cycles", "energy_pj", "bound"]]
    print("Pareto front:")
    print(
        front.to_string(
            index=False, max_rows=MAX_PRINTED_ROWS, formatters={"energy_pj": "{:.0f}".format}
        )
    )
    if options.plot:
        plot_sweep(table, options.plot, colour=options.colour)
    return 0


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    # A build's diagnostics already say where they are from, and that they are warnings.
    print(message if category is SyntaxWarning else f"lacuna: warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(arguments)
    if options.colour is not None and not options.plot:
        parser.error("--colour needs --plot")
    named = [(MACHINE, options.machine), (WEIGHTS, options.weights)]
    axes = [(name, values) for name, values in named if values] + options.axes
    for pairs in (axes, options.inputs):
        names = [name for name, _ in pairs]
        if twice := [name for name in names if names.count(name) > 1]:
            parser.error(f"{twice[0]} is given twice")

    warnings.showwarning = _show_warning
    # A batch system's request to stop saves the table, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _sweep(options, dict(axes))
    except (Error, ModuleNotFoundError) as error:
        print(f"lacuna: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("lacuna: interrupted; the same command resumes the sweep", file=sys.stderr)
        return INTERRUPTED
