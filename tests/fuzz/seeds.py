"""Writes first inputs for every fuzz target: `seeds.py FOLDER` fills FOLDER/TARGET."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from toolchain import LACUNA, ROOT, Toolchain

FORMATS = [
    "rle",
    "rle(run=1)",
    "csc(threshold=0)",
    "csc(threshold=99)",
    "nm(2:4)",
    "nm(kernel=1:2, channel=3:8 rank)",
    "nm(tap=2:3 best(2))",
]
GDB_SESSION = f"""qSupported
QStartNoAckMode
qXfer:features:read:target.xml:0,fff
vFile:open:{b"/program.elf".hex()},0,0
vFile:pread:1,40,0
Z0,10080,4
Z2,12000,4
vCont;c
g
P5=01000000
m12000,40
M12000,2:0102
X12040,1:a
s
z0,10080,4
qRcmd,{b"print m1".hex()}
qRcmd,{b"queue".hex()}
 $?#3f-
C0b
D
"""


def tensor_files(lacuna, files, images):
    rng = np.random.default_rng(1)
    values = rng.integers(1, 100, (4, 3, 24)) * (rng.random((4, 3, 24)) < 0.3)
    for dtype in ("?", "i1", ">i2", "i4", "u8", "f2", "f4", "f8"):
        np.save(files / f"{np.dtype(dtype).name}.npy", np.asfortranarray(values[0].astype(dtype)))
    square = values[0, :, :3] + values[0, :, :3].T
    for index, matrix in enumerate([values[0], square / 3]):
        scipy.io.mmwrite(files / f"array{index}.mtx", matrix)
        scipy.io.mmwrite(files / f"entries{index}.mtx", scipy.sparse.coo_array(matrix))
    (files / "a.smtx").write_text("2, 4, 3\n0 1 3\n2 0 3\n")

    np.save(lacuna.folder / "values.npy", values)
    for index, format_ in enumerate(FORMATS):
        for dtype in ("i8", "i16", "f32"):
            name = f"{dtype}_{index}"
            lacuna(
                "pack",
                "values.npy",
                "--format",
                format_,
                "--dtype",
                dtype,
                "--prune",
                "-o",
                files / f"{name}.lac",
            )
            source = f'.tensor t, {dtype}[4, 3, 24], {format_}, prune, "values.npy"\n'
            source += "li a0, 1\nla a1, t\nli a2, sizeof(t)\nli a7, 64\necall\nhalt\n"
            command = [LACUNA, "run", lacuna.write("image.s", source)]
            (images / name).write_bytes(
                subprocess.run(command, capture_output=True, check=True).stdout
            )


def write_seeds(corpus, lacuna):
    def folder(target):
        (corpus / target).mkdir(parents=True, exist_ok=True)
        return corpus / target

    tensor_files(lacuna, folder("tensor_file"), folder("image"))
    arena = Path(__file__).with_name("arena.s")
    for source in [arena, *ROOT.glob("programs/**/*.s"), *ROOT.glob("programs/**/*.inc")]:
        shutil.copy(source, folder("assembler"))
    small = '.tensor x, i8[2, 4], csc, [[0, 1, 0, 0], [0, 0, 0, 2]]\ntload m0, x\nregion.begin "a"\ntbytes a0, m0\nhalt\n'
    for source in (arena, lacuna.write("small.s", small)):
        lacuna("as", source, "-o", folder("elf") / source.stem)
    (folder("execution") / "random").write_bytes(np.random.default_rng(1).bytes(160))
    (folder("gdb") / "session").write_text(GDB_SESSION)
    for preset in ROOT.glob("simulator/timing/presets/*.toml"):
        shutil.copy(preset, folder("machine_file"))
    (folder("machine_file") / "whole").write_text(lacuna("machine").stdout)
    for model in Path("/usr/share/libonnx-testdata/data").glob("*/*/model.onnx"):
        if model.stat().st_size < 4096:
            shutil.copy(model, folder("onnx") / model.parent.name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_seeds(Path(sys.argv[1]).resolve(), Toolchain(scratch))
