"""Every report says what the JSON says, and users' text stays text in each."""

import json
import re
import shutil
import subprocess
from collections import Counter
from html.parser import HTMLParser

import pytest
from toolchain import BAD_INPUT, BUILD, LACUNA, ROOT, TRAP

TUTORIAL = ROOT / "programs/tutorial"
MARKUP = "</script><img src=x><!-- /* charts */ & \\"

PROGRAM = f"""
.tensor x, i8[64, 64], random(seed=1, density=0.25)
.tensor y, i32[64, 64]
.scratch
.tensor xs, i8[64, 64]
.tensor ys, i32[64, 64]
.text
_start:
    tload m0, x
    tload m1, y
    tload m2, xs
    tload m3, ys
    li    s0, 5
    region.begin "outer"
again:
    region.begin "{MARKUP}\\\\n\\033[31m\\377"
    copy  m2, m0                # {MARKUP} \x1b[2J é
    spmac m3, m2, m2
    region.end
    copy  m1, m3
    count.nz t0, m3
    add   s1, s1, t0
    addi  s0, s0, -1
    bnez  s0, again
    halt
"""


def line_with(profile, text):
    (line,) = (line for line in profile["lines"] if text in line["text"])
    return line


def needs(tool):
    return pytest.mark.skipif(shutil.which(tool) is None, reason=f"{tool} is not installed")


def test_counts_by_every_key(lacuna):
    run = lacuna.run(PROGRAM, outputs=["x"])
    profile, nonzero = run.profile, run["x"] != 0
    counts = profile["instructions"]
    assert (counts["by_mnemonic"]["copy"], counts["by_mnemonic"]["count.nz"]) == (10, 5)
    assert counts["by_label"] == {"_start": 6, "again": 5 * 9 + 3}
    assert [counts["by_unit"][unit] for unit in ("load", "store", "mac", "vector")] == [5, 5, 5, 0]
    assert profile["macs"]["dense"] == 5 * 64**3
    assert profile["macs"]["effectual"] == 5 * (nonzero.sum(axis=0) ** 2).sum()
    assert (profile["bytes"]["dram_read"], profile["bytes"]["dram_written"]) == (
        5 * 4096,
        5 * 16384,
    )
    assert profile["tensors"][0]["nonzeros"] == nonzero.sum()
    assert (
        line_with(profile, "add   s1")["awaited"][0]["line"]
        == line_with(profile, "count.nz")["line"]
    )


def test_regions_own_their_operations(lacuna):
    profile = lacuna.run(PROGRAM).profile
    outer, inner = profile["regions"]
    assert (outer["depth"], outer["entries"], inner["depth"], inner["entries"]) == (0, 1, 1, 5)
    assert inner["name"] == MARKUP + "\n\x1b[31m\ufffd"
    own_lines = [line_with(profile, text) for text in ("copy  m2", "spmac")]
    assert inner["cycles"]["total"] == 5 + sum(line["cycles"]["total"] for line in own_lines)
    assert inner["macs"]["issued"] == outer["macs"]["issued"] == profile["macs"]["issued"]
    assert inner["bytes"]["dram_written"] == 0
    # The outer region is still open at the end, and lacks only the five instructions before it.
    assert outer["cycles"]["total"] == profile["cycles"]["total"] - 9


def test_unbalanced_regions_trap(lacuna):
    assert "no region is open" in lacuna.trap("_start: region.end")
    assert "nest 64 deep" in lacuna.trap('_start: region.begin "a"\nj _start')


def test_a_run_that_traps_has_a_profile(lacuna):
    run = lacuna.run(PROGRAM.replace("count.nz t0, m3", "unimp"), "--trace", "t.json", status=TRAP)
    assert run.profile["instructions"]["by_mnemonic"]["copy"] == 2
    assert json.loads((lacuna.folder / "t.json").read_text())["traceEvents"]


def test_two_runs_give_the_same_bytes(lacuna):
    def reports(threads):
        files = {"--html": "p.html", "--trace": "t.json", "--callgrind": "c.out"}
        run = lacuna.run(PROGRAM, *sum(files.items(), ()), "--threads", threads, command="profile")
        texts = [(lacuna.folder / name).read_text() for name in ["profile.json", *files.values()]]
        return [run.stdout, *(re.sub('"simulate_seconds": .*', "", text) for text in texts)]

    assert reports(1) == reports(2)


