"""Output files that appear whole or not at all, and have one writer."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lacuna.errors import Error


def _cannot_write(path: Path, error: OSError) -> Error:
    return Error(f"cannot write '{path}': {error.strerror or error}")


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
        raise _cannot_write(path, error) from None


def _take_lock(lock: Path) -> BinaryIO:
    while True:
        with contextlib.ExitStack() as stack:
            file = stack.enter_context(lock.open("ab"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                # Some clusters' file systems have no locks, and sweeps must still run there.
                if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                    raise
            # The last holder may have removed the file since it was opened here.
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), lock.stat()):
                    stack.pop_all()
                    return file


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Refuses other sweeps. The lock is on a file beside `path`, which each save replaces."""
    lock = Path(f"{path.resolve()}.lock")
    try:
        file = _take_lock(lock)
    except BlockingIOError:
        raise Error(
            f"another sweep is writing '{path}'; wait for it, or name another file"
        ) from None
    except OSError as error:
        raise _cannot_write(path, error) from None
    with file:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
