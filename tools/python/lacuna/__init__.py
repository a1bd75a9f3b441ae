"""Assembles, runs and profiles programs for a sparse neural-network accelerator."""

from lacuna import _core
from lacuna._core import Snapshot
from lacuna.config import MachineConfig
from lacuna.errors import CheckFailed, Error, SourceError, Trap
from lacuna.machine import Machine, Result, Step
from lacuna.profile import Counters, Line, Profile, Region
from lacuna.program import PROGRAMS, Program, assemble, compile
from lacuna.sweeps import pareto_front, plot_sweep, sweep
from lacuna.tensors import Packed, inspect, pack, unpack

__version__ = _core.version

__all__ = [
    "PROGRAMS",
    "CheckFailed",
    "Counters",
    "Error",
    "Line",
    "Machine",
    "MachineConfig",
    "Packed",
    "Profile",
    "Program",
    "Region",
    "Result",
    "Snapshot",
    "SourceError",
    "Step",
    "Trap",
    "assemble",
    "compile",
    "inspect",
    "pack",
    "pareto_front",
    "plot_sweep",
    "sweep",
    "unpack",
]