def test_the_text_fits_a_screen_and_holds_no_control_characters(lacuna):
    run = lacuna.run(PROGRAM, command="profile")
    summary = run.stdout.split("\nRegion")[0].splitlines()
    assert len(summary) <= 24
    assert max(map(len, summary)) <= 100
    assert f"{run.profile['cycles']['total']:,} cycles" in summary[0]
    assert not re.search("[\0-\t\v-\x1f]", run.stdout)
    spmac = line_with(run.profile, "spmac")
    assert re.search(
        rf"5 +{spmac['cycles']['total']:,} +[\d.]+% +{spmac['line']} +spmac", run.stdout
    )
    assert f"{spmac['awaited'][0]['cycles']:,} for xs from line 17" in run.stdout


def test_a_long_name_is_shortened_between_characters(lacuna):
    text = lacuna.run(f'_start: region.begin "a{"é" * 100}z"\nhalt', command="profile").stdout
    assert re.search(r"^aé{18}…é{5}z +4 ", text, re.MULTILINE)


def test_a_long_listing_keeps_the_costliest_lines(lacuna):
    text = lacuna.run(
        "_start:\n" + "nop\n" * 900 + "div t0, t0, t0\nhalt", command="profile"
    ).stdout
    assert "div t0" in text
    assert "and 702 more" in text


def test_a_cheap_included_file_takes_one_row(lacuna):
    lacuna.write("cheap.inc", "xori t0, t0, 1\nnop\n")
    program = '_start: li t1, TURNS\n1: addi t1, t1, -1\nbnez t1, 1b\n.include "cheap.inc"\nhalt'
    assert "xori t0" in lacuna.run(program, "-DTURNS=1", command="profile").stdout
    text = lacuna.run(program, "-DTURNS=100", command="profile").stdout
    assert "xori t0" not in text
    assert re.search(r"2 +2 +0.7% +\(all of .*cheap.inc\)", text)


@pytest.mark.parametrize(
    ("body", "bound", "remark"),
    [
        ("div t0, t0, t0", "core", "control core"),
        ("copy m1, m0", "dram_bandwidth", "compress"),
        ("spmac m2, m0, m0", "dram_bandwidth", "tile into the scratchpad"),
        ("spmac m4, m5, m0", "dram_bandwidth", "compress"),
        ("csc_load m6, m0", "dram_bandwidth", "reads its source again"),
        ("spmac m2, m1, m1" + "\nvabs m2, m2" * 3, "mac", "otherwise waits for sums"),
        ("vadd m2, m2, m2", "vector", "otherwise waits for memory"),
        (
            "tslice m3, m1, x0, s1, 0; tslice m4, m2, x0, s1, 1; spmac m4, m1, m3"
            + "\nvabs m4, m4" * 2,
            "mac",
            "multipliers idle",
        ),
        ("spmac m2, m1, m1", "mac", "nm or csc could skip"),
        ("tslice m3, m1, x0, s1, 1; spmac m2, m3, m3", "mac", "memory to keep up"),
        ("tslice m3, m0, x0, s1, 1; count.nz t0, m3", "dram_bandwidth", "burst"),
        ("tslice m3, m1, x0, s1, 1; count.nz t0, m3", "bank_conflicts", "stride"),
        ("tindex m3, m0, x0, 0; vabs m3, m3", "dram_latency", "fewer and larger"),
        ("tindex m3, m1, x0, 0; count.nz t0, m3", "unit_latency", "larger tensors"),
        ("copy m1, m0; vabs m1, m1; count.nz t0, m1", "dependency", "one another"),
    ],
)
def test_the_verdict(lacuna, body, bound, remark):
    program = f"""
        .tensor far, i8[128, 256]
        .scratch
        .tensor near, i8[128, 256]
        .tensor sums, i32[128, 128]
        .tensor row, i8[1, 256]
        .tensor row_sums, i32[1, 128]
        .tensor columns, i8[128, 256], csc
        .text
        _start: tload m0, far; tload m1, near; tload m2, sums; li s0, 20; li s1, 8
        tload m4, row_sums; tload m5, row; tload m6, columns
        again: {body}
        addi s0, s0, -1; bnez s0, again; halt
    """
    verdict = lacuna.run(program).profile["bound"]
    assert (verdict["by"], verdict["line"]) == (bound, 12)
    assert remark in verdict["sentence"]


