"""Sweeps: their tables, resuming, the command, and a real cluster on loopback."""

import contextlib
import csv
import errno
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import lacuna
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse
from distributed import Client, KilledWorker
from lacuna.sweeps.cluster import connected
from lacuna.sweeps.job import Evaluator, Stopped
from pandas.testing import assert_frame_equal
from toolchain import BAD_INPUT, BAD_USAGE, LACUNA

LAYER = """
.include "../common/sizes.inc"
.tensor x, i8[B, K]
.if PACKED
.tensor w, i8[N, K], csc, "w.npy"     # "table.csv" is no part of the program
.else
.tensor w, i8[N, K], "{folder}/layer/w.npy"
.endif
.tensor y, i32[B, N]
    tload m0, x
    tload m1, w
    tload m2, y
    spmac m2, m0, m1
    li    s0, SPINS
spin:
    addi  s0, s0, -1
    bgtz  s0, spin
    halt
"""
GRID = {"mac.rows": [4, 0, 16], "dram.bytes_per_cycle": [0.5, 64], "PACKED": [0, 1]}


@pytest.fixture
def layer(command, rng):
    """A program that reads files by relative and absolute paths, and an input for it."""
    command.write("project/common/sizes.inc", ".default SPINS, 1\n")
    source = command.write("project/layer/layer.s", LAYER.format(folder=command.folder / "project"))
    np.save(source.with_name("w.npy"), rng.integers(1, 9, (32, 64)) * (rng.random((32, 64)) < 0.1))
    np.save("project/x.npy", rng.integers(0, 9, (8, 64)))
    return source


def serial(source, grid, **options):
    return lacuna.sweep(source, grid, **{"inputs": {"x": "project/x.npy"}, "workers": 0} | options)


@pytest.fixture
def evaluated(monkeypatch):
    """The points that are run in this process."""
    points = []
    evaluate = Evaluator.evaluate

    def record(self, point):
        points.append(point)
        return evaluate(self, point)

    monkeypatch.setattr(Evaluator, "evaluate", record)
    return points


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def saved_rows(path="table.csv"):
    with contextlib.suppress(FileNotFoundError), open(path, newline="") as file:
        return list(csv.DictReader(file))
    return []


def listening_hosts(process):
    return {link.laddr.ip for link in process.net_connections() if link.status == "LISTEN"}


def test_each_row_is_the_run_that_it_names(layer):
    table = serial(layer, {"machine": ["edge", "large"], **GRID})
    assert len(table) == 24
    programs = [lacuna.assemble(layer, defines={"PACKED": packed}) for packed in (0, 1)]
    for row in table.to_dict("records"):
        if row["mac.rows"] == 0:
            assert "mac.rows" in row["error"] and pd.isna(row["cycles"])
            continue
        config = lacuna.MachineConfig(row["machine"], {key: row[key] for key in GRID if "." in key})
        profile = programs[row["PACKED"]].run(x="project/x.npy", machine=config).profile
        assert pd.isna(row["error"]) and profile.to_row().items() <= row.items()


def test_the_local_cluster_gives_the_serial_table(layer):
    assert_frame_equal(serial(layer, GRID, workers=2), serial(layer, GRID))
    with connected(None, 1) as client:
        assert listening_hosts(psutil.Process()) == {"127.0.0.1"}
        assert_frame_equal(serial(layer, GRID, workers=None, cluster=client), serial(layer, GRID))
        assert client.status == "running"


def test_only_the_point_that_kills_its_workers_is_blamed(command, monkeypatch):
    evaluate = Evaluator.evaluate
    interruptions = [Stopped()]

    def deadly(self, point):
        if point == (150,):
            raise KilledWorker("task", SimpleNamespace(address="a worker"), 3)
        if point == (100,) and interruptions:
            raise interruptions.pop()
        return evaluate(self, point)

    monkeypatch.setattr(Evaluator, "evaluate", deadly)
    table = lacuna.sweep("halt", {"dram.latency_cycles": range(1, 300)}, workers=1)
    assert table.dropna(subset="error")["dram.latency_cycles"].tolist() == [150]
    assert table["cycles"].count() == 298


