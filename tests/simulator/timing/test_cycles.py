"""Cycles that are worked out by hand from docs/timing.md, and what the hardware is for."""

import re

import numpy as np
import pytest
from toolchain import ROOT


def measure(lacuna, memory, scratchpad, cases, *flags, **options):
    """Runs each case alone in a region of its name. A tensor's name stands for its register."""
    tensors = {**memory, **scratchpad}
    lines = [f".tensor {name}, {spec}" for name, spec in memory.items()]
    lines += [".scratch", *(f".tensor {name}, {spec}" for name, spec in scratchpad.items())]
    lines += [".text", "_start:", *(f"tload m{n}, {name}" for n, name in enumerate(tensors))]
    registers = {name: f"m{n}" for n, name in enumerate(tensors)}
    for name, body in cases.items():
        body = re.sub(r"\w+", lambda word: registers.get(word[0], word[0]), body)
        lines += [f'region.begin "{name}"', body, "fence", "region.end"]
    profile = lacuna.run("\n".join([*lines, "halt"]), *flags, **options).profile
    return {region["name"]: region for region in profile["regions"]}


def cycles(region):
    return region["cycles"]["total"]


def nonzero(counters):
    return {name: count for name, count in counters.items() if count}


def test_the_cores_fixed_costs(lacuna):
    program = """
        _start:
            rdcycle s0
            li      t0, 3
        again:
            sw      t0, -4(sp)
            lw      t1, -4(sp)
            mul     t1, t1, t1
            div     t1, t1, t0
            addi    t0, t0, -1
            bnez    t0, again
            rdcycle a0
            sub     a0, a0, s0
            li      a7, 93
            ecall
    """
    elapsed = 2 + 3 * (1 + 2 + 3 + 16 + 1 + 1) + 2
    assert lacuna.run(program, status=elapsed).profile["cycles"]["total"] == elapsed + 4
    flags = ["--set", "core.taken_branch_cycles=10", "--set", "core.divide_cycles=1"]
    lacuna.run(program, *flags, status=elapsed + 2 * 9 - 3 * 15)


def test_the_manuals_example(lacuna):
    program = re.search(
        r"```asm\n(# by_hand.s.*?)```", (ROOT / "docs/timing.md").read_text(), re.DOTALL
    )[1]
    profile = lacuna.run(program).profile
    assert cycles(profile) == 802
    assert nonzero(profile["cycles"]["work"]) == {"core": 19, "mac": 128, "store": 1}
    assert nonzero(profile["cycles"]["stalls"]) == {
        "dram_bandwidth": 123 + 255,
        "dram_latency": 100 + 62 + 100,
        "unit_latency": 2 + 2 + 8 + 2,
    }
    lines = {" ".join(line["text"].split()): line for line in profile["lines"]}
    assert cycles(lines["halt"]) == 3
    assert cycles(lines["spmac m5, m3, m4"]) == 1 + 128 + 8
    (awaited,) = lines["spmac m5, m3, m4"]["awaited"]
    assert (awaited["tensor"], awaited["line"]) == ("ws", lines["copy m4, m1"]["line"])
    assert awaited["cycles"] == 307 - 15
    assert profile["energy_pj"]["total"] == 13 * 10 + 14336 / 8 * (1300 + 2 * 100)


