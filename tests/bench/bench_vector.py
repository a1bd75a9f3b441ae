"""The vector unit and `copy` beside NumPy, which writes into an existing array wherever it can."""

import functools

import numpy as np
from bench.numpy_race import numpy_row
from scipy import special

# Three tensors of this many f32 leave half of a 1 MiB cache free, which keeps the timings steady.
N = 40_000
UNARY = {
    "vabs": np.abs, "vneg": np.negative, "vround": np.rint, "vfloor": np.floor, "vceil": np.ceil,
    "vexp": np.exp, "vlog": np.log, "vsqrt": np.sqrt, "vtanh": np.tanh, "verf": special.erf,
    "vrsqrt": lambda x, out: np.reciprocal(np.sqrt(x, out=out), out=out),
    "vsigmoid": lambda x, out: np.reciprocal(1 + np.exp(-x), out=out),
}  # fmt: skip
BINARY = [
    ("vadd", np.add, "f32 f16 i32 i8"),
    ("vsub", np.subtract, "i16"),
    ("vmul", np.multiply, "f32 i32 i16"),
    ("vdiv", np.divide, "f32"),
    ("vdiv", np.floor_divide, "i32"),
    ("vmin", np.minimum, "u8"),
    ("vmax", np.maximum, "f32"),
    ("vand", np.bitwise_and, "bit"),
    ("vxor", np.bitwise_xor, "i32"),
    ("vsra", np.right_shift, "i32 i8"),
]


def unary_rows(row):
    for mnemonic, f in UNARY.items():
        yield row(
            f"{mnemonic} m0, m1", lambda t, f=f: f(t.x, out=t.y), y=f"f32[{N}]", x=f"f32[{N}]"
        )
    yield row("vfill m0, a1", lambda t: t.y.fill(0.25), y=f"f32[{N}]")
    for source, result in [
        ("i8", "f32"),
        ("f32", "f16"),
        ("f16", "f32"),
        ("i32", "i8"),
        ("u8", "i16"),
    ]:
        tensors = {"y": f"{result}[{N}]", "x": f"{source}[{N}]"}
        yield row("vcvt m0, m1", lambda t: np.copyto(t.y, t.x, "unsafe"), **tensors)


def binary_rows(row):
    def binary(mnemonic, f, y, a, b):
        return row(f"{mnemonic} m0, m1, m2", lambda t: f(t.a, t.b, out=t.y), y=y, a=a, b=b)

    for mnemonic, f, kinds in BINARY:
        for kind in kinds.split():
            yield binary(mnemonic, f, *[f"{kind}[{N}]"] * 3)
    yield binary("vlt", np.less, f"bit[{N}]", f"f32[{N}]", f"f32[{N}]")
    yield binary("veq", np.equal, f"bit[{N}]", f"i8[{N}]", f"i8[{N}]")
    for shape in ["[7]", "[1001]", "[4000000]"]:
        yield binary("vadd", np.add, *[f"f32{shape}"] * 3)
    for shape, other in [
        ("[20000, 3]", "[3]"),
        ("[128, 384]", "[384]"),
        ("[128, 384]", "[128, 1]"),
        ("[6000, 10]", "[6000, 1]"),
    ]:
        yield binary("vmul", np.multiply, f"f32{shape}", f"f32{shape}", f"f32{other}")
    vector = f"f32[{N}]"
    yield row("vmax m0, m1, a1", lambda t: np.maximum(t.x, 0.25, out=t.y), y=vector, x=vector)
    yield row(
        "vsel m0, m1, m2, a1", lambda t: np.where(t.c, t.x, 0.25), y=vector, c=f"bit[{N}]", x=vector
    )


def quantisation_rows(row):
    def narrow(values):
        return np.clip(np.rint(values, out=values), -128, 127, out=values).astype(np.int8)

    for shape, channels in [
        ("[20000, 3]", 3),
        ("[48, 48, 32]", 32),
        ("[49, 1280]", 1280),
        ("[4, 8]", 8),
    ]:
        tensors = {"y": f"i8{shape}", "x": f"i32{shape}", "s": f"f32[{channels}]"}
        yield row("vrequant m0, m1, m2", lambda t: narrow(t.x.astype("f4") * t.s), **tensors)
    yield row("vquant m0, m1, a1", lambda t: narrow(t.x / 0.25), y=f"i8[{N}]", x=f"f32[{N}]")
    yield row(
        "vdequant m0, m1, a1",
        lambda t: np.multiply(t.x, np.float32(0.25), out=t.y),
        y=f"f32[{N}]",
        x=f"i8[{N}]",
    )


