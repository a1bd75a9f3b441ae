"""Stepping, snapshots and restoring, from Python."""

import gc
from concurrent.futures import ThreadPoolExecutor

import lacuna
import numpy as np
import pytest

DOUBLING = """
.include "lacuna.inc"
.tensor x, i32[N]
_start:
    tload m0, x
    li    s0, 3
again:
    vadd  m0, m0, m0
    print "."
    addi  s0, s0, -1
    bnez  s0, again
    halt
"""


@pytest.fixture(scope="module")
def program():
    return lacuna.assemble(DOUBLING, inputs={"x": [1, -2]})


def counters(state):
    return state.profile.data | {"host": None}


def test_a_stepped_run_equals_a_free_one(program):
    machine = program.start()
    steps = []
    while machine.exit_code is None:
        steps.append(machine.step())
    assert counters(machine) == counters(program.run())
    assert [step.number for step in steps] == list(range(machine.instructions))
    assert "x, i32[2]" in steps[0].registers["m0"]
    assert (steps[1].registers, steps[1].line) == ({"s0": 3}, 6)
    assert steps[2].memory == {machine.address_of("x"): np.int32([2, -4]).tobytes()}
    assert machine.read_memory(machine.address_of("x"), 8) == np.int32([8, -16]).tobytes()
    with pytest.raises(lacuna.Error, match="has exited"):
        machine.step()


def test_running_until_a_label(program):
    machine = program.start()
    seen = []
    while machine.run(until="again") and machine.exit_code is None:
        seen.append((machine.registers["s0"], machine["x"]))
    assert [(left, x[0]) for left, x in seen] == [(3, 1), (2, 2), (1, 4)]
    for nowhere in ("nowhere", 2):
        with pytest.raises(lacuna.Error):
            machine.run(until=nowhere)


def test_a_snapshot_outlives_its_machine(program):
    first = program.start()
    first.run(until="again")
    first.run(until="again")
    snapshot = first.snapshot()
    first.run()
    finished = counters(first)
    del first
    gc.collect()

    second = program.start()
    for x, result in ((None, [8, -16]), ([5, 0], [20, 0])):
        second.restore(snapshot)
        assert (second.stdout, second.exit_code) == (".", None)
        if x:
            second["x"] = x
        second.run()
        assert (second["x"].tolist(), second.stdout) == (result, "...")
        assert counters(second)["cycles"] == finished["cycles"]
    for other in (program.start(machine="edge"), program.start(x=[1])):
        with pytest.raises(lacuna.Error, match="another program"):
            other.restore(snapshot)


def test_a_trapped_machine_stands_before_the_instruction():
    machine = lacuna.assemble("li s0, 5\nsw s0, 0(zero)\n").start()
    with pytest.raises(lacuna.Trap, match="unmapped"):
        machine.run()
    assert (machine.instructions, machine.registers["s0"]) == (1, 5)


def test_a_run_with_a_deadline_can_go_on():
    machine = lacuna.assemble("li s0, 10000000\nloop: addi s0, s0, -1\nbnez s0, loop\nhalt").start()
    assert not machine.run(seconds=0)
    assert machine.run() and machine.exit_code == 0


def test_threads_take_turns_on_one_machine():
    source = ".tensor x, i32[4096]\ntload m0, x\nli s0, 1\nloop: vadd m0, m0, s0\nj loop\n"
    machine = lacuna.assemble(source).start()
    start = machine.snapshot()

    def meddle(number):
        for _ in range(20):
            machine.run(seconds=0) if number % 2 else machine.restore(start)
            machine.step()
            assert len(np.unique(machine["x"])) == 1
            assert machine.profile.cycles >= 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(meddle, range(4)))
