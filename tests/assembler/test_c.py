"""C kernels: the intrinsics, the runtime, and clang's output as our assembler's input."""

import re
import subprocess

import numpy as np
import pytest
from elf_tools import instruction_forms, is_custom, loaded_bytes, tool
from toolchain import BAD_INPUT, BUILD, ROOT

INCLUDE = BUILD / "share/lacuna/include"
CLANG = ["clang-19", "--target=riscv32", "-march=rv32im", "-mno-relax", "-I", INCLUDE]


def test_the_example_agrees_with_numpy(lacuna, rng):
    x = (rng.integers(-128, 128, (37, 32)) * (rng.random((37, 32)) < 0.3)).astype(np.int8)
    w = (rng.integers(-128, 128, (10, 32)) * np.tile([1, 0, 0, 1], 8)).astype(np.int8)
    example = ROOT / "programs/c_kernel/layer.c"
    run = lacuna.run(example, inputs={"x": x, "w": w}, outputs="y", command="profile")
    y = np.clip(np.rint((x.astype(int) @ w.T) / 128), 0, 127)
    assert np.array_equal(run["y"], y)
    assert f"{np.count_nonzero(y)} of 370 outputs" in run.stdout
    assert f"number {y[0].argmax()}\n" in run.stdout
    assert re.search(r"^multiply_tile +\d", run.stdout, re.MULTILINE)
    assert re.search(r"^ +3 .* spmac\(SUMS_TILE, NEAR_X, NEAR_W\);", run.stdout, re.MULTILINE)


@pytest.mark.parametrize("assembler", ["clang's", "ours"])
def test_every_instruction_has_an_intrinsic(lacuna, assembler):
    header = (INCLUDE / "lacuna.h").read_text()
    macros = re.findall(r"^/\* ([^:\n]*): .*\n#define (\w+)\((.*)\)", header, re.MULTILINE)
    assert [usage for usage, _, _ in macros] == [u for u, w in instruction_forms() if is_custom(w)]
    constants = {"tensor": "t", "name": '"50% $x"', "offset": "-8", "part": "7", "axis2": "1"}
    calls, statements = [], []
    for usage, macro, parameters in macros:
        in_c, in_assembly = {}, {"rd": "R"}
        for index, name in enumerate(re.findall(r"\w+", parameters)):
            if name in constants or name.startswith("axis"):
                in_c[name] = in_assembly[name] = constants.get(name, "3")
            else:
                number = 31 - 7 * index
                in_c[name], in_assembly[name] = (f"M{number}", f"m{number}")
                if name.startswith("r"):
                    in_c[name], in_assembly[name] = "value", "R"
        calls.append(f"{macro}({', '.join(in_c.values())});")
        mnemonic, _, operands = usage.partition(" ")
        operands = re.sub(r"\w+", lambda name, names=in_assembly: names[name[0]], operands)
        statements.append(f"{mnemonic} {operands}".replace("a0, 7", "a0, pad_left").strip())
    lacuna.write("all.c", f"#include <lacuna.h>\nvoid f(int value) {{ {' '.join(calls)} }}\n")
    lacuna.write("t.s", ".globl t\n.tensor t, i8[1]\n_start: .word 0")
    if assembler == "clang's":
        tool(*CLANG, "-O0", "-Wall", "-Wpedantic", "-Werror", "-c", "all.c", cwd=lacuna.folder)
    lacuna("as", "all.c" if assembler == "ours" else "all.o", "t.s", "-o", "all.elf")
    rows = re.findall(r"^    (.*?) +# \w+: (\w+)$", lacuna("dis", "all.elf").stdout, re.MULTILINE)
    found = [re.sub(r"\b[ast]\d+\b", "R", text) for text, word in rows if is_custom(int(word, 16))]
    assert found == [text.replace("R, 7", "R, pad_left") for text in statements]


PLAIN_C = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Big { int values[40]; };
static struct Big big = {{1, 2, 3}};
int m1, s0 = 5;
static int a0(int n) { return n < 2 ? n : a0(n - 1) + a0(n - 2); }

static const char* name_of(int n) {
  switch (n) {
    case 0: m1 += 3; return "zero";
    case 1: m1 *= 5; return "one";
    case 2: m1 -= s0; return "two";
    case 3: m1 ^= 9; return "three";
    case 4: m1 <<= 2; return "four";
    default: return "many";
  }
}

