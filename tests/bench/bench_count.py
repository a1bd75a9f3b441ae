"""`count` beside NumPy's count_nonzero, on tensors that fit the cache."""

import numpy as np
from bench.numpy_race import numpy_row


def rows(bench):
    def total(work, x, instruction, peer, setup="li a1, 7; li a2, 30"):
        body = f"{instruction}; vfill m0, a0" if "a0" in instruction else instruction
        return numpy_row(
            bench, f"`{instruction.split()[0]}` {x}{work}", body, peer, 2, setup, y="i32[1]", x=x
        )

    count = np.count_nonzero
    for x in ["bit[262144]", "i8[262144]", "i16[131072]", "i32[65536]", "f32[65536]", "i8[61]"]:
        yield total("", x, "count.nz m0, m1", lambda t: count(t.x))
    for x in ["bit[262144]", "i8[262144]", "i32[65536]"]:
        yield total(
            "", x, "count.eq a0, m1, a1", lambda t: count(t.x == t.x.dtype.type(1)), "li a1, 1"
        )
    for x in ["f16[65536]", "f32[65536]"]:
        yield total("", x, "count.gt a0, m1, a1", lambda t: count(t.x > 1.5), "li.f a1, 1.5")
    yield total(
        "", "u8[262144]", "count.range a0, m1, a1, a2", lambda t: count((t.x >= 7) & (t.x <= 30))
    )
    yield total("", "i32[65536]", "count.div a0, m1, a1", lambda t: count(t.x % 7 == 0))
    yield total(
        ", 500 columns of it",
        "i8[512, 512]",
        "count.nz m0, m1",
        lambda t: count(t.x[:, :500]),
        "li a1, 500; tslice m1, m1, zero, a1, 1",
    )
    for height, width in [(512, 512), (20_000, 9)]:
        x = f"i8[{height}, {width}]"
        work = f"`count.nz` {x}, row by row"
        yield numpy_row(
            bench, work, "count.nz m0, m1", lambda t: count(t.x, axis=1), 2, y=f"i32[{height}]", x=x
        )
    yield numpy_row(
        bench,
        "`count.match` bit[262144], groups of 4",
        "count.match m0, m1, m2",
        lambda t: count(t.x.view(np.uint32) == t.p.view(np.uint32)),
        2,
        y="i32[1]",
        x="bit[262144]",
        p="bit[4]",
    )
