import tomllib

import pytest
from toolchain import BAD_INPUT

CLEAN = "version = 1\n[mac]\nrows = 16\nclock_gating = false\n[dram]\nbytes_per_cycle = 12.8\n"


def machine(lacuna, *flags):
    return tomllib.loads(lacuna("machine", *flags).stdout)


def test_the_default_is_the_published_prototype(lacuna):
    default = machine(lacuna)
    assert default == machine(lacuna, "--machine", "default")
    assert (default["mac"]["rows"], default["mac"]["columns"]) == (32, 32)
    assert default["scratchpad"]["bytes"] == 2**20
    assert default["dram"]["bytes_per_cycle"] == 32
    assert default["queue"]["dependency_entries"] == 32


@pytest.mark.parametrize("preset", ["edge", "default", "large"])
def test_a_printed_machine_reads_back(lacuna, preset):
    text = lacuna("machine", "--machine", preset, "--set", "energy.add_i8_pj=1e-7").stdout
    lacuna.write("saved.toml", text)
    assert lacuna("machine", "--machine", "saved.toml").stdout == text


def test_settings_follow_the_file_in_order(lacuna):
    lacuna.write("m.toml", CLEAN)
    flags = ["--set", "mac.rows=4", "--set", " mac.rows = 0x8 ", "--set", "scratchpad.bytes=1e5"]
    expected = machine(lacuna)
    expected["mac"].update(rows=8, clock_gating=False)
    expected["dram"]["bytes_per_cycle"] = 12.8
    expected["scratchpad"]["bytes"] = 100_000
    assert machine(lacuna, "--machine", "m.toml", *flags) == expected


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", " \t# é\n\n").replace(" = ", "\t=  "),
        "mac.rows = 16.0\nmac.clock_gating = false\ndram = { bytes_per_cycle = 12.8 }\n[core]\n",
    ],
)
def test_files_as_people_save_them(lacuna, text):
    lacuna.write("clean.toml", CLEAN)
    lacuna.write("saved é.toml", text)
    assert machine(lacuna, "--machine", "saved é.toml") == machine(
        lacuna, "--machine", "clean.toml"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[mac]\nrows = 0",
            "m.toml:2:1: error: mac.rows must be a whole number from 1 to 4096, not 0",
        ),
        ("mac.rows = 4097", "not 4097"),
        ("mac.rows = 4294967297", "not 4294967297"),
        ("mac.rows = 1.5", "not 1.5"),
        ("mac.rows = '16'", "not the text '16'"),
        ("mac.rows = true", "not true"),
        ("mac.rows = [1]", "not a list"),
        ("[mac.rows]", "not a table"),
        ("mac.clock_gating = 1", "must be true or false"),
        ("dram.bytes_per_cycle = nan", "not nan"),
        ("energy.dram_word_pj = -1", "not -1"),
        ("mac.colums = 8", "no key 'mac.colums'; did you mean 'mac.columns'?"),
        ("[MAC]\nRows = 8", "did you mean 'mac.rows'?"),
        ("dependency_entries = 8", "did you mean 'queue.dependency_entries'?"),
        ("dram.latency = 8", "did you mean 'dram.latency_cycles'?"),
        ("[scrachpad]", "no key 'scrachpad'; did you mean 'scratchpad."),
        ('"\\u001b[2J" = 1', r"no key '\1B[2J'"),
        ('mac.rows = "\\u001b[2J"', r"not the text '\1B[2J'"),
        ("version = 2", "version 1, not 2"),
        ("scratchpad.bytes = 255", "one line in each bank takes 256"),
        ("mac.rows = 4096\nmac.columns = 4096", "more than 1048576 multipliers"),
        ("mac.rows = 1\nmac.rows = 2", "m.toml:2:"),
        ("[mac", "m.toml:1:"),
        (b"\xff\xfe\x00", "m.toml:1:"),
        pytest.param("a" + ".a" * 100_000 + " = 1", "too deep", id="deep key"),
        pytest.param("a = " + "[" * 100_000, "m.toml:1:", id="deep list"),
    ],
)
def test_a_bad_file_is_refused(lacuna, text, message):
    lacuna.write("m.toml", text)
    assert message in lacuna("machine", "--machine", "m.toml", status=BAD_INPUT).stderr


def test_every_problem_is_listed_before_the_run(lacuna):
    lacuna.write("m.toml", "mac.rows = 0\ndram.bytes_per_cycle = 0")
    flags = ["--machine", "m.toml", "--set", "vector.lane=4", "--set", "count.adders=many"]
    run = lacuna.run("_start: halt", *flags, status=BAD_INPUT)
    assert run.stderr.count("error:") == 4
    assert not run.profile


def test_a_setting_is_one_line(lacuna):
    run = lacuna("machine", "--set", "mac.rows=8\nmac.columns=2", status=BAD_INPUT)
    assert "is not KEY=VALUE" in run.stderr


def test_an_unknown_machine_lists_the_presets(lacuna):
    assert "edge, default, large" in lacuna("machine", "--machine", "huge", status=BAD_INPUT).stderr


def test_the_least_machine_runs(lacuna):
    """Every number is 0 where that is legal, and else 1."""
    keys = [
        f"{table}.{key}"
        for table, values in machine(lacuna).items()
        if table != "version"
        for key in values
    ]
    keys.remove("mac.clock_gating")
    refused = [key for key in keys if lacuna("machine", "--set", f"{key}=0", status=None).status]
    flags = [f"--set={key}={int(key in refused)}" for key in keys if key != "scratchpad.bytes"]
    program = """
        .tensor x, i8[2, 3]
        .tensor y, i32[2, 2]
        _start: tload m0, x; tload m1, y; spmac m1, m0, m0; vabs m1, m1; count.nz t0, m1; halt
    """
    assert lacuna.run(program, *flags).profile["units"]["mac"]["computing_cycles"] == 12
