"""The files that a program may read, gathered so that they can travel to workers.

Which files a source includes can depend on its symbols, so every file that it names is taken. A
worker lays them out below a folder of its own, at the paths that they have here.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lacuna.errors import Error

# Comments and printed text come first, so that what they mention is passed over.
_NAMES = re.compile(
    rb"""
    \#[ \t]*include[ \t]*[<"](?P<header>[^>"\n]+)[>"]
    | \#[^\n]* | //[^\n]* | /\*(?s:.*?)(?:\*/|\Z)
    | (?i:\.(?:ascii|asciz|string|error|warning|print|file)|region\.begin)\b[^\n]*
    | '\\?"' | "(?P<name>(?:[^"\\\n]|\\.)*)"
    """,
    re.VERBOSE,
)
# An entry of a tensor's `external_data`, as protobuf encodes it: the key, then the value's length.
_EXTERNAL_DATA = re.compile(rb"\x0a\x08location\x12([\x00-\x7f]|[\x80-\xff][\x00-\x7f])")
_DATA_SUFFIXES = (".npy", ".mtx", ".smtx", ".lac")


def _external_data(model: Path, contents: bytes) -> Iterator[Path]:
    for match in _EXTERNAL_DATA.finditer(contents):
        length = sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(match[1]))
        file = model.parent / os.fsdecode(contents[match.end() : match.end() + length])
        # A model is not trusted, so it can name only what lies in its folder.
        if os.path.isfile(file) and file.resolve().is_relative_to(model.parent.resolve()):
            yield file


class Bundle:
    def __init__(self, include: Iterable[Path]) -> None:
        #: Where the assembler looks after a source's own folder.
        self.folders = [*include, Path.cwd()]
        #: By absolute path.
        self.files: dict[str, bytes] = {}

    def add_data(self, file: Path) -> None:
        try:
            self.files[os.path.normpath(file)] = file.read_bytes()
        except OSError as error:
            raise Error(f"cannot read '{file}': {error.strerror}") from None

    def add_program(self, file: Path, text: bytes | None = None) -> None:
        """A source, object file or model, with all that it names. `text` stands in for the file."""
        if text is None:
            self.add_data(file)
        else:
            self.files[os.path.normpath(file)] = text
        waiting = [file]
        while waiting:
            for named in self._scan(waiting.pop()):
                if os.path.normpath(named) not in self.files:
                    self.add_data(named)
                    waiting.append(named)

    def _scan(self, file: Path) -> list[Path]:
        """The files that this one names. Absolute names become relative, to hold on a worker."""
        contents = self.files[os.path.normpath(file)]
        if file.suffix.lower() == ".onnx":
            return list(_external_data(file, contents))
        if file.suffix.lower() in _DATA_SUFFIXES or b"\0" in contents:
            return []
        named = []

        def follow(match: re.Match[bytes]) -> bytes:
            written = match["header"] or match["name"] or b""
            name = os.fsdecode(written)
            places = (folder / name for folder in (file.parent, *self.folders))
            found = next((place for place in places if os.path.isfile(place)), None)
            if found is None:
                return match[0]
            named.append(found)
            if not os.path.isabs(name):
                return match[0]
            return match[0].replace(written, os.fsencode(os.path.relpath(name, file.parent)))

        self.files[os.path.normpath(file)] = _NAMES.sub(follow, contents)
        return named

    def mentions(self, word: str) -> bool:
        return any(word.encode() in contents for contents in self.files.values())

    def lay_out(self, root: Path) -> None:
        for folder in self.folders:
            below(root, folder).mkdir(parents=True, exist_ok=True)
        for name, contents in self.files.items():
            file = below(root, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(contents)


def below(root: Path, path: Path | str) -> Path:
    """Where a worker has what lies at this absolute path."""
    return root / os.path.normpath(path).lstrip("/")
