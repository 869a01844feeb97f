"""Adds Sluice's commands to GDB. `sluice debug` loads this file, and so does `source` in any GDB."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent))

from sluice_gdb import backtraces, breakpoints, filters, pushes, remote  # noqa: E402

for module in backtraces, breakpoints, filters, pushes, remote:
    module.install()
