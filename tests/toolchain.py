"""Drives the `lacuna` program as a user would, for tests and benchmarks."""

import json
import os
import resource
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from invariants import check_profile

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("LACUNA_BUILD", ROOT / "build")).resolve()
LACUNA = BUILD / "bin" / "lacuna"
# The Python package, which the sanitizer build does not have.
PYTHON_FOLDER = BUILD / "python"
sys.path.insert(0, str(PYTHON_FOLDER))
os.environ.update(PYTHONPATH=str(PYTHON_FOLDER), LACUNA_PYTHON=sys.executable)

# Debian's LLVM is not instrumented, so its containers would be taken for errors.
os.environ.setdefault("ASAN_OPTIONS", "allow_user_poisoning=0")

BAD_INPUT, BAD_USAGE, TRAP = 1, 2, 70


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    profile: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)

    def __getitem__(self, name):
        return self.outputs[name]


class Toolchain:
    """Runs commands in a folder of its own."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def __call__(self, *arguments, status=0, env=None, limits=None):
        """Runs `lacuna ARGUMENTS`, which must exit with `status` unless that is None.

        `limits` is such as `{resource.RLIMIT_AS: 2 << 30}`.
        """

        def set_limits():
            for kind, value in limits.items():
                resource.setrlimit(kind, (value, value))

        done = subprocess.run(
            [LACUNA, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            check=False,
            preexec_fn=set_limits if limits else None,
        )
        # A sanitizer's exit status is that of bad input, and it may have stopped only lacuna-as.
        assert "Sanitizer:" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stderr}"
        return Run(done.returncode, done.stdout, done.stderr)

    def run(self, program, *flags, inputs=None, outputs=(), status=0, env=None, command="run"):
        """Runs source text, or a Path. `inputs` maps tensor names to arrays or to files."""
        if isinstance(program, str):
            program = self.write("program.s", program).name
        flags = [*flags, "--json", "profile.json"]
        for name, value in (inputs or {}).items():
            if not isinstance(value, Path):
                np.save(self.folder / f"in_{name}.npy", value)
                value = f"in_{name}.npy"
            flags += ["--in", f"{name}={value}"]
        for name in outputs:
            flags += ["--out", f"{name}=out_{name}.npy"]
        report = self.folder / "profile.json"
        report.unlink(missing_ok=True)
        run = self(command, program, *flags, status=status, env=env)
        if report.exists():
            run.profile = json.loads(report.read_text())
            check_profile(run.profile)
        if run.status == 0:
            run.outputs = {name: np.load(self.folder / f"out_{name}.npy") for name in outputs}
        return run

    def peak_kib(self, *command):
        """The most memory that any process of a command holds.

        A child's peak starts from its parent's size, so a small program has to start it.
        """
        timed = ["/usr/bin/time", "--format=%M", "--output=peak.txt", *command]
        subprocess.run(timed, cwd=self.folder, capture_output=True, check=True)
        return int((self.folder / "peak.txt").read_text())

    def trap(self, program, *flags, **options):
        """The message of the trap that the program must end in."""
        return self.run(program, *flags, status=TRAP, **options).stderr
