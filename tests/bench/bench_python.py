"""What calling from Python adds to a simulation, and what it saves over starting the command."""

import numpy as np
from bench.harness import Row, race, seconds

PRODUCT = """
.tensor x, i8[B, K]
.tensor w, i8[N, K], {format}
.tensor y, i32[B, N]
    tload m0, x
    tload m1, w
    tload m2, y
    spmac m2, m0, m1
    halt
"""


def prepared(side, format):
    """A program that has been built for its inputs, and those."""
    import lacuna

    rng = np.random.default_rng(1)
    x, w = rng.integers(-128, 128, (2, side, side), np.int8)
    if format != "dense":
        w *= rng.random(w.shape) < 0.1
    program = lacuna.assemble(PRODUCT.format(format=format))
    np.testing.assert_array_equal(program.run(x=x, w=w)["y"], x.astype(float) @ w.astype(float).T)
    return program, {"x": x, "w": w}


def beside_the_simulation(side, format="dense", repeats=20):
    program, inputs = prepared(side, format)

    def call():
        """From arrays to an array, and until the machine's memory is given back."""
        return seconds(lambda: program.run(inputs, threads=1)["y"])

    def simulation():
        return program.run(inputs, threads=1).profile.data["host"]["simulate_seconds"]

    times = [(call(), simulation()) for _ in range(repeats)]
    return tuple(np.median(times, axis=0))


def beside_the_command(bench):
    program, inputs = prepared(16, "dense")
    flags = [bench.write("product.s", PRODUCT.format(format="dense")), "--out", "y=y.npy"]
    for name, array in inputs.items():
        np.save(bench.folder / f"{name}.npy", array)
        flags += ["--in", f"{name}={name}.npy"]
    return race(
        lambda: seconds(lambda: program.run(inputs)["y"], 500),
        lambda: seconds(lambda: bench("run", *flags), 3),
    )


def rows(bench):
    itself = "its simulation alone"
    yield Row("Python call, i8 1024^3", itself, 1 / 1.1, lambda: beside_the_simulation(1024))
    yield Row("Python call, i8 333^3", itself, None, lambda: beside_the_simulation(333))
    yield Row(
        "Python call, i8 1024^3, packing csc weights",
        itself,
        None,
        lambda: beside_the_simulation(1024, "csc"),
    )
    yield Row(
        "Python call, i8 16^3", "starting `lacuna run`", 50, lambda: beside_the_command(bench)
    )
