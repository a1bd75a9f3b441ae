"""The exceptions. Each has the message that the command line would print."""

import importlib.util


class Error(Exception):
    """Something is wrong with the input: a file, an array, a machine's parameters."""


class SourceError(Error):
    """The source does not assemble or link. The message has each diagnostic with its place."""


class Trap(Error):
    """The program did something that the ISA forbids. The machine stands before the instruction."""


class CheckFailed(Trap):
    """The memory checker found something. The message has each finding."""


def require_modules(purpose: str, *modules: str) -> None:
    """Names what is missing of the optional dependencies, and how to get it."""
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise ModuleNotFoundError(
            f"{purpose} needs {', '.join(missing)}; run `pip install 'lacuna[sweep]'`"
        )
