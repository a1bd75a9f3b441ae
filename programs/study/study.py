"""At what sparsity does each format of weights win? Writes formats.csv and formats.png."""

import itertools
from pathlib import Path

import lacuna
from matplotlib.figure import Figure

FORMATS = {0: "dense", 1: "nm", 2: "csc"}
BANDWIDTH = "dram.bytes_per_cycle"

table = lacuna.sweep(
    Path(__file__).with_name("formats.s"),
    {"FORMAT": FORMATS, "SPARSITY": range(0, 100, 5), BANDWIDTH: [8, 32, 128]},
    output="formats.csv",
)

figure = Figure(figsize=(10, 3.6), dpi=130, layout="constrained")
panels = figure.subplots(1, 3, sharey=True)
for panel, (bandwidth, rows) in zip(panels, table.groupby(BANDWIDTH), strict=True):
    cycles = rows.pivot(index="SPARSITY", columns="FORMAT", values="cycles").astype(float)
    cycles = cycles.rename(columns=FORMATS)
    title = f"{bandwidth:g} DRAM bytes a cycle"

    print(f"{title}: csc beats dense from {(cycles['csc'] < cycles['dense']).idxmax()}%")
    winners = cycles.idxmin(axis=1)
    starts = [next(run) for _, run in itertools.groupby(winners.items(), key=lambda item: item[1])]
    print("  fastest:", ", ".join(f"{name} from {sparsity}%" for sparsity, name in starts))

    for name, line in cycles.items():
        panel.plot(line, ".-", label=name, drawstyle="steps-post" if name == "nm" else "default")
    panel.set(title=title, xlabel="zeros among the weights (%)", yscale="log")
    panel.grid(which="both", alpha=0.2)

panels[0].set_ylabel("cycles")
panels[0].legend()
figure.savefig("formats.png")
