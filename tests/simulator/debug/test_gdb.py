"""The debugger's server, against real gdb."""

import json
import re
import signal
import subprocess
from pathlib import Path

from toolchain import LACUNA, TRAP

PROGRAM = """.tensor x, i8[2, 4], [[0, 5, 0, 7], [1, 0, 0, 0]]
.tensor w, i8[3, 4], csc, [[1, 0, 0, 0], [0, 2, 0, 0], [0, 0, 0, 3]]
.tensor y, i32[2, 3]
.globl _start
_start:
    tload m0, x
    tload m1, w
    tload m2, y
    li    a3, 0
    spmac m2, m0, m1
    count.nz a4, m2
    la    t0, y
    sw    a4, 0(t0)
    mv    a0, a3
    li    a7, 93
    ecall
"""


def debug(lacuna, *commands, source=PROGRAM, flags=(), status=0):
    lacuna.write("a.s", source)
    script = [
        flag for command in ("set confirm off", *commands, "quit") for flag in ("-x", command)
    ]
    run = lacuna("debug", "a.s", *flags, *script, status=status)
    return run.stdout + run.stderr


def test_breakpoints_stepping_registers_and_memory(lacuna):
    output = debug(
        lacuna,
        "break a.s:10",
        "continue",
        "x/4db &x",
        "set $a3 = 9",
        "set *((char *)&x + 4) = 0",
        "next",
        "stepi",
        "print $a4",
        "continue",
        status=9,
    )
    assert re.search(r"Breakpoint 1, .* at a.s:10\n10\s+spmac m2, m0, m1", output)
    assert re.search(r"0\s+5\s+0\s+7", output)
    assert re.search(r"11\s+count.nz a4, m2", output)
    assert "$1 = 2" in output
    assert "exited with code 011" in output


def test_watchpoints_catch_units_and_stores(lacuna):
    output = debug(lacuna, "watch *((int *)&y + 1)", "continue", "watch *(int *)&y", "continue")
    assert re.search(r"Old value = 0\nNew value = 10\n.* at a.s:11", output)
    assert re.search(r"Old value = 0\nNew value = 3\n.* at a.s:14", output)


def test_a_read_watchpoint_catches_a_unit(lacuna):
    assert re.search(
        r"Value = 5 .*\n.* at a.s:11", debug(lacuna, "rwatch *((char *)&x + 1)", "continue")
    )


def test_monitor_commands(lacuna):
    commands = ["print w", "print m2", "queue", "counters", "registers", "print nothing", "help"]
    output = debug(
        lacuna, "break a.s:12", "continue", *(f"monitor {command}" for command in commands)
    )
    assert "w =\n[[1 0 0 0]\n [0 2 0 0]\n [0 0 0 3]]" in output
    assert "[[ 0 10 21]\n [ 1  0  0]]" in output
    assert re.search(r"executing +mac .* a.s:10 +spmac m2, m0, m1", output)
    assert re.search(r"dependency queue +count .* a.s:11", output)
    assert "instret 6" in output
    assert "m1 = w, i8[3, 4], csc" in output
    assert "no tensor 'nothing'" in output
    assert "monitor queue" in output


def test_a_stepped_run_equals_a_free_one(lacuna):
    free = lacuna.run(Path(lacuna.write("a.s", PROGRAM).name)).profile
    debug(
        lacuna,
        "watch *(int *)&y",
        "stepi 5",
        "monitor profile",
        "stepi 100",
        "stepi 100",
        flags=["--json", "stepped.json"],
    )
    stepped = json.loads((lacuna.folder / "stepped.json").read_text())
    assert {**stepped, "host": 0} == {**free, "host": 0}


def test_a_trap_stops_in_the_debugger(lacuna):
    output = debug(
        lacuna,
        "continue",
        "print $a0",
        "continue",
        source="li a0, 8\nlw a0, 0(a0)\nhalt\n",
        status=TRAP,
    )
    assert "a.s:2:1: trap: read of 4 bytes at 0x00000008" in output
    assert "received signal SIGSEGV" in output
    assert "$1 = 8" in output
    assert "terminated with signal SIGSEGV" in output


def test_ebreak_stops_and_goes_on(lacuna):
    output = debug(lacuna, "continue", "continue", source="nop\nebreak\nhalt\n")
    assert "received signal SIGTRAP" in output
    assert "exited normally" in output


def test_gdb_attaches_on_loopback_and_interrupts(lacuna):
    source = '.data\nt: .ascii "go\\n"\n.text\nli a0, 1\nla a1, t\nli a2, 3\nli a7, 64\necall\n1: beqz s0, 1b\nhalt\n'
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [LACUNA, "run", lacuna.write("a.s", source), "--gdb", "0"], **pipes
    ) as run:
        try:
            attach, port = re.search(r"'(.*:(\d+))'", run.stderr.readline()).groups()
            listening = re.findall(
                rf"(\w+):{int(port):04X} 0+:0000 0A", Path("/proc/net/tcp").read_text()
            )
            assert listening == ["0100007F"]
            script = [
                flag
                for line in (attach, "continue", "set $s0 = 1", "detach")
                for flag in ("-ex", line)
            ]
            with subprocess.Popen(["gdb-multiarch", "--batch", *script], **pipes) as gdb:
                assert run.stdout.readline() == "go\n"
                gdb.send_signal(signal.SIGINT)
                output = gdb.communicate(timeout=60)[0]
            assert re.search(r"SIGINT.*\n.*a.s:9", output)
            assert run.wait(timeout=60) == 0
        finally:
            run.kill()
