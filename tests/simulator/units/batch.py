"""Packs many cases into one program. All tensors are views of one block of bytes, which is compared
whole afterwards, so a write beside a destination fails a test as surely as a wrong result."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

INTEGERS = {
    "bit": (0, 1),
    "i8": (-128, 127),
    "u8": (0, 255),
    "i16": (-(2**15), 2**15 - 1),
    "i32": (-(2**31), 2**31 - 1),
}
FLOATS = ["f16", "bf16", "f32"]
TYPES = [*INTEGERS, *FLOATS]
STORAGE = dict(zip(TYPES, ["u1", "i1", "u1", "i2", "i4", "u2", "u2", "u4"], strict=True))
LAYOUTS = ["dense", "dense", "padded", "permuted", "stepped", "reversed"]
SPECIAL_FLOATS = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 0.5, -0.5, 1.5, -2.5, 0.49999997]
SPECIAL_FLOATS += [1e-40, 6e-8, 65519, 65520, 2.0**31, -(2.0**31), 3e38, 127.5, -128.5, 255.5]


def encode(values, kind):
    """The stored bits of the nearest elements of a type: the rule of vcvt."""
    values = np.asarray(values)
    if kind in INTEGERS:
        whole = np.rint(np.nan_to_num(values.astype(np.float64), nan=0))
        return np.clip(whole, *INTEGERS[kind]).astype(STORAGE[kind])
    singles = np.where(np.isnan(values), np.float32(np.nan), values.astype(np.float32))
    if kind == "f16":
        return singles.astype(np.float16).view(np.uint16)
    bits = singles.view(np.uint32)
    if kind == "f32":
        return bits
    kept, dropped = bits >> 16, bits & 0xFFFF
    return (kept + ((dropped > 0x8000) | (dropped == 0x8000) & (kept % 2 == 1))).astype(np.uint16)


def decode(bits, kind):
    """Stored bits as i32 or f32 lanes."""
    bits = np.array(bits)
    if kind in INTEGERS:
        return bits.astype(np.int32)
    if kind == "f16":
        return bits.view(np.float16).astype(np.float32)
    return np.array(bits.astype(np.uint32) << (16 if kind == "bf16" else 0)).view(np.float32)


@dataclass
class Tensor:
    kind: str
    zero: int
    # The elements around and between those of the view, and the view.
    backing: np.ndarray
    bits: np.ndarray
    # Declares the view, and loads it into the register that stands for {0}.
    setup: str
    start: int

    @property
    def values(self):
        return decode(self.bits, self.kind)

    def stored(self):
        if self.kind == "bit":
            return np.packbits(self.backing, bitorder="little")
        return self.backing.view(np.uint8)


class Batch:
    def __init__(self):
        self.rng = np.random.default_rng(1)
        self.tensors, self.before, self.cases, self.text = [], [], {}, []
        self.size = 0

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def random(self, kind, shape):
        """Small values, which often tie, among ones from all over the type's range."""
        small = self.rng.integers(-4, 36, shape)
        if kind == "bit":
            return small % 2
        if kind in INTEGERS:
            wide = self.rng.integers(*INTEGERS[kind], shape, endpoint=True)
            special = self.rng.choice([*INTEGERS[kind], -1, 0], shape)
        else:
            wide, special = self.rng.normal(0, 90, shape), self.rng.choice(SPECIAL_FLOATS, shape)
        return np.choose(self.rng.integers(0, 5, shape), [small, small, wide, wide, special])

    def strides(self, shape, layout):
        order = self.rng.permutation(len(shape)) if layout == "permuted" else range(len(shape))
        strides, step = [0] * len(shape), 2 if layout == "stepped" else 1
        for axis in reversed(order):
            strides[axis] = -step if layout == "reversed" and self.pick([0, 1]) else step
            step = step * max(shape[axis], 1) + (3 if layout == "padded" else 0)
        return strides, step

    def tensor(self, kind, shape, values=None, layout=None, zero=0, window=""):
        strides, extent = self.strides(shape, layout or self.pick(LAYOUTS))
        first = 8 + self.pick([0, 0, 3]) * (len(shape) > 0)
        first += sum(-s * max(n - 1, 0) for s, n in zip(strides, shape, strict=True) if s < 0)
        backing = np.full(-(-(extent + 24) // 32) * 32, 1 if kind == "bit" else 85, STORAGE[kind])
        bits = as_strided(backing[first:], shape, [s * backing.itemsize for s in strides])
        bits[...] = encode(self.random(kind, shape) if values is None else values, kind)

        name = f"view{len(self.tensors)}"
        offset, skipped = divmod(first, 8) if kind == "bit" else (first * backing.itemsize, 0)
        declared = [*shape[:-1], shape[-1] + skipped] if skipped else list(shape)
        attributes = f"at=memory+{self.size + offset}" + (f", zero={zero}" if zero else "")
        self.text.append(f".tensor {name}, {kind}{declared}, {attributes}{window}")
        setup = [f"tload {{0}}, {name}"]
        if skipped:
            setup += [f"li t0, {skipped}", f"li t1, {shape[-1]}"]
            setup += [f"tslice {{0}}, {{0}}, t0, t1, {len(shape) - 1}"]
        for axis, stride in enumerate(strides):
            setup += [f"li t0, {stride}", f"tsetstride {{0}}, {{0}}, t0, {axis}"]
        tensor = Tensor(kind, zero, backing, bits, "\n".join(setup), self.size)
        self.tensors.append(tensor)
        self.before.append(tensor.stored().copy())
        self.size += len(self.before[-1])
        return tensor

    def emit(self, mnemonic, *operands):
        """An operand is a Tensor, an i32 or f32 for a register, or text."""
        written, described = [], []
        for place, operand in enumerate(operands):
            if isinstance(operand, Tensor):
                written.append(f"m{place}")
                self.text.append(operand.setup.format(f"m{place}"))
                described.append(f"{operand.kind}{operand.bits.shape}/{operand.bits.strides}")
                continue
            described.append(str(operand))
            written.append(operand if isinstance(operand, str) else f"a{place}")
            if not isinstance(operand, str):
                self.text.append(f"li a{place}, {operand.view(np.int32)}")
        self.text.append(f"{mnemonic} {', '.join(written)}")
        return f"{mnemonic} {', '.join(described)}"

    def expect(self, values, mnemonic, destination, *sources, bits=None):
        self.cases[destination.start] = self.emit(mnemonic, destination, *sources)
        destination.bits[...] = encode(values, destination.kind) if bits is None else bits

    def expect_register(self, value, mnemonic, *sources):
        result = self.tensor("i32", (), value + 1)
        self.cases[result.start] = self.emit(mnemonic, "s0", *sources)
        self.emit("vfill", result, "s0")
        result.bits[...] = value

    def check(self, lacuna, flags):
        # The slack lets views with negative strides be declared before their strides are set.
        slack = np.zeros(max(map(len, self.before)) + 64, np.uint8)
        memory = np.concatenate([*self.before, slack])
        program = "\n".join([f".tensor memory, u8[{len(memory)}]", "_start:", *self.text, "halt\n"])
        run = lacuna.run(program, *flags, inputs={"memory": memory}, outputs=["memory"])
        failures = []
        for tensor in self.tensors:
            expected = tensor.stored().view(STORAGE[tensor.kind])
            actual = run["memory"][tensor.start :][: expected.nbytes].view(expected.dtype)
            if len(wrong := np.flatnonzero(actual != expected)):
                case = self.cases.get(tensor.start, "a source changed")
                failures.append(f"{case}: {actual[wrong[:4]]} for {expected[wrong[:4]]}")
        assert not failures, f"{len(failures)} of {len(self.cases)}:\n" + "\n".join(failures[:12])


def on_every_target(add_cases):
    """Makes a test of a function that adds cases to a Batch."""

    @functools.cache
    def built():
        batch = Batch()
        with np.errstate(all="ignore"):
            add_cases(batch)
        return batch

    def test(lacuna, host_target):
        built().check(lacuna, host_target)

    return test
