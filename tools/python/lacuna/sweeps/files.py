"""Output files that appear whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from lacuna.errors import Error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` once the block has ended well."""
    target = path.resolve()
    partial = target.with_name(f"{target.name}.{os.getpid()}.part")
    try:
        partial.touch()
        try:
            yield partial
            with partial.open("rb") as file:
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write '{path}': {error.strerror or error}") from None
