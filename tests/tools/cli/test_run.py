"""The flags and exit statuses of `lacuna run`."""

import json
import signal
import subprocess

import numpy as np
import pytest
from toolchain import BAD_INPUT, BAD_USAGE, LACUNA, TRAP

DOUBLE = """
.tensor x, i16[N, 3]
.tensor y, i16[N, 3]
    tload m0, x
    tload m1, y
    vadd  m1, m0, m0
    halt
"""
X = np.array([[1, 2, 3], [4, 5, 6]])


def test_standard_output_is_the_programs_alone(lacuna):
    run = lacuna.run(DOUBLE, inputs={"x": X}, outputs="y")
    np.testing.assert_array_equal(run["y"], 2 * X)
    assert run.stdout == ""
    assert "cycles" in run.stderr


def test_print(lacuna):
    run = lacuna.run(DOUBLE, "--print", "y", "--print", "A7", "--print", "m0", inputs={"x": X})
    assert run.stdout.startswith(
        "y =\n[[ 2  4  6]\n [ 8 10 12]]\nA7 = 93\nm0 = x, i16[2, 3], at 0x"
    )
    assert run.stdout.endswith("[[1 2 3]\n [4 5 6]]\n")


def test_a_linked_program_takes_inputs_of_its_shapes(lacuna):
    lacuna("as", lacuna.write("a.s", DOUBLE), "-D", "N=2", "-o", "a.elf")
    elf = lacuna.folder / "a.elf"
    np.testing.assert_array_equal(lacuna.run(elf, inputs={"x": X}, outputs="y")["y"], 2 * X)
    message = lacuna.run(elf, inputs={"x": X[:1]}, status=BAD_INPUT).stderr
    assert all(part in message for part in ("in_x.npy", "'x'", "[1, 3]", "[2, 3]"))
    assert "already linked" in lacuna.run(elf, "-D", "N=3", status=BAD_INPUT).stderr


def test_two_runs_give_the_same_profile(lacuna):
    first, second = (lacuna.run(DOUBLE, "--threads", n, inputs={"x": X}).profile for n in (1, 2))
    assert {**first, "host": 0} == {**second, "host": 0}


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["walk"],
        ["run"],
        ["run", "a.s", "--in", "x"],
        ["run", "a.s", "--in", "x=a", "--in", "x=b"],
        ["run", "a.s", "-D", "N=many"],
        ["run", "a.s", "--threads", "0"],
        ["run", "a.s", "--max-instructions", "-1"],
        ["run", "a.s", "--gdb", "70000"],
    ],
)
def test_bad_usage(lacuna, arguments):
    assert lacuna(*arguments, status=BAD_USAGE).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "z=z.npy"], "no tensor 'z'; it has x"),
        (["--print", "z"], "no tensor 'z'"),
        (["--out", "x=missing/x.npy"], "cannot write 'missing/x.npy'"),
        (["--out", "x=x.txt"], "x.txt"),
        (["--html", "missing/a.html"], "cannot write 'missing/a.html'"),
        (["--host-target", "vax"], "no target 'vax'"),
        (["--html", "."], "cannot write '.'"),
        (["--html", "./profile.json"], "named for two outputs"),
        (["--out", "x=x.npy", "--out", "x=x.npy"], "named for two outputs"),
        (["x.npy"], "--in NAME=x.npy"),
    ],
)
def test_a_mistake_in_the_flags_is_found_before_the_run(lacuna, flags, message):
    assert message in lacuna.run(".tensor x, u8[1]\nj .\n", *flags, status=BAD_INPUT).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["profil", "a.s"], "did you mean 'profile'?"),
        (["a.s"], "The commands are run, "),
        (["run", "a.s", "--chek"], "did you mean '--check'?"),
        (["inspect", "a.npy", "b.npy"], "inspect does not take 'b.npy'"),
    ],
)
def test_an_unknown_word(lacuna, arguments, message):
    assert message in lacuna(*arguments, status=BAD_USAGE).stderr


@pytest.mark.parametrize("path", ["90%/50% y.npy", "y" * 251 + ".npy"], ids=["percent", "long"])
def test_any_legal_path_can_be_written(lacuna, path):
    (lacuna.folder / "90%").mkdir()
    lacuna.run(DOUBLE, "--out", f"y={path}", inputs={"x": X})
    np.testing.assert_array_equal(np.load(lacuna.folder / path), 2 * X)