def test_the_core_is_not_said_to_wait_for_what_an_operation_does(lacuna):
    program = """
        .tensor far, i8[32000]
        .scratch
        .tensor near, i8[32000]
        .text
        _start: tload m0, far; tload m1, near; li s0, 500
        copy m1, m0
        vabs m1, m1
        1: addi s0, s0, -1; bnez s0, 1b; halt
    """
    sentence = lacuna.run(program).profile["bound"]["sentence"]
    assert re.fullmatch(r"Bound by the control core, .* [67]\d.\d% of the cycles.", sentence)


def trace_of(lacuna, program):
    """The profile, the trace's events, and the names of its tracks."""
    profile = lacuna.run(program, "--trace", "trace.json").profile
    events = json.loads((lacuna.folder / "trace.json").read_text())["traceEvents"]
    named = [event for event in events if event.get("name") == "thread_name"]
    return profile, events, {event["tid"]: event["args"]["name"] for event in named}


def test_a_traced_region_lies_over_its_operations(lacuna):
    layers = "".join(f'region.begin "{name}"\nvabs m0, m0; region.end\n' for name in "abc")
    _, events, tracks = trace_of(lacuna, f".tensor x, i8[9999]\n_start: tload m0, x\n{layers}halt")
    bounds, on_core, operations = (
        [event for event in events if event["ph"] in "BEX" and tracks[event["tid"]] == track]
        for track in ("regions", "regions on the core", "vector")
    )
    assert [event["name"] for event in bounds[::2]] == ["a", "b", "c"]
    for begin, end, operation in zip(bounds[::2], bounds[1::2], operations, strict=True):
        assert begin["ts"] <= operation["ts"] < operation["args"]["finish"] == end["ts"]
    assert on_core[-1]["ts"] < operations[1]["ts"]


def test_the_trace_agrees_with_the_profile(lacuna):
    profile, events, tracks = trace_of(lacuna, PROGRAM)
    occupied = {track: Counter() for track in tracks.values()}
    for event in events:
        if event["ph"] == "X":
            occupied[tracks[event["tid"]]].update(range(event["ts"], event["ts"] + event["dur"]))
    assert all(count == 1 for cycles in occupied.values() for count in cycles.values())
    assert len(occupied["core waits"]) == sum(profile["cycles"]["core_waits"].values())
    for name, unit in profile["units"].items():
        assert name == "core" or len(occupied[name]) == unit["busy_cycles"]

    ends = {
        phase: {event["id"]: event for event in events if event["ph"] == phase} for phase in "sf"
    }
    assert ends["s"].keys() == ends["f"].keys()
    arrows = set()
    for number, tail in ends["s"].items():
        head = ends["f"][number]
        assert tail["ts"] < head["ts"]
        assert all(end["ts"] in occupied[tracks[end["tid"]]] for end in (tail, head))
        arrows.add((tracks[tail["tid"]], tail["name"], tracks[head["tid"]]))
    assert {("load", "xs", "mac"), ("mac", "ys", "store")} <= arrows
    phases = Counter(event["ph"] for event in events)
    assert phases["B"] == phases["E"] == 2 * 6


@pytest.mark.optimised
def test_memory_does_not_grow_with_the_run(lacuna):
    lacuna.write("long.s", PROGRAM.replace("[64, 64]", "[4, 4]").replace("s0, 5", "s0, TURNS"))

    def peak_kib(turns):
        reports = ["--trace=/dev/null", "--html=p.html"]
        return lacuna.peak_kib(LACUNA, "run", "long.s", f"-DTURNS={turns}", *reports)

    assert peak_kib(50_000) < peak_kib(1000) + 2048
    assert (lacuna.folder / "p.html").stat().st_size < 200_000