def look_up_rows(row):
    for kind in ["i8", "f32"]:
        tensors = {"y": f"{kind}[{N}]", "x": f"u8[{N}]", "table": f"{kind}[256]"}
        yield row("vlut m0, m1, m2", lambda t: t.table.take(t.x), **tensors)
    for count, rest in [(128, ", 384"), (8000, ", 4"), (N, "")]:
        tensors = {"y": f"f32[{count}{rest}]", "x": f"f32[64{rest}]", "picks": f"i32[{count}]"}
        yield row("vgather m0, m1, m2", lambda t: t.x.take(t.picks, axis=0), **tensors)


def reduction_rows(row):
    folds = {
        "vsum": np.add.reduce,
        "vrmax": np.maximum.reduce,
        "vrmin": np.minimum.reduce,
        "vargmax": np.argmax,
    }
    layouts = [((128, 384), 1), ((128, 384), 0), ((1, N), 1), ((6000, 10), 1)]
    for mnemonic, f in folds.items():
        for kind in ["i8"] if mnemonic == "vrmin" else ["f32", "i8"]:
            for shape, axis in layouts if kind == "f32" else layouts[1:3]:
                result = {"vsum": kind.replace("i8", "i32"), "vargmax": "i32"}.get(mnemonic, kind)
                tensors = {"y": f"{result}[{shape[1 - axis]}]", "x": f"{kind}{list(shape)}"}
                yield row(
                    f"{mnemonic} m0, m1, {axis}",
                    lambda t, f=f, a=axis: f(t.x, a),
                    f", axis {axis}",
                    **tensors,
                )


def running_sum_rows(row):
    for kind, shape, axis in [
        ("f32", [128, 384], 1),
        ("f32", [128, 384], 0),
        ("i32", [6000, 3], 0),
    ]:
        yield row(
            f"vcumsum m0, m1, {axis}",
            lambda t, axis=axis: np.cumsum(t.x, axis, t.y.dtype, t.y),
            f", axis {axis}",
            y=f"{kind}{shape}",
            x=f"{kind}{shape}",
        )


def pooling_rows(row):
    def pool(t, f, size, stride):
        span = stride * (len(t.y) - 1) + 1
        taps = [
            t.x[i:][:span:stride, j:][:, :span:stride] for i in range(size) for j in range(size)
        ]
        if f is np.maximum:
            return functools.reduce(f, taps)
        return functools.reduce(f, taps) / size**2 if len(t.y) > 1 else t.x.mean((0, 1))

    for mnemonic, kind, side, channels, size, stride in [
        ("vmaxpool", "f32", 56, 64, 2, 2),
        ("vmaxpool", "u8", 113, 64, 3, 2),
        ("vmaxpool", "f32", 128, 1, 3, 1),
        ("vavgpool", "f32", 28, 96, 3, 1),
        ("vavgpool", "f32", 7, 1280, 7, 1),
    ]:
        f, places = np.maximum if mnemonic == "vmaxpool" else np.add, (side - size) // stride + 1
        yield row(
            f"{mnemonic} m0, m1",
            functools.partial(pool, f=f, size=size, stride=stride),
            y=f"{kind}[{places}, {places}, {channels}]",
            x=f"{kind}[{side}, {side}, {channels}], window({size=}, {stride=})",
        )


def copy_rows(row):
    for tensor in [f"f32[{N}]", "i8[32, 32]", "u8[16000000]"]:
        yield row("copy m0, m1", lambda t: np.copyto(t.y, t.x), y=tensor, x=tensor)
    for width in [32, 200]:
        yield row(
            "copy m0, m1",
            lambda t, w=width: np.copyto(t.y, t.x[:w, :w]),
            ", a corner",
            f"li a0, {width}; tslice m1, m1, zero, a0, 0; tslice m1, m1, zero, a0, 1",
            y=f"i8[{width}, {width}]",
            x="i8[256, 256]",
        )
    for kind, height, width in [
        ("f32", 64, 3136),
        ("i8", 3136, 64),
        ("u8", 3, 50176),
        ("f32", 50176, 3),
        ("f32", 1024, 1024),
        ("i8", 9000, 8),
    ]:
        tensors = {"y": f"{kind}[{width}, {height}]", "x": f"{kind}[{height}, {width}]"}
        yield row(
            "copy m0, m1",
            lambda t: np.copyto(t.y, t.x.T),
            ", transposed",
            "ttranspose m1, m1, 0, 1",
            **tensors,
        )


def rows(bench):
    def row(instruction, peer, note="", setup="li.f a1, 0.25", **tensors):
        operands = ", ".join(dict.fromkeys(tensors.values()))
        work = f"`{instruction.split()[0]}` {operands}{note}"
        return numpy_row(bench, work, instruction, peer, setup=setup, **tensors)

    for family in [
        unary_rows,
        binary_rows,
        quantisation_rows,
        look_up_rows,
        reduction_rows,
        running_sum_rows,
        pooling_rows,
        copy_rows,
    ]:
        yield from family(row)