def test_a_report_on_standard_output_adds_to_its_file(lacuna):
    log = lacuna.write("log", "earlier\n")
    flags = ["--print", "a7", "--json", "/dev/stdout"]
    with log.open("a") as stdout:
        subprocess.run(
            [LACUNA, "run", lacuna.write("a.s", "halt\n"), *flags], stdout=stdout, check=True
        )
    assert log.read_text().startswith("earlier\na7 = 93\n{")


def test_an_input_from_a_pipe(lacuna):
    np.save(lacuna.folder / "x.npy", X)

    def piped(*arguments):
        command = [LACUNA, *arguments, lacuna.write("a.s", DOUBLE), "--in", "x=/dev/stdin"]
        return subprocess.run(
            command,
            check=False,
            input=(lacuna.folder / "x.npy").read_bytes(),
            capture_output=True,
            cwd=lacuna.folder,
        )

    assert piped("run", "--print", "y").stdout == b"y =\n[[ 2  4  6]\n [ 8 10 12]]\n"
    assert b"it is a pipe" in piped("as", "-o", "a.elf").stderr


def test_one_result_that_cannot_be_had_leaves_the_others(lacuna):
    source = ".tensor x, u8[16], csc\n.tensor y, u8[16], at=x\ntload m0, y\nli t0, 7\nvfill m0, t0\nhalt\n"
    run = lacuna.run(source, "--print", "m9", outputs="xy", status=BAD_INPUT)
    assert "--out x: damaged image" in run.stderr
    assert run.stdout == "m9 = empty\n"
    assert run.profile["exit_code"] == 0
    np.testing.assert_array_equal(np.load(lacuna.folder / "out_y.npy"), np.full(16, 7))


def test_print_shows_what_a_trap_found(lacuna):
    assert (
        lacuna.run("li a0, 5\nlw a0, 0(zero)\n", "--print", "a0", status=TRAP).stdout == "a0 = 5\n"
    )


def test_ctrl_c_says_where_the_program_was(lacuna):
    source = '.data\nt: .ascii "go\\n"\n.text\nli a0, 1\nla a1, t\nli a2, 3\nli a7, 64\necall\nspin: j spin\n'
    command = [
        LACUNA,
        "run",
        lacuna.write("spin.s", source),
        "--json",
        lacuna.folder / "so_far.json",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout.readline() == "go\n"
        run.send_signal(signal.SIGINT)
        report = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "spin.s:9:7: interrupted" in report
    assert "cycles" in report
    assert (lacuna.folder / "so_far.json").exists()


@pytest.mark.parametrize("flag", ["--json", "--html", "--trace", "--callgrind", "--log"])
@pytest.mark.parametrize("source", ["a.s", "x.npy", "machine.toml"])
def test_a_report_never_replaces_what_was_read(lacuna, flag, source):
    lacuna.write("a.s", ".tensor x, i8[2]\nhalt\n")
    lacuna.write("machine.toml", "[mac]\nrows = 8\n")
    np.save(lacuna.folder / "x.npy", np.int8([1, 2]))
    before = (lacuna.folder / source).read_bytes()
    flags = ["--in", "x=x.npy", "--machine", "machine.toml", flag, f"./{source}"]
    assert "would replace the source" in lacuna("run", "a.s", *flags, status=BAD_INPUT).stderr
    assert (lacuna.folder / source).read_bytes() == before


def test_a_dash_is_standard_output(lacuna):
    run = lacuna("run", lacuna.write("a.s", "halt\n"), "--json", "-")
    assert json.loads(run.stdout)["exit_code"] == 0


@pytest.mark.parametrize("threshold", [0, 99])
def test_print_transposes_a_transposed_csc_matrix(lacuna, threshold):
    values = "[[0, 1, 0], [0, 0, 2]]"
    shown = [
        lacuna.run(
            f".tensor x, i8[2, 3], {layout}, {values}\ntload m0, x\nttranspose m0, m0\nhalt",
            "--print=m0",
        ).stdout.splitlines()[-3:]
        for layout in ("dense", f"csc(threshold={threshold})")
    ]
    assert shown[0] == shown[1] == ["[[0 0]", " [1 0]", " [0 2]]"]


def test_a_tensor_placed_over_another_must_fit_the_scratchpad(lacuna):
    source = ".scratch\n.tensor a, i8[4]\n.tensor s, i8[1000], at=a+2\n.text\nhalt"
    refusal = lacuna.run(source, "--set=scratchpad.bytes=512", status=BAD_INPUT).stderr
    assert "needs a scratchpad of 1002 bytes" in refusal
