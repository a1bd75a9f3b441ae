"""`copy`, and the instructions that pick elements by index."""

import itertools

import numpy as np
import pytest
from simulator.units.batch import INTEGERS, LAYOUTS, STORAGE, TYPES, on_every_target


@on_every_target
def test_copy_between_views(batch):
    shapes = [
        (),
        (0, 3),
        (1,),
        (700,),
        (5, 3),
        (17, 35),
        (3, 150),
        (150, 3),
        (70, 67),
        (2, 18, 3, 20),
    ]
    for kind, shape, layout in itertools.product(TYPES, shapes, ["permuted", *LAYOUTS[1:]]):
        x = batch.tensor(kind, shape, layout=layout)
        y = batch.tensor(kind, shape, 0, batch.pick(["dense", None]))
        batch.expect(None, "copy", y, x, bits=x.bits)
    for kind, shape in itertools.product(TYPES, [(), (1, 1, 1, 1), (70,), (9, 1), (2, 1, 70)]):
        x = batch.tensor(kind, shape)
        batch.expect(
            None,
            "copy",
            batch.tensor(kind, (2, 9, 70)),
            x,
            bits=x.bits.squeeze() if x.bits.size == 1 else x.bits,
        )


@pytest.mark.parametrize("form", ["rle", "csc", "nm(2:4)"])
def test_copy_of_an_image(lacuna, rng, form):
    w = rng.integers(1, 100, (6, 8), np.int8) * np.int8([1, 0, 0, 0, 0, 0, 1, 0])
    program = f""".tensor w, i8[6, 8], {form}
        .tensor expanded, i8[8, 6]
        .tensor sizes, i32[2]
        .scratch
        .tensor longer, i8[10, 8], {form}
        .text
        _start: tload m0, w; tload m1, longer; tload m2, expanded
        copy m1, m0
        ttranspose m2, m2, 0, 1
        copy m2, m1
        la a0, sizes; tbytes a1, m0; sw a1, 0(a0); tbytes a1, m1; sw a1, 4(a0)
        halt
    """
    run = lacuna.run(program, inputs={"w": w}, outputs=["expanded", "sizes"])
    assert np.array_equal(run["expanded"], w.T)
    assert run["sizes"][0] == run["sizes"][1]


def expect_entries(batch, mnemonic, table, positions, *sources):
    y = batch.tensor(batch.pick([table.kind, table.kind, *TYPES]), table.bits[positions].shape)
    bits = table.bits[positions] if y.kind == table.kind else None
    batch.expect(table.values[positions], mnemonic, y, *sources, bits=bits)


@on_every_target
def test_look_up(batch):
    lengths = {
        "bit": [1, 2],
        "i8": [100, 200, 256],
        "u8": [7, 256, 300],
        "i16": [90, 40_000],
        "i32": [1000],
    }
    for index, entry in itertools.product(INTEGERS, TYPES):
        for length in lengths[index]:
            table = batch.tensor(entry, (length,))
            shape = batch.pick([(), (0,), (300,), (300,), (5, 33), (9000,)])
            positions = batch.rng.integers(0, min(length, 256) if index == "u8" else length, shape)
            x = batch.tensor(index, shape, positions.astype(STORAGE[index]))
            expect_entries(batch, "vlut", table, positions, x, table)


@on_every_target
def test_gather(batch):
    tables, picks = [(9,), (300,), (9, 1), (5, 40), (6, 3, 5), (4, 0)], [(), (0,), (20,), (3, 4)]
    for kind, table_shape, shape in itertools.product(TYPES, tables, picks):
        table = batch.tensor(kind, table_shape)
        rows = batch.rng.integers(-table_shape[0], table_shape[0], shape)
        indices = batch.tensor(batch.pick(list(INTEGERS)), shape, rows)
        expect_entries(batch, "vgather", table, indices.values, table, indices)