def test_failing_points_are_rows(command):
    source = ".if CASE == 0\nbogus\n.elseif CASE == 1\nlw a0, 0(zero)\n.elseif CASE == 2\nj .\n.endif\nli a0, 4 - CASE\nli a7, 93\necall\n"
    errors = lacuna.sweep(source, {"CASE": range(5)}, max_instructions=1000, workers=0)["error"]
    assert errors[0].startswith(f"{command.folder}/<string>:2:1: error")
    assert "unmapped" in errors[1] and "limit of 1000" in errors[2] and "status 1" in errors[3]
    assert pd.isna(errors[4])


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_resuming_repeats_no_point(layer, evaluated, name):
    serial(layer, GRID | {"mac.rows": [0, 16, 32]}, output=name)
    evaluated.clear()
    resumed = serial(layer, GRID, output=name)
    assert len(evaluated) == 4 and {point[0] for point in evaluated} == {4}
    saved = pd.read_csv(name) if name.endswith("csv") else pd.read_parquet(name)
    assert saved["mac.rows"].unique().tolist() == [4, 0, 16, 32]
    evaluated.clear()
    serial(layer, GRID, output=name, retry=True)
    assert {point[0] for point in evaluated} == {0}
    assert_frame_equal(resumed, serial(layer, GRID), check_exact=True)


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
@pytest.mark.parametrize(
    "key, first, second, new",
    [
        ("mac.rows", [8, "abc"], [8, 16], [16]),
        ("mac.rows", [8, 16.5], [8, 16], [16]),
        ("mac.rows", [8, 16], ["0x8", 16.0, 16.5, "abc"], [16.5, "abc"]),
        ("mac.rows", [True], [1, True], [1]),
        ("mac.clock_gating", [True, 1], [True, False], [False]),
        ("dram.bytes_per_cycle", [8, "-x"], [8.0, 0.1], [0.1]),
    ],
)
def test_a_bad_value_leaves_the_table_resumable(command, evaluated, name, key, first, second, new):
    lacuna.sweep("halt", {key: first}, output=name, workers=0)
    evaluated.clear()
    resumed = lacuna.sweep("halt", {key: second}, output=name, workers=0)
    lacuna.sweep("halt", {key: first + second}, output=name, workers=0)
    assert evaluated == [(value,) for value in new]
    assert_frame_equal(resumed, lacuna.sweep("halt", {key: second}, workers=0))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_that_went_through_pandas_resumes_with_its_new_columns(layer, evaluated, kind):
    name, read = f"table.{kind}", getattr(pd, f"read_{kind}")
    grid = {"mac.rows": [0, 16], "mac.clock_gating": [True], "PACKED": [1]}
    serial(layer, grid, output=name)
    added = {"note": ["=A1", "good"], "macs.share": [0.25, 0.5]}
    if kind == "parquet":
        added |= {"when": pd.to_datetime(["2020-01-01", "2020-01-02"]), "tags": [[1], [2, 3]]}
    edited = read(name).assign(**added)
    getattr(edited[::-1], f"to_{kind}")(name)

    evaluated.clear()
    grid["mac.rows"] = [4, 0, 16]
    resumed = serial(layer, grid, output=name, retry=True)
    assert [point[0] for point in evaluated] == [4, 0]
    assert_frame_equal(resumed, serial(layer, grid))
    serial(layer, grid, output=name)
    saved = read(name).set_index("mac.rows")[list(added)]
    assert_frame_equal(saved.loc[[0, 16]].reset_index(drop=True), edited[list(added)])
    assert saved.loc[4].isna().all()


def test_the_machine_axis_can_gain_and_lose_files(command, evaluated):
    def sweep(*machines):
        lacuna.sweep("halt", {"machine": machines}, output="table.csv", workers=0)

    for name in ("a.toml", "b.toml"):
        command.write(name, "")
    sweep("edge", "a.toml")
    sweep("b.toml")
    sweep("edge", "a.toml", "b.toml")
    assert evaluated == [("edge",), ("a.toml",), ("b.toml",)]
    command.write("a.toml", lacuna.MachineConfig("large").to_toml())
    with pytest.raises(lacuna.Error, match="not a table of this sweep"):
        sweep("a.toml")