def test_each_units_formula(lacuna):
    memory = {"far": "i8[64, 256]", "packed": "i8[64, 256], rle(run=8, first=1, second=2)"}
    scratchpad = {
        "wide": "i8[64, 256]",
        "part": "i8[64, 64]",
        "thin": "i8[64, 8]",
        "rows": "i32[64]",
        "real": "f32[1000]",
        "x": "i8[100, 33]",
        "w": "i8[33, 33]",
        "xh": "f16[100, 33]",
        "wf": "f32[33, 33]",
        "y": "i32[100, 33]",
        "yf": "f32[100, 33]",
        "none": "i8[0]",
    }
    # The core's cycles up to the start, the unit's, and the latency.
    cases = {
        "count.nz t0, wide": (1, 171, 13),
        "count.nz rows, wide": (1, 64 * 3, 13),
        "vadd real, real, real": (1, 12000 // 256 + 1, 4),
        "vexp real, real": (1, 32 * 4, 4),
        "spmac y, x, w": (1, 100 * 2 * 2, 8),
        "spmac yf, xh, wf": (1, 100 * 2 * 2 * 4, 8),
        "copy wide, far": (1, 512, 102),
        "rle_enc packed, wide": (1, 125, 102),
        "vabs none, none": (1, 1, 4),
        # Runs of 64 bytes, 256 apart, use one bank; runs of 8 bytes cost a burst each.
        "li t1, 64; tslice m30, wide, x0, t1, 1; copy part, m30": (3, 64 + 16, 2),
        "li t1, 8; tslice m30, far, x0, t1, 1; copy thin, m30": (3, 64, 102),
    }
    regions = measure(lacuna, memory, scratchpad, {body: body for body in cases})
    # A region also holds its own `region.begin` and the `fence`.
    assert {body: cycles(regions[body]) - 2 for body in cases} == {
        body: sum(parts) for body, parts in cases.items()
    }
    conflicts = {
        body: region["cycles"]["stalls"]["bank_conflicts"] for body, region in regions.items()
    }
    assert nonzero(conflicts) == {"li t1, 64; tslice m30, wide, x0, t1, 1; copy part, m30": 48}
    assert regions["spmac y, x, w"]["bytes"]["scratchpad_read"] == 2 * 3300 + 2 * 1089


@pytest.mark.parametrize(("rate", "busy"), [(25.6, 10), (1.001, 256), (0.0016, 256_000)])
def test_the_channel_never_beats_a_fractional_rate(lacuna, rate, busy):
    program = ".tensor x, i8[256]\n_start: tload m0, x; count.nz t0, m0; halt"
    profile = lacuna.run(program, "--set", f"dram.bytes_per_cycle={rate}").profile
    assert profile["units"]["dram"]["busy_cycles"] == busy


def test_a_gather_reads_only_what_it_takes(lacuna):
    memory = {"rows": "f32[1000, 64]", "entries": "i32[1000]"}
    scratchpad = {"few": "i32[10]", "many": "i32[200]", "taken": "f32[10, 64]"}
    cases = ["vgather taken, rows, few", "vlut few, few, entries", "vlut many, many, entries"]
    regions = measure(lacuna, memory, scratchpad, {body: body for body in cases}).values()
    assert [region["bytes"]["dram_read"] for region in regions] == [10 * 256, 10 * 4, 4000]
    assert [cycles(region) - 3 - 104 for region in regions] == [80, 10, 125]


def test_what_waits_for_what(lacuna):
    memory = {"far": "i8[3200]", "other": "i8[3200]"}
    scratchpad = {"near": "i8[3200]", "spare": "i8[3200]"}
    cases = {
        "write after write": "copy near, far; vfill near, x0",
        "write after read": "copy far, near; vfill near, x0",
        "read after read": "copy far, near; count.nz t0, near",
        "apart": "copy near, far; vfill spare, x0",
        "result": "count.nz t0, near; nop; addi t1, t0, 1",
        "core load": "taddr t0, near; copy near, far; lb t1, 5(t0)",
        "core load beside": "taddr t0, far; copy near, far; lb t1, 5(t0)",
        "core store": "taddr t0, far; copy near, far; sb t1, 5(t0)",
        "channel": "copy near, far; copy other, spare",
    }
    regions = measure(lacuna, memory, scratchpad, cases)
    assert {name: nonzero(region["waits"]) for name, region in regions.items()} == {
        "write after write": {"dependency": 201},
        "write after read": {"dependency": 201},
        "read after read": {},
        "apart": {},
        "result": {"dependency": 34 + 13 - 1},
        "core load": {"dependency": 202},
        "core load beside": {},
        "core store": {"dependency": 202},
        "channel": {"channel": 99},
    }


def test_structured_sparsity_shortens_a_product(lacuna):
    formats = {"dense": "dense", "half": "nm(2:4)", "quarter": "nm(kernel=1:2, channel=2:4)"}
    memory = {"x": "i8[256, 512], random(seed=1)"}
    scratchpad = {"xs": "i8[256, 512]", "ys": "i32[256, 128]"}
    cases = {"load": "copy xs, x"}
    for name, spec in formats.items():
        prune = "prune," if name != "dense" else ""
        memory[name] = f"i8[128, 512], {spec}, {prune} random(seed=2)"
        scratchpad[f"{name}_s"] = f"i8[128, 512], {spec}"
        cases["load"] += f"; copy {name}_s, {name}"
        cases[name] = f"spmac ys, xs, {name}_s"
    regions = measure(lacuna, memory, scratchpad, cases)
    assert regions["dense"]["macs"]["utilisation"] > 0.99
    assert cycles(regions["half"]) / cycles(regions["dense"]) == pytest.approx(0.5, abs=0.01)
    assert cycles(regions["quarter"]) / cycles(regions["dense"]) == pytest.approx(0.25, abs=0.01)


def test_a_large_convolution_keeps_the_array_busy(lacuna):
    scratchpad = {
        "x": "i8[56, 56, 64], window(pad=1)",
        "w": "i8[32, 3, 3, 64]",
        "y": "i32[56, 56, 32]",
    }
    assert (
        measure(lacuna, {}, scratchpad, {"all": "spmac y, x, w"})["all"]["macs"]["utilisation"]
        > 0.99
    )


def test_csc_time_follows_density_and_balance(lacuna, rng):
    shape = (128, 512)
    # The same number of values as "tenth", but all on four of the 32 slave units.
    uneven = (rng.random(shape) < 0.8) & (np.arange(128) % 32 < 4)[:, None]
    masks = {"third": rng.random(shape) < 0.33, "tenth": rng.random(shape) < 0.1, "uneven": uneven}
    masks["whole"] = rng.random(shape) < 0.6
    masks["full"] = np.ones(shape, bool)
    memory = {name: "i8[128, 512]" for name in masks}
    scratchpad = {"xs": "i8[256, 512]", "ws": "i8[128, 512], csc", "ys": "i32[256, 128]"}
    cases = {"fill": "li t0, 1; vfill xs, t0"}
    for name in masks:
        cases |= {f"load {name}": f"csc_load ws, {name}", name: "spmac ys, xs, ws"}
    inputs = {name: mask.astype(np.int8) for name, mask in masks.items()}
    regions = measure(lacuna, memory, scratchpad, cases, inputs=inputs)
    assert cycles(regions["tenth"]) < cycles(regions["third"]) < cycles(regions["full"])
    assert cycles(regions["uneven"]) > 2 * cycles(regions["tenth"])

    # Zeros that are stored whole save energy by gating the clock, and no cycles.
    assert cycles(regions["whole"]) == cycles(regions["full"])
    saved = regions["whole"]["energy_pj"]["mac"] / regions["full"]["energy_pj"]["mac"]
    assert saved == pytest.approx(masks["whole"].mean())
    ungated = measure(
        lacuna, memory, scratchpad, cases, "--set", "mac.clock_gating=false", inputs=inputs
    )
    assert ungated["whole"]["energy_pj"] == ungated["full"]["energy_pj"]


@pytest.mark.parametrize("machine", ["edge", "default", "large"])
def test_rle_beats_copy_when_bandwidth_bounds(lacuna, machine):
    data = "random(seed=1, density=0.1)"
    memory = {"plain": f"i8[200000], {data}", "packed": f"i8[200000], rle, {data}"}
    cases = {"copy": "copy near, plain", "rle": "rle_dec near, packed"}
    regions = measure(lacuna, memory, {"near": "i8[200000]"}, cases, "--machine", machine)
    assert cycles(regions["rle"]) < 0.5 * cycles(regions["copy"])


def test_double_buffering_needs_the_dependency_queue(lacuna):
    memory = {"x": "i8[64, 512]", "y": "i8[64, 128]"}
    scratchpad = {"ws": "i8[128, 512]"}
    for side in "ab":
        scratchpad |= {
            f"x{side}": "i8[64, 512]",
            f"sums{side}": "i32[64, 128]",
            f"y{side}": "i8[64, 128]",
        }

    def loop(sides):
        step = "copy x{0}, x; spmac sums{0}, x{0}, ws; vrequant y{0}, sums{0}, t0; copy y, y{0}\n"
        return "".join(step.format(side) for side in sides * 20)

    cases = {"single": loop("aa"), "double": loop("ab")}
    roomy = measure(lacuna, memory, scratchpad, cases)
    cramped = measure(lacuna, memory, scratchpad, cases, "--set", "queue.dependency_entries=1")
    assert roomy["single"]["macs"]["utilisation"] < 0.8
    assert roomy["double"]["macs"]["utilisation"] > 0.98
    assert cycles(cramped["double"]) > 1.2 * cycles(roomy["double"])