int main(void) {
  char text[32];
  volatile int count = 6;
  volatile long long wide = -123456789012345;
  struct Big copy = big;
  for (int n = 0; n < count; ++n) printf("[%-6s|%6.3s]", name_of(n), name_of(n));
  memset(text, 'x', count + 20);
  memcpy(text + 1, "abcdefghijklmnopqrstuvwxyz", count + 5);
  memmove(text + 3, text, count * 2);
  memmove(text, text + 4, count * 2);
  text[26] = 0;
  puts(text);
  printf("%d %d %zu\n", memcmp(text, "abd", count / 2) < 0, copy.values[count / 3], strlen(text));
  printf("%d %5d %-5d| %05d %u %x %X %c %% %.3d %*d\n", m1, -42, 7, -42, -1, 255, 255, 'q', 5, 4, 2);
  printf("%lld %lld %llu %lld\n", wide / count, wide % 1000, wide << count, wide >> (count * 6));
  printf("%f %.2f %.0f %8.3f %f %.1f\n", 1.0 / count, 0.125, 2.5, -wide / 1e9, count / 0.0, 9.96);
  putchar('\n');
  exit(a0(count + 4));
}
"""


@pytest.fixture(scope="module")
def natively(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    (folder / "plain.c").write_text(PLAIN_C)
    tool("clang-19", "plain.c", "-o", "plain", cwd=folder)
    done = subprocess.run([folder / "plain"], capture_output=True, text=True, check=False)
    return done.returncode, done.stdout


@pytest.mark.parametrize(
    "flags", ["-O0 -g", "-O1 -mcmodel=medany", "-O2 -g", "-Oz -funwind-tables"]
)
def test_what_clang_writes_assembles_as_clang_assembles_it(lacuna, natively, flags):
    lacuna.write("plain.c", PLAIN_C)
    tool(*CLANG, *flags.split(), "-S", "plain.c", cwd=lacuna.folder)
    tool(*CLANG[:4], "-c", "plain.s", cwd=lacuna.folder)
    lacuna("as", "plain.s", "-o", "ours.elf")
    lacuna("as", "plain.o", "-o", "theirs.elf")
    ours, theirs = lacuna.folder / "ours.elf", lacuna.folder / "theirs.elf"
    assert loaded_bytes(ours, ".text", ".data") == loaded_bytes(theirs, ".text", ".data")
    if "-g" in flags:
        addresses = [hex(0x10000 + at) for at in range(0, 600, 4)]
        lines = [tool("llvm-addr2line-19", "-fie", elf, *addresses) for elf in (ours, theirs)]
        assert lines[0] == lines[1] and "plain.c:25" in lines[0]
    run = lacuna("run", ours, status=None)
    assert (run.status, run.stdout) == natively
    on_qemu = subprocess.run(["qemu-riscv32", ours], capture_output=True, text=True, check=False)
    assert (on_qemu.returncode, on_qemu.stdout) == natively


def test_printf_agrees_with_the_c_library(lacuna, rng):
    reals = [0.0, -0.0, 0.15, 0.5, 2.5, 9.9999996, 1e-5, 99999.95, 1e6, 1e22, 5e-324, 1.797e308]
    reals += [*(rng.normal(size=20) * 10.0 ** rng.integers(-12, 12, 20)), 4.450147717014402e-308]
    real_forms = "%f %.1f %.0f %#.0f %e %+.0e %g %.0g %#.3g %.17g %012.3f %-9.2g| %.100f % .100e"
    integer_forms = "%+d % d %#x %#X %hhd %hhx %hd %hu %06.3d %.0d %#06x %ld"
    lacuna.write(
        "print.c",
        f"""#include <stdio.h>
        const double reals[] = {{{", ".join(float(value).hex() for value in reals)}, -1.0 / 0}};
        const int integers[] = {{0, 5, -1, 200, 70000, -2147483647 - 1}};
        int main(void) {{
          for (const double* v = reals; v != (&reals)[1]; ++v)
            printf("{real_forms}\\n"{", *v" * real_forms.count("%")});
          for (const int* v = integers; v != (&integers)[1]; ++v)
            printf("{integer_forms} %*d|\\n"{", *v" * 11}, (long)*v, -4, *v);
        }}""",
    )
    tool("clang-19", "-w", "print.c", "-o", "print", cwd=lacuna.folder)
    assert lacuna("run", "print.c").stdout == tool(lacuna.folder / "print")


def test_a_failed_assertion_traps_at_its_line(lacuna):
    text = "#include <assert.h>\nint v;\nint main(void) {\n  assert(v == 0);\n  assert(v == 1);\n}"
    assert "a.c:5:3: trap" in lacuna.trap(lacuna.write("a.c", text))
    lacuna("run", "a.c", "-D", "NDEBUG")


ARITHMETIC = """
#include <lacuna.h>
LACUNA_TENSOR(in, u8[BYTES]);
LACUNA_TENSOR(out, u8[BYTES * RESULTS / 2]);
int main(void) {
  tload(M0, in);
  const int count = tdim(M0, 0) / sizeof(T) / 2;
  T* result = (T*)out;
  for (const T* pair = (T*)in; pair != (T*)in + 2 * count; pair += 2) {
    const T a = pair[0], b = pair[1], results[RESULTS] = {EXPRESSIONS};
    for (int index = 0; index < RESULTS; ++index) *result++ = results[index];
  }
}
"""


def compute(lacuna, c_type, expressions, a, b):
    """Each expression of `a` and `b`, as a row."""
    text = f"typedef {c_type} T;" + ARITHMETIC.replace("EXPRESSIONS", ", ".join(expressions))
    pairs = np.stack([a, b], axis=1).ravel().view(np.uint8)
    flags = ["-D", f"RESULTS={len(expressions)}"]
    run = lacuna.run(lacuna.write("a.c", text), *flags, inputs={"in": pairs}, outputs=["out"])
    return run["out"].view(a.dtype).reshape(len(a), -1).T


@pytest.mark.parametrize("c_type, dtype", [("float", np.float32), ("double", np.float64)])
def test_floats_are_exact(lacuna, rng, c_type, dtype):
    info, bits = np.finfo(dtype), f"u{np.dtype(dtype).itemsize}"
    special = np.array(
        [0, 1, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal], dtype
    )
    special = np.concatenate([special, -special])
    anything = rng.integers(0, np.iinfo(bits).max, (2, 4000), dtype=bits).view(dtype)
    near = (rng.normal(size=(2, 8000)) * 2.0 ** rng.integers(-3, 40, (2, 8000))).astype(dtype)
    with np.errstate(all="ignore"):
        close = np.stack([near[0], near[0] * dtype(1 + 4 * info.eps)])
        grid = np.reshape(np.meshgrid(special, special), (2, -1))
        a, b = np.hstack([grid, anything, near, close, near * info.tiny, np.rint(near)])
        fits = np.abs(a) < 2.0**62
        whole = np.where(fits, a, 0).astype(np.int64)
        expected = {
            "a + b": a + b,
            "a - b": a - b,
            "a * b": a * b,
            "a / b": a / b,
            "a < b": a < b,
            "a >= b": a >= b,
            "a == b": a == b,
            "(float)a": a.astype(np.float32),
            "a * 0.1": a.astype(float) * 0.1,
            "a > -0x1p62 && a < 0x1p62 ? (long long)a | 1 : 1": whole | 1,
            "a > -0x1p62 && a < 0x1p62 ? (unsigned)(long long)a : 0": whole.astype(np.uint32),
            "a > -0x1p31 && a < 0x1p31 ? (int)a : 0": np.where(np.abs(a) < 2.0**31, whole, 0),
        }
        results = compute(lacuna, c_type, expected, a, b)
        for (expression, wanted), found in zip(expected.items(), results, strict=True):
            wanted = wanted.astype(dtype)
            same = np.where(
                np.isnan(wanted), np.isnan(found), wanted.view(bits) == found.view(bits)
            )
            assert same.all(), (expression, a[~same][0], b[~same][0])


def test_64_bit_division(lacuna, rng):
    shifts = rng.integers(0, 64, (2, 3000))
    a, b = rng.integers(-(2**63), 2**63, (2, 3000)) >> shifts
    b |= 1
    unsigned = "(unsigned long long)"
    found = compute(
        lacuna, "long long", ["a / b", "a % b", f"{unsigned}a / b", f"{unsigned}a % b"], a, b
    )
    assert np.array_equal(found[:2], [(a - np.fmod(a, b)) // b, np.fmod(a, b)])
    assert np.array_equal(
        found[2:].view(np.uint64), np.divmod(a.view(np.uint64), b.view(np.uint64))
    )


@pytest.mark.parametrize(
    "line, message",
    [
        ("int main(void) { return x; }", "a.c:2:25: error: use of undeclared identifier 'x'"),
        ("LACUNA_TENSOR(x, i8[N]);", "a.c:2: error: 'N' has no value"),
        ("int main(void) { tload(M0, x); }", "a.c:2:28: error: no tensor is named 'x'"),
        ('int main(void) { __asm__("spmca"); }', "a.c:2: error: unknown instruction 'spmca'"),
        ("int main(void) { return tdim(M0, 4); }", "must be a constant from 0 to 3"),
        (
            "float expf(float); float v; int main(void) { v = expf(v); }",
            "a.c:2:50: error: undefined",
        ),
        ("long double v; int main(void) { v *= v; }", "runtime has only 64-bit integers, float"),
        (
            "volatile int v; __attribute__((constructor)) void f(void) { v = 1; } int main(void) {}",
            "constructors and destructors do not run",
        ),
        ("int helper;", "a.c: error: the program has neither `main` nor `_start`"),
    ],
)
def test_errors_name_the_c_line(lacuna, line, message):
    lacuna.write("a.c", f"#include <lacuna.h>\n{line}\n")
    assert message in lacuna("run", "a.c", status=BAD_INPUT).stderr
