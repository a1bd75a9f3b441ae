import itertools

import numpy as np
from simulator.units.batch import FLOATS, INTEGERS, TYPES, decode, encode, on_every_target

SHAPES = [
    (),
    (0,),
    (0, 4),
    (3, 0),
    (5,),
    (257,),
    (40, 3),
    (7, 61),
    (2, 3, 4, 70),
    (2, 9000),
    (70_001,),
]
CONDITIONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "range": lambda x, low, high: (low <= x) & (x <= high),
    "div": lambda x, divisor: x == 0 if divisor == 0 else x % divisor == 0,
}


def expect_in_memory(batch, mnemonic, total, by_row, *sources):
    if batch.pick([0, 1]) and by_row.size != 1:
        shape = batch.pick([by_row.shape, (by_row.size,), (*by_row.shape, 1)])
        batch.expect(by_row.reshape(shape), mnemonic, batch.tensor("i32", shape), *sources)
    else:
        batch.expect(total, mnemonic, batch.tensor("i32", batch.pick([(), (1,)])), *sources)


@on_every_target
def test_conditions(batch):
    for kind, shape in itertools.product(TYPES, SHAPES):
        zero = 0 if kind in [*FLOATS, "bit"] else batch.pick([0, 3])
        x = batch.tensor(kind, shape, zero=zero)
        values = np.atleast_1d(x.values).astype(np.float64)
        batch.expect_register(np.count_nonzero(values != zero), "count.nz", x)
        expect_in_memory(batch, "count.nz", np.sum(values != zero), np.sum(values != zero, -1), x)

        for name, test in CONDITIONS.items():
            if name == "div" and kind in FLOATS:
                continue
            count = 2 if name == "range" else 1
            lanes = "f32" if kind in FLOATS else "i32"
            bounds = decode(
                encode(np.sort(batch.random(batch.pick([kind, lanes]), count)), lanes), lanes
            )
            total = np.count_nonzero(test(values, *bounds.astype(np.float64)))
            batch.expect_register(total, f"count.{name}", x, *bounds)

            condition = batch.tensor(
                batch.pick(list(INTEGERS) if name == "div" else TYPES), (count,)
            )
            met = test(values, *condition.values.astype(np.float64))
            expect_in_memory(batch, f"count.{name}", met.sum(), met.sum(-1), x, condition)


@on_every_target
def test_bounds_at_and_beyond_the_ends_of_each_type(batch):
    for kind in TYPES:
        x = batch.tensor(kind, (300,))
        values = x.values.astype(np.float64)
        if kind in FLOATS:
            bounds = np.float32([np.nan, np.inf, -np.inf, 0, -0.0, 1e-45, 0.50001])
        else:
            ends = [end + step for end in INTEGERS[kind] for step in (-1, 0, 1)]
            bounds = encode([*ends, -1, 0, 6, -(2**31)], "i32")
        for (name, test), bound in itertools.product(CONDITIONS.items(), bounds):
            if name != "range" and (name != "div" or kind in INTEGERS):
                batch.expect_register(test(values, float(bound)).sum(), f"count.{name}", x, bound)


def matches(rows, pattern):
    groups = rows.shape[-1] // len(pattern) if len(pattern) else 0
    whole = rows[..., : groups * len(pattern)].reshape(*rows.shape[:-1], groups, len(pattern))
    return (whole == pattern).all(-1).sum(-1)


@on_every_target
def test_patterns(batch):
    shapes = [(0,), (50,), (9, 14), (3, 2, 190), (2, 9000), (700, 7)]
    for kind, shape, _ in itertools.product(TYPES, shapes, range(3)):
        length = batch.pick([0, 1, 2, 3, 4, 7, 8, 29, 32, 57, 58, 95, 3000])
        group = batch.rng.integers(0, 2, length)
        values = np.resize(group, batch.pick([shape, shape[-1:]]))
        values = values ^ (batch.rng.random(shape) < 0.3 / max(length, 1))
        x = batch.tensor(kind, shape, values)
        # One pattern in six has a value that no element can have.
        group = group + batch.pick([0, 0, 0, 0, 0, 0.25]) * (np.arange(length) == 1)
        pattern = batch.tensor(batch.pick([kind, "f32", "i8"]), (length,), group)
        total = matches(values.ravel(), pattern.values)
        batch.expect_register(total, "count.match", x, pattern)
        expect_in_memory(batch, "count.match", total, matches(values, pattern.values), x, pattern)


@on_every_target
def test_patterns_that_fill_whole_words(batch):
    for length, shape in itertools.product([2, 4, 8, 16, 32], [(64,), (70_001,), (5, 203)]):
        group = batch.rng.integers(0, 2, length)
        values = np.resize(group, shape[-1]) ^ (batch.rng.random(shape) < 0.5 / length)
        x, pattern = batch.tensor("bit", shape, values), batch.tensor("bit", (length,), group)
        total = matches(values.ravel(), group)
        batch.expect_register(total, "count.match", x, pattern)
        expect_in_memory(batch, "count.match", total, matches(values, group), x, pattern)


def test_counts_that_do_not_fit_trap(lacuna):
    def program(columns, instruction):
        return f""".tensor one, u8[1, 1], [[1]]
            .tensor total, i32[1]
            _start: tload m0, one; tload m1, total
            tsetstride m0, m0, zero, 0; tsetstride m0, m0, zero, 1
            li a0, 65537; tsetdim m0, m0, a0, 0
            li a0, {columns}; tsetdim m0, m0, a0, 1
            {instruction}
            halt
        """

    largest = program(65535, "count.nz a0, m0; vfill m1, a0")
    assert lacuna.run(largest, outputs=["total"])["total"].view(np.uint32) == [2**32 - 1]
    assert "4295032832, which does not fit" in lacuna.trap(program(65536, "count.nz a0, m0"))
    assert "does not fit an i32" in lacuna.trap(program(32768, "count.nz m1, m0"))
