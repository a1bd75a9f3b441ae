"""A full disk or an unwritable path fails every command, and leaves the old output as it was."""

import os
from resource import RLIMIT_FSIZE

import numpy as np
import pytest
from toolchain import BAD_INPUT
from tools.onnx.networks import Network, save

SOURCE = ".tensor x, u8[9000], random(seed=1)\ntload m0, x\n.rept 200\nvfill m0, a0\n.endr\nhalt\n"

# Each command, with {} for its output, and that output's name. All write more than 2,000 bytes.
COMMANDS = [
    ("as a.s -o {}", "old.elf"),
    ("as -c a.s -o {}", "old.o"),
    ("pack x.npy --format rle -o {}", "old.lac"),
    ("unpack x.npy -o {}", "old.npy"),
    ("unpack x.npy -o {}", "old.mtx"),
    ("run a.elf --out x={}", "old.npy"),
    ("run a.elf --json {}", "old.json"),
    ("run a.elf --log {}", "old.log"),
    ("profile a.elf --html {}", "old.html"),
    ("profile a.elf --trace {}", "old.trace"),
]
every_command = pytest.mark.parametrize(("command", "output"), COMMANDS)


@pytest.fixture(autouse=True)
def inputs(lacuna, rng):
    lacuna("as", lacuna.write("a.s", SOURCE), "-o", "a.elf")
    np.save(lacuna.folder / "x.npy", rng.random((40, 50), np.float32))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def failure(lacuna, command, **options):
    """The message of a command that must fail and change nothing."""
    before = contents(lacuna.folder)
    message = lacuna(*command.split(), status=BAD_INPUT, **options).stderr
    assert contents(lacuna.folder) == before
    return message


@every_command
def test_room_runs_out(lacuna, command, output):
    lacuna.write(output, "old")
    for room in 0, 2000:
        message = failure(lacuna, command.format(output), limits={RLIMIT_FSIZE: room})
        assert "cannot write" in message
    assert "File too large" in message


@every_command
def test_the_device_is_full(lacuna, command, output):
    (lacuna.folder / output).symlink_to("/dev/full")
    assert f"cannot write '{output}': No space" in failure(lacuna, command.format(output))


@every_command
def test_the_path_cannot_be_written(lacuna, command, output):
    (lacuna.folder / output).mkdir()
    for path in output, f"missing/{output}", f"a.s/{output}":
        assert f"cannot write '{path}'" in failure(lacuna, command.format(path))


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
@every_command
def test_the_file_is_read_only(lacuna, command, output):
    lacuna.write(output, "old").chmod(0o444)
    assert "Permission denied" in failure(lacuna, command.format(output))


def test_a_compiled_model_is_written_whole_or_not_at_all(lacuna, rng):
    net = Network(rng)
    save(lacuna, net.model(net.MatMul(net.input(net.normal(1, 40)), net.normal(40, 50))))
    lacuna.write("old/model.s", "old")
    for folder in "old", "new", "new/deeper":
        command = f"compile model.onnx -o {folder}"
        assert "File too large" in failure(lacuna, command, limits={RLIMIT_FSIZE: 2000})
    assert "cannot write to 'a.s/new'" in failure(lacuna, "compile model.onnx -o a.s/new")