def test_a_second_sweep_into_one_file_is_refused(command, monkeypatch):
    command.write("halt.s", "halt\n")
    os.symlink("table.csv", "link.csv")
    second = ["sweep", "halt.s", "--set", "mac.rows=16", "--workers", 0, "-o", "link.csv"]
    evaluate = Evaluator.evaluate

    def intrude(self, point):
        assert "another sweep is writing" in command(*second, status=BAD_INPUT).stderr
        return evaluate(self, point)

    monkeypatch.setattr(Evaluator, "evaluate", intrude)
    lacuna.sweep("halt.s", {"mac.rows": [4, 8]}, output="table.csv", workers=0)
    command.write("table.csv.lock", "")  # As a sweep that was killed leaves it.
    command(*second)
    assert [row["mac.rows"] for row in saved_rows()] == ["16", "4", "8"]
    assert not os.path.exists("table.csv.lock")


def test_a_file_system_without_locks_still_serves(command, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "no locks")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    lacuna.sweep("halt", {"mac.rows": 8}, output="table.csv", workers=0)
    assert len(saved_rows()) == 1


def test_a_table_from_another_sweep_is_refused(command, layer):
    grid = {"PACKED": [1]}
    x = np.load("project/x.npy")
    serial(layer, grid, output="table.csv", inputs={"x": scipy.sparse.csr_array(x)})
    before = (command.folder / "table.csv").read_bytes()

    def refused(grid=grid, x=x, **options):
        inputs = {"x": scipy.sparse.csr_array(x)}
        with pytest.raises(lacuna.Error, match="not a table of this sweep"):
            serial(layer, grid, inputs=inputs, **{"output": "table.csv"} | options)
        assert (command.folder / "table.csv").read_bytes() == before

    refused(x=x[::-1])
    refused(machine="edge")
    refused(grid | {"SPINS": [1]})
    for name, contents in (
        ("a.csv", "a,b\n1,2\n"),
        ("b.csv", b"\xff\0"),
        ("c.parquet", "text"),
        ("d.csv", before[:-40]),
    ):
        refused(output=command.write(name, contents))
    command.write("project/common/sizes.inc", ".default SPINS, 2\n")
    refused()


def test_text_stays_text_in_a_spreadsheet(command, evaluated):
    source = '.include "lacuna.inc"\nli a0, SIGNED\nprint "=1+1, \\"so\\"\\nthere"\nhalt\n'
    command.write("@mine.toml", "")
    grid = {"machine": ["@mine.toml"], "SIGNED": [-1], "mac.clock_gating": [True, False]}
    table = lacuna.sweep(source, grid, output="table.csv", workers=0)
    row = saved_rows()[0]
    assert [row["machine"], row["SIGNED"], row["output"]] == [
        "'@mine.toml",
        "-1",
        '\'=1+1, "so"\nthere',
    ]
    command.write(
        "table.csv", b"\xef\xbb\xbf" + (command.folder / "table.csv").read_bytes() + b"\r\n"
    )
    assert_frame_equal(lacuna.sweep(source, grid, output="table.csv", workers=0), table)
    assert len(evaluated) == 2


