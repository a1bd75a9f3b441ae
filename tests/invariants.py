"""What holds for the profile of any run. The tests check it for every program that they run."""

import math


def check_profile(profile):
    cycles, machine = profile["cycles"], profile["machine"]
    total = cycles["total"]
    lines = profile["lines"]

    assert sum(cycles["work"].values()) + sum(cycles["stalls"].values()) == total
    assert cycles["work"]["core"] + sum(cycles["core_waits"].values()) == total
    for counter in (cycles, profile["instructions"]):
        for key in ("by_mnemonic", "by_unit", "by_label"):
            assert sum(counter[key].values()) == counter["total"], key
    assert sum(line["cycles"]["total"] for line in lines) == total
    assert sum(line["instructions"] for line in lines) == profile["instructions"]["total"]
    for key in ("waits", "bytes"):
        for name, amount in profile[key].items():
            assert sum(line[key].get(name, 0) for line in lines) == amount, name
    for name, amount in profile["energy_pj"].items():
        assert math.isclose(sum(line["energy_pj"].get(name, 0) for line in lines), amount), name
    assert (
        sum(part["cycles"]["total"] for part in profile["regions"] if part["depth"] == 0) <= total
    )

    for unit in profile["units"].values():
        assert 0 <= unit["computing_cycles"] <= unit["busy_cycles"] <= total
        assert 0 <= unit["busy_share"] <= 1
    for part in [profile, *profile["regions"], *lines]:
        assert 0 <= part["macs"].get("utilisation", 0) <= 1
        assert part["macs"].get("effectual", 0) <= part["macs"].get("issued", 0)
    for tensor in profile["tensors"]:
        assert 0 <= tensor["sparsity"] <= 1

    # No run beats its compute bound or its bandwidth bound.
    assert profile["macs"]["issued"] <= total * machine["mac.rows"] * machine["mac.columns"]
    moved = profile["bytes"]["dram_read"] + profile["bytes"]["dram_written"]
    assert moved <= total * machine["dram.bytes_per_cycle"]
