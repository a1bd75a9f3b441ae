"""Assembling and running from Python, judged by NumPy and by the command line."""

import ast
import gc
import html
import json
import os
import pickle
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import lacuna
import numpy as np
import pytest
import scipy.sparse
from toolchain import BAD_INPUT, ROOT, TRAP


def product(weights="dense", type="i8", result="i32"):
    return f"""
    .tensor x, {type}[B, K]
    .tensor w, {type}[N, K], {weights}
    .tensor y, {result}[B, N]
    region.begin "layer"
    tload m0, x
    tload m1, w
    tload m2, y
    spmac m2, m0, m1
    region.end
    halt
    """


def copying(type):
    return f".tensor x, {type}[R, C]\n.tensor y, {type}[R, C]\ntload m0, x\ntload m1, y\ncopy m1, m0\nhalt\n"


def operands(rng, rows=5, depth=24, columns=7):
    return (rng.integers(-128, 128, (count, depth), np.int8) for count in (rows, columns))


def expected(x, w):
    return x.astype(np.int32) @ w.astype(np.int32).T


@pytest.fixture
def forbid_processes(monkeypatch):
    """Once called, any build fails for want of a linker."""
    return lambda: monkeypatch.setenv("PATH", "/nonexistent")


def test_a_run_equals_the_command_lines(command, rng):
    x, w = operands(rng)
    source = command.write("product.s", product("csc"))
    theirs = command.run(
        source, "--machine", "edge", "--set", "mac.rows=4", inputs={"x": x, "w": w}
    )
    program = lacuna.assemble(source, machine="edge")
    result = program.run(x=x, w=w, machine={"mac.rows": 4})
    np.testing.assert_array_equal(result["y"], expected(x, w), strict=True)
    assert result.profile.data | {"host": 0} == theirs.profile | {"host": 0}


def test_the_main_example(command):
    source = lacuna.PROGRAMS / "classify" / "classify.s"
    result = lacuna.assemble(str(source)).run()
    assert (result.exit_code, result.stdout) == (0, command("run", source).stdout)


def test_a_rerun_starts_no_process(rng, forbid_processes):
    program = lacuna.assemble(product("csc"))
    for rows in (5, 9):
        x, w = operands(rng, rows)
        program.run(x=x, w=w)
    forbid_processes()
    for rows in (5, 9, 5):
        x, w = operands(rng, rows)
        w[:, 1:] = 0
        np.testing.assert_array_equal(program.run(x=x, w=w, machine="large")["y"], expected(x, w))
    with pytest.raises(lacuna.Error, match="ld.lld-19.*apt install lld-19"):
        program.run(x=x[:2], w=w)


def test_packed_inputs_may_grow_denser_and_sparser(rng):
    program = lacuna.assemble(product("csc"))
    x, full = operands(rng, 3, 64, 64)
    for density in (0, 0.05, 1, 0.3, 0.05):
        w = full * (rng.random(full.shape) < density)
        result = program.run(x=x, w=w)
        np.testing.assert_array_equal(result["y"], expected(x, w))
        assert result.profile.cycles == lacuna.assemble(product("csc")).run(x=x, w=w).profile.cycles


@pytest.mark.parametrize("format", ["csc", "rle", "csc, tile=16"])
def test_sizeof_does_not_depend_on_earlier_runs(rng, format, forbid_processes):
    source = f"""
    .tensor w, i8[N, K], {format}
    .scratch
    .tensor near, u8[sizeof(w)]
    .text
    li s0, sizeof(w)
    halt
    """
    program = lacuna.assemble(source)
    for density in (0.3, 0.05, 0.2):
        w = rng.integers(1, 9, (64, 64)) * (rng.random((64, 64)) < density)
        again, fresh = program.run(w=w), lacuna.assemble(source).run(w=w)
        assert again.registers == fresh.registers
        assert again["near"].shape == fresh["near"].shape
    forbid_processes()
    assert program.run(w=w).registers == fresh.registers


def test_standing_inputs_are_those_of_the_moment(command, rng):
    x, w = operands(rng)
    product_before = expected(x, w)
    sparse = scipy.sparse.coo_array(w)
    program = lacuna.assemble(product(), inputs={"x": x, "w": sparse})
    x[...] = sparse.data[...] = 0
    np.testing.assert_array_equal(program.run()["y"], product_before)