@pytest.mark.parametrize(
    "grid, options, message",
    [
        ({"mac.row": [1]}, {}, "did you mean 'mac.rows'"),
        ({"N": [1.5]}, {}, "takes an integer"),
        ({"N": []}, {}, "lacks a value"),
        ({"=N": [1]}, {}, "neither"),
        ({"cycles": [1]}, {}, "name of one of the table's results"),
        ({"mac.rows": [float("nan")]}, {}, "no machine can have"),
        ({"A": range(2000), "B": range(2000)}, {}, "limit of 1000000"),
        ({"machine": ["huge"]}, {}, "neither a file nor a preset"),
        ({"machine": ["edge"]}, {"machine": "large"}, "both"),
        ({}, {"prune": True}, "--prune needs"),
        ({"weights": ["csc", None]}, {"prune": True}, "--prune needs"),
        ({"batch-size": [1]}, {}, "neither"),
        ({}, {"output": "table.xls"}, "must end in .csv or .parquet"),
        ({}, {"output": "missing/table.csv"}, "cannot write"),
        ({}, {"inputs": {"x": "missing.npy"}}, "cannot read"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_point_runs(command, evaluated, grid, options, message):
    with pytest.raises(lacuna.Error, match=message):
        lacuna.sweep("halt # cycles", grid, workers=0, **options)
    assert not evaluated


def test_a_machine_axis_does_not_drop_the_programs_own_settings(command):
    program = lacuna.assemble("halt", machine={"mac.rows": 8})
    with pytest.raises(lacuna.Error, match="both for the program and as an axis"):
        lacuna.sweep(program, {"machine": ["edge"]}, workers=0)
    assert len(lacuna.sweep(lacuna.assemble("halt"), {"machine": ["edge"]}, workers=0)) == 1


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["-DK=64,256..128"], BAD_USAGE, "'256..128' must go from low to high"),
        (["--set", "mac.row=8"], BAD_INPUT, "did you mean 'mac.rows'"),
        (["--prune"], BAD_INPUT, "--prune needs"),
        (["--colour", "bound"], BAD_USAGE, "--colour needs --plot"),
        (["--plot", "plot.svg", "--colour", "K"], BAD_INPUT, "no column 'K'"),
        (["--plot", "missing/plot.svg"], BAD_INPUT, "cannot write"),
    ],
)
def test_bad_flags_are_refused_before_the_table_is_begun(command, flags, status, message):
    command.write("halt.s", "halt\n")
    run = command("sweep", "halt.s", "-o", "table.csv", "--workers", 0, *flags, status=status)
    assert message in run.stderr and os.listdir() == ["halt.s"]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_warning_is_shown_once_and_as_a_run_shows_it(command, workers):
    source = command.write("warns.s", '.warning "mind this"\nhalt\n')
    run = command("sweep", source, "--set", "mac.rows=4,8", "-o", "t.csv", "--workers", workers)
    assert run.stderr.startswith(f"{source}:1:1: warning: mind this\n")
    assert run.stderr.count("warning:") == 1


@pytest.mark.filterwarnings("ignore:.*the source has no such name")
def test_a_misspelt_symbol_is_pointed_out(command):
    with pytest.warns(UserWarning, match="does not mention the symbol 'SPARSTY'"):
        lacuna.sweep(".default SPARSITY, 1\nhalt", {"SPARSTY": [1, 2]}, workers=0)


def test_the_pareto_front(rng):
    table = pd.DataFrame(rng.integers(0, 30, (200, 2)), columns=["cycles", "energy_pj"])
    table = table[table.sum(axis=1) > 20].assign(error=None)
    table = pd.concat(
        [table, table, pd.DataFrame({"cycles": [0], "energy_pj": [0], "error": ["trap"]})]
    )
    points = table[["cycles", "energy_pj"]].to_numpy()[:-1].tolist()
    unbeaten = [
        p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)
    ]
    assert lacuna.pareto_front(table)[["cycles", "energy_pj"]].to_numpy().tolist() == sorted(
        unbeaten
    )


def test_the_command(command, layer):
    flags = [
        "--set",
        "mac.rows=0,4..12:8",
        "-DPACKED=0..1",
        "--in",
        "x=project/x.npy",
        "-o",
        "table.csv",
    ]
    run = command(
        "sweep", layer, *flags, "--workers", 0, "--plot", "plot.svg", "--colour", "PACKED"
    )
    assert "6 points, 2 failed" in run.stderr and "Pareto front" in run.stdout
    table = serial(layer, {"mac.rows": [0, 4, 12], "PACKED": [0, 1]})
    assert [row["cycles"] for row in saved_rows()] == table["cycles"].astype("string").fillna(
        ""
    ).tolist()
    assert "Pareto front" in (command.folder / "plot.svg").read_text()
    assert "given twice" in command("sweep", layer, *flags, "-DPACKED=1", status=BAD_USAGE).stderr
    assert "--cluster" in command("sweep", "--help").stdout
    without = command("sweep", layer, status=BAD_INPUT, env={"PYTHONPATH": ""})
    assert "pip install" in without.stderr


