"""Takes a folder and its subfolders in order, and fails if a file includes one from a later subfolder."""

import re
import sys
from pathlib import Path

root, layers = Path(sys.argv[1]).resolve(), sys.argv[2:]
faults = []
for path in sorted(root.rglob("*.[ch]pp")):
    for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
        if layers.index((path.parent / name).resolve().parent.name) > layers.index(path.parent.name):
            faults.append(f"{path.relative_to(root)} includes {name}")
sys.exit("\n".join(faults) or None)
