"""check_results.py FOLDER BINARY: a search's files agree with each other, and with a binary built from best.flags."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
results = json.loads((folder / "front.json").read_text())
trials = [json.loads(line) for line in (folder / "search.jsonl").read_text().splitlines()[1:]]


def costs(entry):
    return [entry[objective] for objective in results["objectives"]]


valid = [costs(trial) for trial in trials if not trial["fault"]]
front = [costs(entry) for entry in results["front"]]
assert (results["format"], results["version"], results["trials"]) == ("sluice-front", 1, len(trials))
assert not any(other != each and all(map(float.__le__, map(float, other), each)) for each in front for other in valid)
assert list(map(min, zip(*front))) == list(map(min, zip(*valid)))
assert shlex.split((folder / "best.flags").read_text()) == results["best"]["flags"]

text, data = subprocess.check_output(["size", sys.argv[2]], text=True).split()[6:8]
assert abs(int(text) + int(data) - results["best"]["size"]) < 256, (text, data)  # `size` counts the notes too

page = (folder / "report.html").read_text()
assert all(heading in page for heading in ["Pareto front", "Progress by generation", "usefulness"])
assert not re.search(r"src=|href=|url\(|<best>", page)
