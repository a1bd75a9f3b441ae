"""Reductions, running sums and pooling."""

import itertools

import numpy as np
from simulator.units.batch import FLOATS, INTEGERS, TYPES, on_every_target

SHAPES = [(1,), (5,), (0, 3), (2, 0), (37, 3), (3, 70), (21, 18), (2, 3, 9, 17), (7, 1, 65)]
LARGE = [(20_000,), (2100, 9), (2, 8300), (140, 530)]


def limits(kind):
    return INTEGERS.get(kind, (-np.inf, np.inf))


def total(values):
    """Along the first axis, in the manual's order."""
    if values.dtype == np.int32:
        return values.sum(axis=0, dtype=np.int32)
    partials = np.zeros((16, *values.shape[1:]), np.float32)
    for start in range(0, len(values), 16):
        partials[: len(values[start : start + 16])] += values[start : start + 16]
    for half in (8, 4, 2, 1):
        partials = partials[:half] + partials[half:]
    return partials[0]


def maximum(values, lowest):
    greatest = values.max(axis=0, initial=lowest)
    has_plus_zero = ((values == 0) & ~np.signbit(values)).any(axis=0)
    return np.where(greatest == 0, np.where(has_plus_zero, 0.0, -0.0), greatest)


REDUCTIONS = {
    "vsum": lambda x, _: total(x),
    "vrmax": lambda x, kind: maximum(x, limits(kind)[0]),
    "vrmin": lambda x, kind: -maximum(-x.astype(np.float64), -limits(kind)[1]),
    "vargmax": lambda x, _: x.argmax(axis=0) if len(x) else np.full(x.shape[1:], -1),
}


def sample(batch, kind, shape, **options):
    """Specials would drown most long sums, so only some tensors have them."""
    values = None
    if kind in FLOATS:
        zeros = batch.rng.choice([0.0, -0.0, -0.0, batch.pick([-1, 1])], shape)
        values = batch.pick([None, zeros, *[batch.rng.normal(0, 9, shape)] * 3])
    return batch.tensor(kind, shape, values, **options)


@on_every_target
def test_reductions(batch):
    for kind, shape in itertools.product(TYPES, SHAPES + LARGE):
        x = sample(batch, kind, shape)
        for (mnemonic, function), axis in itertools.product(REDUCTIONS.items(), range(len(shape))):
            expected = np.asarray(function(np.moveaxis(x.values, axis, 0), kind))
            if kind in INTEGERS:
                expected = expected.astype(np.int32)
            if batch.pick([0, 1]):
                expected = np.expand_dims(expected, axis)
            exact = "f32" if kind in FLOATS else "i32"
            y = batch.tensor(batch.pick([exact, exact, kind]), expected.shape, 0)
            batch.expect(expected, mnemonic, y, x, str(axis))


@on_every_target
def test_running_sums(batch):
    for kind, shape in itertools.product(TYPES, SHAPES + LARGE[:2]):
        for axis in range(len(shape)):
            x = sample(batch, kind, shape)
            y = batch.pick([x, batch.tensor(batch.pick(TYPES), shape)])
            batch.expect(x.values.cumsum(axis, x.values.dtype), "vcumsum", y, x, str(axis))


def pooled(mnemonic, x, size, stride, pad, dilation):
    images = np.moveaxis(x.values, (-3, -2), (0, 1))
    places = []
    for axis in (0, 1):
        reach = (size[axis] - 1) * dilation[axis]
        starts = range(-pad[axis], images.shape[axis] + pad[axis + 2] - reach, stride[axis])
        taps = (range(start, start + reach + 1, dilation[axis]) for start in starts)
        places.append([[t for t in window if 0 <= t < images.shape[axis]] for window in taps])
    result = np.zeros((len(places[0]), len(places[1]), *images.shape[2:]))
    for (i, rows), (j, columns) in itertools.product(*map(enumerate, places)):
        window, inside = images[rows][:, columns], len(rows) * len(columns)
        if mnemonic == "vmaxpool":
            result[i, j] = maximum(window.reshape(inside, *images.shape[2:]), limits(x.kind)[0])
            continue
        count = size[0] * size[1] if mnemonic == "vavgpool.pad" else max(inside, 1)
        sums = np.zeros(images.shape[2:], images.dtype)
        if inside:
            sums = window.cumsum(0, images.dtype)[-1].cumsum(0, images.dtype)[-1]
        if x.zero:
            sums = sums + np.int32((count - inside) * x.zero)
        result[i, j] = sums.astype(np.float32) / np.float32(count)
    result = np.moveaxis(result, (0, 1), (-3, -2))
    return result if x.kind in FLOATS else result + 0.0


@on_every_target
def test_pooling(batch):
    shapes = [(6, 9, 1), (7, 8, 3), (2, 5, 6, 20), (4, 5, 150), (0, 4, 2), (0, 3, 3, 2), (3, 3, 0)]
    for mnemonic, kind, shape in itertools.product(
        ["vmaxpool", "vavgpool", "vavgpool.pad"], TYPES, shapes
    ):
        size, stride = batch.rng.integers(1, 4, (2, 2)).tolist()
        dilation = [batch.pick([1, 1, 2]) for _ in range(2)]
        pad = [batch.pick([0, 1, 1, 3]) for _ in range(4)]
        window = f", window({size=}, {stride=}, {pad=}, {dilation=})"
        zero = 0 if kind in [*FLOATS, "bit"] else batch.pick([0, 5, 100])
        x = sample(batch, kind, shape, zero=zero, window=window)
        expected = pooled(mnemonic, x, size, stride, pad, dilation)
        batch.expect(expected, mnemonic, batch.tensor(batch.pick([kind, "f32"]), expected.shape), x)
