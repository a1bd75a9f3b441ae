"""The tutorial's programs compute the same thing, and its table holds the simulator's figures."""

import numpy as np
import pytest
from toolchain import ROOT

STEPS = sorted((ROOT / "programs/tutorial").glob("*.s"))


def test_the_table_is_what_the_simulator_says(lacuna):
    page = (ROOT / "docs/tutorial.md").read_text()
    profiles = [lacuna.run(step).profile for step in STEPS]
    for step, profile in zip(STEPS, profiles, strict=True):
        cells = [
            f"`{step.name}`",
            f"{profile['cycles']['total']:,}",
            f"{profiles[0]['cycles']['total'] / profile['cycles']['total']:.2f}",
            f"{profile['macs']['utilisation']:.1%}",
            f"{profile['units']['dram']['busy_share']:.1%}",
            f"{profile['energy_pj']['total'] / 1e6:,.0f} µJ",
        ]
        assert f"| {' | '.join(cells)} |" in page
    cycles = [profile["cycles"]["total"] for profile in profiles]
    assert len(cycles) == 5
    assert cycles == sorted(set(cycles), reverse=True)


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.stem)
def test_each_step_gives_the_same_product_on_every_machine(lacuna, rng, step):
    x = rng.integers(-128, 128, (24, 40), np.int8) * (rng.random((24, 40)) < 0.3)
    w = rng.integers(-128, 128, (6, 40), np.int8) * (np.arange(40) % 4 < 2)
    sizes = ["-D", "B=24", "-D", "K=40", "-D", "N=6", "-D", "ROWS=8"]
    for machine in ("edge", "large"):
        run = lacuna.run(step, *sizes, "--machine", machine, inputs={"x": x, "w": w}, outputs=["y"])
        np.testing.assert_array_equal(run["y"], x.astype(np.int32) @ w.T)