@needs("callgrind_annotate")
def test_callgrind_annotate_reads_the_profile(lacuna):
    profile = lacuna.run(PROGRAM, "--callgrind", "callgrind.out").profile
    command = ["callgrind_annotate", "--show-percs=no", "callgrind.out"]
    done = subprocess.run(command, cwd=lacuna.folder, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    totals = rf"{profile['cycles']['total']:,} +{profile['instructions']['total']} .*PROGRAM TOTALS"
    assert re.search(totals, done.stdout)
    assert re.search(rf"{profile['cycles']['by_label']['again']:,} .*program.s:again", done.stdout)
    assert re.search(
        rf"{line_with(profile, 'spmac')['cycles']['total']:,} +5 .*spmac m3", done.stdout
    )


@needs("callgrind_annotate")
def test_callgrind_gives_a_macros_cost_to_each_label_that_uses_it(lacuna):
    program = (
        ".macro slow\ndiv t0, t0, t0\n.endm\n_start: slow\nsecond: slow\nslow\nlast: slow\nhalt"
    )
    profile = lacuna.run(program, "--callgrind", "callgrind.out").profile
    command = ["callgrind_annotate", "--show-percs=no", "--show=Cycles", "callgrind.out"]
    text = subprocess.check_output(command, cwd=lacuna.folder, text=True)
    costs = {name: int(cost) for cost, name in re.findall(r"(\d+) +\S*program.s:(\w+)", text)}
    assert costs == profile["cycles"]["by_label"] == {"_start": 16, "second": 32, "last": 19}


class Page(HTMLParser):
    """The elements and the visible text."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = Counter(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        assert not any(re.search("NaN|undefined|Infinity", value or "") for _, value in attrs)

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data


@needs("chromium")
@pytest.mark.parametrize(
    "program",
    [PROGRAM, '.include "lacuna.inc"\n_start: print "hello"\nhalt'],
    ids=["layers", "scalar"],
)
def test_the_page_draws_in_a_browser(lacuna, program):
    profile = lacuna.run(program, "--html", "page.html").profile
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=browser"]
    command += [
        "--disable-background-networking",
        "--dump-dom",
        (lacuna.folder / "page.html").as_uri(),
    ]
    done = subprocess.run(command, cwd=lacuna.folder, capture_output=True, text=True, check=True)
    page = Page(done.stdout)
    assert "program.s · Lacuna profile" in page.text
    assert str(BUILD) not in page.text
    assert f"{profile['cycles']['total']:,}cycles" in page.text
    assert profile["bound"]["sentence"] in page.text
    assert all(line["text"] in page.text for line in profile["lines"])
    assert not re.search("NaN|undefined|Infinity", page.text)
    assert (page.tags["img"], page.tags["link"], page.tags["script"]) == (0, 0, 2)
    assert page.tags["svg"] == (3 if profile["macs"]["issued"] else 1)


def test_diff_says_what_changed(lacuna):
    lacuna("run", TUTORIAL / "2_tiled.s", "-DB=256", "--json", "a.json")
    lacuna(
        "run",
        TUTORIAL / "4_sparse_weights.s",
        "-DB=256",
        "--json",
        "b.json",
        "--set",
        "mac.rows=64",
    )
    before, after = (
        json.loads((lacuna.folder / name).read_text()) for name in ("a.json", "b.json")
    )
    old, new = before["cycles"]["total"], after["cycles"]["total"]
    text = lacuna("diff", "a.json", "b.json").stdout
    assert f"{old:,} cycles, then {new:,}: {old / new:.2f} times as fast" in text
    assert re.search(r"mac.rows +32 +64\n", text)
    assert re.search(r"macs.issued +33,554,432 +16,777,216 +-16,777,216 +-50.0%", text)
    assert re.search(r"spmac m5, m4, m3 +[\d,]+ +[\d,]+ +-", text)
    assert "macs.dense" not in text
    assert "do not differ" in lacuna("diff", "a.json", "a.json").stdout


def test_diff_ignores_spacing_and_comments(lacuna):
    for name, line in {"a": "div t0, t0, t0 # old", "b": "div\tt0, t0, t0\t# new\nnop"}.items():
        lacuna("run", lacuna.write("p.s", f"_start:\n{line}\nhalt"), "--json", f"{name}.json")
    text = lacuna("diff", "a.json", "b.json").stdout
    assert "nop" in text
    assert "div" not in text


def test_diff_gives_no_ratio_to_a_run_of_no_cycles(lacuna):
    lacuna("run", lacuna.write("p.s", "_start: unimp"), "--json", "none.json", status=TRAP)
    lacuna.run("_start: halt")
    assert lacuna("diff", "none.json", "profile.json").stdout.startswith("0 cycles, then 3\n")


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[: len(text) // 2],
        lambda text: "[" * 100_000 + "]" * 100_000,
        lambda text: text.replace('"version": 1', '"version": 9'),
        lambda text: text.replace('"dense": 0', '"dense": "none"'),
        lambda text: text.replace('"lines"', '"other"'),
    ],
)
def test_diff_refuses_what_is_no_profile(lacuna, damage):
    lacuna.run("_start: halt")
    lacuna.write("bad.json", damage((lacuna.folder / "profile.json").read_text()))
    assert "'bad.json' is " in lacuna("diff", "profile.json", "bad.json", status=BAD_INPUT).stderr
