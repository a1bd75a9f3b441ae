"""Writes first inputs for every fuzz target: `seeds.py FOLDER` fills FOLDER/TARGET."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import scipy.io
import scipy.sparse
from toolchain import LACUNA, ROOT, Toolchain
from tools.onnx.networks import Network, quantise, residual_network, typed

HERE = Path(__file__).parent
MOST_MODEL_BYTES = 4096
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
qRcmd,{b"profile".hex()}
qRcmd,{b"registers".hex()}
qRcmd,{b"print tensor12".hex()}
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


def paragraphs(name):
    return (HERE / "seeds" / name).read_text().split("\n\n")


def programs(lacuna, sources, linked, words):
    for source in [
        HERE / "arena.s",
        *ROOT.glob("programs/**/*.s"),
        *ROOT.glob("programs/**/*.inc"),
    ]:
        shutil.copy(source, sources)
    for index, text in enumerate(paragraphs("assembler.s")):
        (sources / str(index)).write_text(text)

    small = '.tensor x, i8[1, 4], csc, [[0, 1, 0, 0]]\ntload m0, x\nregion.begin "a"\ntbytes a0, m0\nhalt\n'
    for source in (HERE / "arena.s", lacuna.write("small.s", small)):
        lacuna("as", source, "-o", linked / source.stem)

    for index, text in enumerate(paragraphs("execution.s")):
        lacuna("as", "-c", lacuna.write("words.s", text + "\n"), "-o", "words.o")
        objcopy = ["llvm-objcopy-19", "-Obinary", "-j.text", lacuna.folder / "words.o", "-"]
        code = subprocess.run(objcopy, capture_output=True, check=True).stdout
        rows = np.frombuffer(code, np.uint8).reshape(-1, 4)
        (words / str(index)).write_bytes(np.insert(rows, 0, 255, axis=1).tobytes())


def operator_cases(models):
    """ONNX's own tests, with constants for all inputs but the first, and for all."""
    for path in Path("/usr/share/libonnx-testdata/data").glob("*/*/model.onnx"):
        model = onnx.load(path)
        for index, port in reversed(list(enumerate(model.graph.input))):
            values = path.parent / f"test_data_set_0/input_{index}.pb"
            if index == 0 and model.ByteSize() < MOST_MODEL_BYTES:
                onnx.save(model, models / path.parent.name)
            if port.type.HasField("tensor_type") and values.exists():
                model.graph.initializer.append(onnx.load_tensor(values))
                model.graph.initializer[-1].name = port.name
        if model.ByteSize() < MOST_MODEL_BYTES:
            onnx.save(model, models / f"folded_{path.parent.name}")


def networks(models):
    for form in ("QDQ", "QOperator"):
        net = Network(np.random.default_rng(1))
        onnx.save(typed(net.model(residual_network(net, 20, [1, 2], blocks=1))), models / "float")
        quantise(models / "float", models / form, net.inputs, form, per_channel=True)


def write_seeds(corpus, lacuna):
    def folder(target):
        (corpus / target).mkdir(parents=True, exist_ok=True)
        return corpus / target

    tensor_files(lacuna, folder("tensor_file"), folder("image"))
    programs(lacuna, folder("assembler"), folder("elf"), folder("execution"))
    (folder("gdb") / "session").write_text(GDB_SESSION)
    for preset in ROOT.glob("simulator/timing/presets/*.toml"):
        shutil.copy(preset, folder("machine_file"))
    (folder("machine_file") / "whole").write_text(lacuna("machine").stdout)
    operator_cases(folder("onnx"))
    networks(folder("onnx"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_seeds(Path(sys.argv[1]).resolve(), Toolchain(scratch))
