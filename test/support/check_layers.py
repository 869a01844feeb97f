"""Takes a folder and its subfolders in order, and fails if a file includes one from a later or unlisted subfolder."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1]).resolve()
layers = [root / name for name in sys.argv[2:]]
faults = []
for index, layer in enumerate(layers):
    for path in sorted(layer.glob("*.[ch]pp")):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            included = next((each.resolve() for each in [layer / name, root / name] if each.exists()), None)
            if included and included.parent not in layers[:index + 1]:  # one that is not there is generated
                faults.append(f"{path.relative_to(root)} includes {name}")
sys.exit("\n".join(faults) or None)
