"""Times Lacuna beside its peers, and prints one table."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path


def configure_peers(host_target):
    """Peers get one thread, like Lacuna, and their best kernels. They read this on loading."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if host_target == "avx2":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.4g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def report(row):
    ours, theirs = row.measure()
    ratio = theirs / ours
    target = "" if row.target is None else f"{row.target:.3g}"
    if row.target is not None and ratio < row.target:
        target += " **missed**"
    cells = [row.work, duration(ours), row.peer, duration(theirs), f"{ratio:.2f}", target]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("words", nargs="*", help="run the rows whose module or work has all these")
    parser.add_argument("--host-target", help="avx512, avx2 or portable")
    options = parser.parse_args()
    configure_peers(options.host_target)
    from bench.harness import Bench

    print("| work | Lacuna | peer | its time | speed ratio | target |")
    print("| --- | ---: | --- | ---: | ---: | ---: |")
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        module = importlib.import_module(f"bench.{path.stem}")
        with tempfile.TemporaryDirectory() as folder:
            for row in module.rows(Bench(folder, options.host_target)):
                if all(word in f"{path.stem} {row.work}" for word in options.words):
                    report(row)


main()