def test_standing_inputs_files_symbols_and_includes(command, rng):
    x, w = operands(rng)
    np.save("w.npy", w)
    command.write("macros/answer.inc", "li s0, ANSWER\n")
    source = '.include "answer.inc"\n' + product()
    program = lacuna.assemble(
        source, inputs={"w": "w.npy"}, include="macros", defines={"ANSWER": np.int64(-42)}
    )
    open("w.npy", "w").close()
    os.chdir("/")
    assert program.run(x=x).registers["s0"] == -42
    np.testing.assert_array_equal(program.run(x=x)["y"], expected(x, w))
    np.testing.assert_array_equal(program.run({"x": x, "w": x})["y"], expected(x, x))


def test_several_files_and_a_linked_program(command, rng):
    command.write("main.s", ".globl _start\n_start: call answer\nli a7, 93\necall\n")
    command.write("answer.s", ".globl answer\nanswer: li a0, 7\nret\n")
    assert lacuna.assemble(["main.s", "answer.s"]).run().exit_code == 7
    x, w = operands(rng)
    command("as", command.write("p.s", product()), "-DB=5", "-DK=24", "-DN=7", "-o", "p.elf")
    np.testing.assert_array_equal(lacuna.assemble("p.elf").run(x=x, w=w)["y"], expected(x, w))


def test_arrays_however_numpy_holds_them(rng):
    program = lacuna.assemble(copying("i16"))
    x = rng.integers(0, 100, (6, 6))
    misaligned = np.frombuffer(b"\0" + x.astype(np.int16).tobytes(), np.int16, offset=1).reshape(
        6, 6
    )
    forms = [x.astype(type) for type in ("u1", "i8", "u8", ">i4", "f2", "f8", "?")]
    forms += [x.T, x[::-1], np.broadcast_to(x[0], (6, 6)), x.tolist(), misaligned, x[:0]]
    for form in forms:
        np.testing.assert_array_equal(program.run(x=form)["y"], np.asarray(form))


@pytest.mark.parametrize("type, dtype", [("bit", bool), ("f16", np.float16), ("bf16", np.float32)])
def test_results_of_unusual_types(type, dtype):
    x = np.eye(3, 5, dtype=dtype)
    result = lacuna.assemble(copying(type)).run(x=x)
    np.testing.assert_array_equal(result["y"], x, strict=True)
    np.testing.assert_array_equal(result.sparse("y").toarray(), x)


def test_sparse_matrices_in_and_out(rng):
    program = lacuna.assemble(product("csc"))
    x, w = operands(rng)
    w[w % 4 != 0] = 0
    for name in ("csr_array", "csc_matrix", "coo_array", "lil_array", "dok_array", "bsr_array"):
        result = program.run(x=scipy.sparse.csr_array(x), w=getattr(scipy.sparse, name)(w))
        np.testing.assert_array_equal(result["y"], expected(x, w))
        np.testing.assert_array_equal(result.sparse("w").toarray(), w)


def test_a_huge_sparse_matrix_is_never_expanded(rng):
    size = 200_000
    w = scipy.sparse.eye_array(size, k=1, dtype=np.float32) * 2
    x = rng.random((1, size), np.float32)
    result = lacuna.assemble(product("csc", "f32", "f32")).run(x=x, w=w)
    np.testing.assert_array_equal(result["y"][0], w @ x[0])
    assert (result.sparse("w") != w).nnz == 0


def test_results_outlive_their_machine_and_later_runs():
    program = lacuna.assemble(copying("i32"))
    for side in (4, 1024):
        kept = [program.run(x=np.full((side, side), value, np.int32))["y"] for value in range(3)]
        gc.collect()
        assert [np.unique(array).tolist() for array in kept] == [[0], [1], [2]]
        assert not kept[0].flags.writeable


def test_threads_share_a_program(rng):
    program = lacuna.assemble(product())
    cases = [tuple(operands(rng, 1 + number % 3)) for number in range(60)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda case: program.run(x=case[0], w=case[1])["y"], cases)
    for case, y in zip(cases, results, strict=True):
        np.testing.assert_array_equal(y, expected(*case))


