import re

from toolchain import BAD_INPUT

PROGRAM = """.tensor x, u8[2, 4]
    tload  m0, x
    li     t0, 2
    region.begin "fill"
    tslice m1, m0, t0, t0, 1
    vfill  m1, t0
    region.end
    taddr  t1, m0
    sh     t0, 0(t1)
    halt
"""


def log_of(lacuna, *flags):
    lacuna.run(PROGRAM, "--log", "log", *flags)
    return (lacuna.folder / "log").read_text()


def test_the_log_has_each_instruction_and_what_it_wrote(lacuna):
    log = log_of(lacuna)
    x = int(re.search(r"taddr t1, m0\n  x6 (\w+)", log)[1], 16)
    assert re.match(
        rf"# lacuna commit log 1\n0 \w{{8}} \w{{8}} tload m0, .*\n  m0 {x.to_bytes(4, 'little').hex()}\w{{168}}\n",
        log,
    )
    assert "00200293 addi t0, zero, 2\n  x5 00000002\n" in log
    assert f"vfill m1, t0\n  @{x + 2:08x} 0202\n  @{x + 6:08x} 0202\n5 " in log
    assert f"sh t0, 0(t1)\n  @{x:08x} 0200\n" in log
    assert log.endswith("00000073 ecall\n")


def test_the_log_of_a_region(lacuna):
    log = log_of(lacuna, "--log-region", "fill")
    assert re.findall(r"^(\d+) \w+ \w+ (\S+)", log, re.MULTILINE) == [
        ("3", "tslice"),
        ("4", "vfill"),
        ("5", "region.end"),
    ]
    run = lacuna.run(PROGRAM, "--log", "log", "--log-region", "full", status=BAD_INPUT)
    assert "no region named 'full'" in run.stderr
