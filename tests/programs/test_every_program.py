"""What holds for every program that Lacuna ships."""

import pytest
from toolchain import ROOT

PROGRAMS = sorted(
    path
    for path in (ROOT / "programs").rglob("*.[sc]")
    if path.parent.name not in ("include", "runtime")
)
# The tutorial's tiles are chosen for the default machine, and are too large for this one.
TOO_SMALL = {"tutorial": "edge"}


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_is_clean_and_computes_the_same_on_every_machine(lacuna, program):
    checked = lacuna.run(program, "--check")
    names = [tensor["name"] for tensor in checked.profile["tensors"]]

    def results(machine):
        run = lacuna.run(program, "--machine", machine, outputs=names)
        return run.stdout, {name: run[name].tobytes() for name in names}

    expected = results("default")
    assert expected[0] == checked.stdout
    for machine in {"edge", "large"} - {TOO_SMALL.get(program.parent.name)}:
        assert results(machine) == expected, machine
