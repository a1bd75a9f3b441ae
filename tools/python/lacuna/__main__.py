"""`python -m lacuna` is the `lacuna` command, which comes back here for its sweeps."""

import sys

import _lacuna_command

from lacuna.sweeps import command

if sys.argv[1:2] == ["sweep"]:
    sys.exit(command.main(sys.argv[2:]))
_lacuna_command.main()