@pytest.mark.parametrize(
    "source, error, status",
    [
        ("addd a0, a0, a0\naddi a0, a0, 4096\n", lacuna.SourceError, BAD_INPUT),
        ("call nowhere\n", lacuna.SourceError, BAD_INPUT),
        (".tensor x, i8[OPEN]\nhalt\n", lacuna.SourceError, BAD_INPUT),
        ("lw a0, 0(zero)\n", lacuna.Trap, TRAP),
    ],
)
def test_errors_have_the_command_lines_message(command, source, error, status):
    path = command.write("bad.s", source)
    with pytest.raises(error) as raised:
        lacuna.assemble(path).run()
    assert str(raised.value) == command("run", path, status=status).stderr.rstrip()
    assert type(pickle.loads(pickle.dumps(raised.value))) is error


def test_source_errors_come_at_once_whatever_their_bytes(command):
    with pytest.raises(lacuna.SourceError, match="<string>:1:1: error"):
        lacuna.assemble("addd a0")
    with pytest.raises(lacuna.SourceError, match="caf"):
        lacuna.assemble(command.write(os.fsdecode(b"caf\xe9.s"), b"addd a0 # caf\xe9\n"))
    with pytest.raises(lacuna.Error, match="cannot read .*missing.s"):
        lacuna.assemble("missing.s")


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"w": np.zeros((7, 3))}, r"axis 1 of tensor 'w' is 24 \(K comes from '<x>'\), but '<w>'"),
        ({"q": [1]}, "no tensor is named 'q'; the source declares x, w, y"),
        ({"x": np.full((5, 24), 300)}, "tensor 'x'.*300"),
        ({"x": np.zeros((5, 24), complex)}, "input 'x': its elements are complex128"),
        ({"x": None}, "input 'x': its elements are object"),
        ({"x": np.zeros((1,) * 5)}, "input 'x': the array has 5 axes"),
        ({"machine": {"mac.row": 1}}, "mac.row.*mac.rows"),
        ({"machine": "huge"}, "neither a file nor a preset"),
        ({"max_instructions": 2}, "limit of 2 instructions"),
    ],
)
def test_bad_arguments(rng, changes, message):
    x, w = operands(rng)
    with pytest.raises(lacuna.Error, match=message):
        lacuna.assemble(product()).run(**{"x": x, "w": w} | changes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_instructions": 1e6}, "max_instructions takes an integer"),
        ({"threads": -1}, "threads takes a count"),
        ({"machine": {"mac.row": 3}}, "a machine has no key 'mac.row'"),
    ],
)
def test_a_bad_option_is_a_plain_error(options, message):
    with pytest.raises(lacuna.Error, match=f"^{message}") as raised:
        lacuna.assemble("halt").run(**options)
    assert raised.type is lacuna.Error


def test_a_file_may_have_any_name(command):
    command("as", command.write("seven.s", "li a0, 7\nli a7, 93\necall\n"), "-o", "a.out")
    assert lacuna.assemble("a.out").run().exit_code == 7


def test_the_checker_and_warnings():
    unwritten = ".scratch\n.tensor s, i8[4]\n.text\ntload m0, s\ncount.nz a1, m0\nhalt\n"
    assert lacuna.assemble(unwritten).run().exit_code == 0
    with pytest.raises(lacuna.CheckFailed, match="<string>:5"):
        lacuna.assemble(unwritten).run(check=True)
    with pytest.warns(SyntaxWarning, match="mind this"):
        lacuna.assemble('.warning "mind this"\nhalt\n').run(check=True)


def test_a_program_can_be_pickled():
    source = ".tensor x, i32[N]\ntload m0, x\nvadd m0, m0, m0\nli a1, MARK\nhalt\n"
    program = lacuna.assemble(source, defines={"MARK": 7}, inputs={"x": [1, 2]}, machine="edge")
    result = pickle.loads(pickle.dumps(program)).run()
    assert result["x"].tolist() == [2, 4] and result.registers["a1"] == 7
    assert result.profile.to_row() == program.run().profile.to_row()


def test_machine_parameters(command):
    config = lacuna.MachineConfig("edge", {"dram.bytes_per_cycle": 0.1, "mac.clock_gating": False})
    assert (config["dram.bytes_per_cycle"], config["mac.clock_gating"]) == (0.1, False)
    assert lacuna.MachineConfig(command.write("mine.toml", config.to_toml())) == config
    assert pickle.loads(pickle.dumps(config)) == config
    assert dict(config | {"mac.rows": np.int32(2)}) == dict(config) | {"mac.rows": 2}


