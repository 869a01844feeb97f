"""when_quiet.py PID COMMAND...: runs a command once no thread of a process has run for a while."""

import subprocess
import sys
import time
from pathlib import Path


def states():
    tasks = sorted(Path("/proc", sys.argv[1], "task").iterdir())
    return [(task / "stat").read_text().rpartition(") ")[2][0] for task in tasks]


calm = 0
while calm < 20:
    time.sleep(0.01)
    try:
        calm = calm + 1 if set(states()) == {"S"} else 0
    except FileNotFoundError:  # a spare thread has just ended
        calm = 0
sys.exit(subprocess.run(sys.argv[2:]).returncode)
