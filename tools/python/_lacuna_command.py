"""The `lacuna` command of a wheel. It lies outside the package, so as not to wait for NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "lacuna", "bin", "lacuna")
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, ["lacuna", *sys.argv[1:]], {"LACUNA_PYTHON": sys.executable, **os.environ})