def test_ctrl_c_stops_endless_points_and_keeps_the_finished_ones(command):
    command.write("maybe.s", ".if CASE >= 3\nj .\n.endif\nhalt\n")
    words = [LACUNA, "sweep", "maybe.s", "-DCASE=0..3", "--workers", "2", "-o", "table.csv"]
    with subprocess.Popen(
        ["env", "--default-signal=INT", *words], stderr=subprocess.PIPE, text=True
    ) as sweep:
        try:
            wait_until(lambda: len(saved_rows()) == 3)
            sweep.send_signal(signal.SIGINT)
            assert (
                sweep.communicate(timeout=60)[1]
                == "lacuna: interrupted; the same command resumes the sweep\n"
            )
        finally:
            sweep.kill()
    assert sweep.returncode == 130
    assert [row["CASE"] for row in saved_rows()] == ["0", "1", "2"]
    assert sorted(os.listdir()) == ["maybe.s", "table.csv"]


@pytest.fixture
def start_dask(tmp_path_factory):
    """Starts a scheduler or a worker on loopback, in an empty folder."""
    with contextlib.ExitStack() as stack:

        def start(role, *flags):
            folder = tmp_path_factory.mktemp(role)
            loopback = [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            words = [sys.executable, "-m", f"distributed.cli.dask_{role}", *loopback, *flags]
            process = stack.enter_context(
                subprocess.Popen(words, cwd=folder, env=os.environ | {"TMPDIR": str(folder)})
            )
            stack.callback(process.kill)
            return process

        yield start


def start_scheduler(start_dask, folder):
    contact = folder / "scheduler.json"
    scheduler = start_dask("scheduler", "--port", "0", "--scheduler-file", contact)
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    return scheduler, json.loads(contact.read_text())["address"]


def test_a_sweep_ends_when_its_scheduler_dies(command, start_dask):
    scheduler, address = start_scheduler(start_dask, command.folder)
    with Client(address, timeout=2, set_as_default=False) as client, ThreadPoolExecutor(1) as pool:
        sweep = pool.submit(lacuna.sweep, "halt", {"mac.rows": 1}, cluster=client, output="t.csv")
        wait_until(lambda: sweep.done() or client.futures)
        scheduler.kill()
        with pytest.raises(lacuna.Error, match="the cluster failed"):
            sweep.result(timeout=120)
    assert saved_rows("t.csv") == []


def test_a_cluster_that_loses_a_worker_gives_the_serial_table(command, layer, start_dask):
    grid = GRID | {"mac.columns": [4, 8, 16], "SPINS": [30_000_000]}
    expected = serial(layer, grid, output="serial.csv")

    scheduler, address = start_scheduler(start_dask, command.folder)

    with Client(address, set_as_default=False) as observer, ThreadPoolExecutor(1) as pool:
        try:
            sweep = pool.submit(
                serial, layer, grid, workers=None, cluster=address, output="table.csv"
            )
            # The workers start once the files are gone, so they can only have been sent them.
            wait_until(lambda: sweep.done() or os.path.exists("table.csv"))
            shutil.rmtree("project")
            workers = [
                start_dask("worker", address, "--no-nanny", "--nthreads", "1", "--name", name)
                for name in "ab"
            ]
            wait_until(lambda: sweep.done() or sum(map(bool, observer.processing().values())) == 2)
            for process in (scheduler, *workers):
                assert listening_hosts(psutil.Process(process.pid)) == {"127.0.0.1"}
            workers[0].kill()
            assert len(saved_rows()) < len(expected)
            assert_frame_equal(sweep.result(timeout=300), expected, check_exact=True)
        finally:
            scheduler.kill()
    assert saved_rows() == saved_rows("serial.csv")
