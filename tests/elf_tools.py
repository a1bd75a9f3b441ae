"""LLVM's tools as independent judges of ELF files."""

import re
import subprocess
from pathlib import Path

from toolchain import BUILD


def tool(*command, cwd=None):
    done = subprocess.run(
        [*map(str, command)], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def loaded_bytes(elf, *sections):
    """The bytes of some sections, or of all that are loaded, as they lie in memory."""
    image = Path(f"{elf}.bin")
    tool("llvm-objcopy-19", "-O", "binary", *(f"-j{name}" for name in sections), elf, image)
    return image.read_bytes()


def sections(elf):
    """The address and size of each section that is loaded and not empty."""
    rows = re.findall(
        r"\] (\S+) +\S+ +(\w+) \w+ (\w+) \w+ +W?A", tool("llvm-readelf-19", "-S", elf)
    )
    return {name: (int(at, 16), int(size, 16)) for name, at, size in rows if int(size, 16)}


def symbols(elf):
    """The value and size of each symbol."""
    rows = (line.split() for line in tool("llvm-nm-19", "-P", elf).splitlines())
    return {name: (int(value, 16), int(size, 16)) for name, _, value, size in rows}


def instruction_forms():
    """Each instruction of the reference page, as (usage, the word with every operand 0)."""
    page = (BUILD / "generated/docs/instructions.md").read_text()
    rows = re.findall(r"^\| `([^`]+)` \|.*\| `([0-9a-f]{8})` \|$", page, re.MULTILINE)
    return [(usage, int(word, 16)) for usage, word in rows]


def is_custom(word):
    return word & 0x7F in (0x0B, 0x2B, 0x5B, 0x7B)