def test_the_profile_as_objects_and_tables(rng):
    x, w = operands(rng)
    profile = lacuna.assemble(product()).run(x=x, w=w).profile
    assert profile.macs["dense"] == 5 * 24 * 7
    assert max(profile.lines, key=lambda line: line.cycles).text.startswith("spmac")
    assert [region.name for region in profile.regions] == ["layer"]
    for by in ("line", "mnemonic", "label"):
        totals = profile.to_frame(by)[["cycles", "instructions"]].sum()
        assert totals.tolist() == [profile.cycles, profile.instructions]
    assert profile.to_frame("region")["macs.dense"].tolist() == [5 * 24 * 7]
    assert set(profile.to_frame("tensor")["name"]) == {"x", "w", "y"}
    assert "mac" in set(profile.to_frame("unit")["unit"])
    assert lacuna.assemble("halt").run().profile.to_frame("region").empty
    assert "spmac" in str(profile)
    framed = re.fullmatch(r'<iframe [^>]*srcdoc="([^"<>]*)"></iframe>', profile._repr_html_())
    assert html.unescape(framed[1]) == profile.to_html()


def test_packing_equals_the_command_lines(command, rng):
    x = rng.integers(0, 9, (8, 16), np.uint8)
    np.save("x.npy", x)
    command("pack", "x.npy", "--format", "nm(2:4)", "--prune", "--zero", 3, "-o", "theirs.lac")
    packed = lacuna.pack(x, "nm(2:4)", zero=3, prune=True)
    packed.save("ours.lac")
    assert (command.folder / "ours.lac").read_bytes() == (
        command.folder / "theirs.lac"
    ).read_bytes()
    assert bytes(pickle.loads(pickle.dumps(lacuna.Packed.load("theirs.lac")))) == bytes(packed)
    assert lacuna.inspect(packed) == json.loads(command("inspect", "theirs.lac", "--json").stdout)
    np.testing.assert_array_equal(packed.to_sparse().toarray(), lacuna.unpack(packed))
    np.testing.assert_array_equal(lacuna.unpack(lacuna.pack(x, "rle")), x, strict=True)
    y = lacuna.assemble(product("csc")).run(x=x, w=lacuna.pack(x, "csc", dtype="i8"))["y"]
    np.testing.assert_array_equal(y, expected(x, x))
    for refused in (
        lambda: lacuna.pack(x, "nm(2:4)"),
        lambda: lacuna.pack(x, "zip"),
        lambda: lacuna.Packed(b"no"),
        lambda: lacuna.Packed.load("x.npy"),
    ):
        with pytest.raises(lacuna.Error):
            refused()


ENDLESS = """
import signal, threading, lacuna
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGUSR1, lambda *_: print("still mine", flush=True))
machine = lacuna.assemble(".tensor x, i8[N]\\nloop: j loop").start(x=[1])

def announce():
    while machine.instructions == 0:
        pass
    print("running", flush=True)

threading.Thread(target=announce).start()
try:
    machine.run()
except KeyboardInterrupt:
    print("interrupted at", machine.step().line)
"""


def test_a_run_lets_threads_and_signals_through():
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True
    ) as python:
        try:
            assert python.stdout.readline() == "running\n"
            python.send_signal(signal.SIGUSR1)
            python.send_signal(signal.SIGINT)
            lines = python.communicate(timeout=60)[0].splitlines()
        finally:
            python.kill()
    assert sorted(lines) == ["interrupted at 2", "still mine"]


DAEMON = """
import threading, time, lacuna
machine = lacuna.assemble("j .").start()
threading.Thread(target=machine.run, daemon=True).start()

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

lingering = Lingering()
"""


def test_python_may_exit_while_a_daemon_thread_runs():
    subprocess.run([sys.executable, "-c", DAEMON], check=True, timeout=60)


def test_the_stub_describes_the_extension():
    stub = ast.parse((ROOT / "tools/python/lacuna/_core.pyi").read_text())
    described = {
        node.name: {part.name for part in node.body if isinstance(part, ast.FunctionDef)}
        for node in stub.body
        if isinstance(node, ast.ClassDef)
    }
    assert described == {
        name: {member for member in vars(thing) if not member.startswith("_")}
        for name, thing in vars(lacuna._core).items()
        if isinstance(thing, type)
    }
