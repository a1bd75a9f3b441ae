import pytest

TENSORS = {
    "bytes": "i8[2, 3], [[0, 1, 2], [-2, 5, 0]]",
    "shifted": "i8[2, 3], zero=4",
    "words": "i32[2, 3]",
    "floats": "f32[2, 3]",
    "pair": "i32[2], [1, -3]",
    "triple": "i32[3]",
    "table": "u8[200]",
    "square": "f32[2, 3]",
    "image": "i8[5, 5, 2], window(size=3, stride=2)",
    "packed": "i8[2, 3], csc",
    "short": "i8[1, 3], csc",
    "runs": "i8[2, 3], rle",
}


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        ("vadd words bytes pair", "pair (i32[2]) does not broadcast to words (i32[2, 3])"),
        ("vcvt triple words", "words (i32[2, 3]) does not broadcast to triple"),
        ("vabs words packed", "packed (i8[2, 3], csc) must be dense"),
        ("vand words bytes floats", "floats (f32[2, 3]) holds floats, but shifts and logic"),
        ("vquant floats words a0", "quantised results are integers"),
        ("vdequant words bytes a0", "vdequant gives floats"),
        ("vlut words bytes table", "element 3 of bytes (i8[2, 3]) asks for entry 254, but"),
        ("vlut words bytes triple", "asks for entry 254, but the table triple (i32[3]) has 3"),
        ("vlut words floats table", "indices are integers"),
        ("vlut words bytes floats", "must have one axis"),
        ("vgather square floats pair", "element 1 of pair (i32[2]) asks for row -3, but floats"),
        ("vgather square floats triple", "have the shape [3, 3], but the destination is square"),
        ("vsum pair words 2", "words (i32[2, 3]) has no axis 2"),
        ("vrmax pair words 0", "gives [3] or [1, 3], but the destination is pair"),
        ("vcumsum words bytes 2", "bytes (i8[2, 3]) has no axis 2"),
        ("vcumsum triple words 0", "triple (i32[3]) must have the shape of words (i32[2, 3])"),
        ("vmaxpool words bytes", "pooling takes [H, W, C] or [B, H, W, C]"),
        ("vavgpool words image", "gives [2, 2, 2], but the destination is words"),
        ("count.div a0 floats a0", "count.div takes integers"),
        ("count.nz triple bytes", "one element for the total or 2 for the rows of bytes"),
        ("count.eq pair bytes triple", "triple (i32[3]) must have one element"),
        ("count.range pair bytes triple", "must have two elements"),
        ("count.nz a0 packed", "must be dense"),
        ("copy words bytes", "must have the same element type"),
        ("copy shifted bytes", "has zero=4, but bytes (i8[2, 3]) has zero=0"),
        ("copy packed bytes", "rle_enc, csc_load and nm_pack do the packing"),
        ("copy packed runs", "copy cannot turn runs (i8[2, 3], rle) into packed"),
        ("copy short packed", "short (i8[1, 3], csc) cannot hold packed"),
        ("copy bytes short", "must have the shape of the image in short"),
    ],
)
def test_a_trap_names_the_tensors_and_what_disagrees(lacuna, instruction, message):
    mnemonic, *operands = instruction.split()
    lines = ["_start:"]
    for place, name in enumerate(operands):
        if name in TENSORS:
            lines += [f".tensor {name}, {TENSORS[name]}", f"tload m{place}, {name}"]
            operands[place] = f"m{place}"
    lines += [f"{mnemonic} {', '.join(operands)}", "halt\n"]
    assert message in lacuna.trap("\n".join(lines))
