import json

import numpy as np
import pytest


class Files:
    """`lacuna pack`, `unpack` and `inspect` on arrays, or on files that a test wrote."""

    def __init__(self, lacuna):
        self.lacuna = lacuna

    def path_of(self, source):
        if not isinstance(source, np.ndarray):
            return source
        np.save(self.lacuna.folder / "in.npy", source)
        return "in.npy"

    def pack(self, source, spec, *flags, output="packed.lac"):
        self.lacuna("pack", self.path_of(source), "--format", spec, *flags, "-o", output)
        return self.lacuna.folder / output

    def refusal(self, source, *flags, spec="csc"):
        """The message with which packing must fail, leaving no file."""
        arguments = ["pack", self.path_of(source), "--format", spec, *flags, "-o", "refused.lac"]
        run = self.lacuna(*arguments, status=1)
        assert not list(self.lacuna.folder.glob("refused.lac*"))
        return run.stderr

    def unpack(self, source):
        self.lacuna("unpack", self.path_of(source), "-o", "out.npy")
        return np.load(self.lacuna.folder / "out.npy")

    def convert(self, source, dtype):
        return self.unpack(self.pack(source, "dense", "--dtype", dtype))

    def inspect(self, source, *flags):
        return json.loads(self.lacuna("inspect", self.path_of(source), "--json", *flags).stdout)


@pytest.fixture
def files(lacuna):
    return Files(lacuna)
