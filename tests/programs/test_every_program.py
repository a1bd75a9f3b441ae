"""What holds for every program that Lacuna ships."""

import pytest
from toolchain import ROOT

PROGRAMS = sorted(
    path
    for path in (ROOT / "programs").rglob("*.[sc]")
    if path.parent.name not in ("include", "runtime")
)
# Some programs choose their tiles for the default machine, whose scratchpad is larger than edge's.
MACHINES = [["--machine=edge", "--set=scratchpad.bytes=1048576"], ["--machine=large"]]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_is_clean_and_computes_the_same_on_every_machine(lacuna, program):
    checked = lacuna.run(program, "--check")
    names = [tensor["name"] for tensor in checked.profile["tensors"]]

    def results(*flags):
        run = lacuna.run(program, *flags, outputs=names)
        return run.stdout, {name: run[name].tobytes() for name in names}

    expected = results()
    assert expected[0] == checked.stdout
    for flags in MACHINES:
        assert results(*flags) == expected, flags
