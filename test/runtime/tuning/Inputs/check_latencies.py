"""Compares the latencies of a report with those that the program's sinks have printed: REPORT OUTPUT."""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text())
reported = {each["name"].split("/")[0]: each for each in report["latencies"]}
rows = [line.split() for line in Path(sys.argv[2]).read_text().splitlines() if not line.startswith("error")]
assert sorted(reported) == sorted(row[0] for row in rows), reported
for name, elements, median, in_flight in rows:
    entry = reported[name]
    assert entry["elements"] == int(elements) and entry["goal_seconds"] == 0.001, entry
    times = [*(entry[key] for key in ("p50", "p90", "p99", "p999", "max")), 1.1 * report["seconds"]]
    assert times == sorted(times), entry
    # The program reads the clock a little before each push.
    assert entry["p50"] >= 0.9 * float(median), (entry, median)
    assert (entry["late"] > 0) if entry["p99"] > 0.0011 else (entry["late"] < entry["elements"]), entry
    assert int(in_flight) <= 16, (name, in_flight)
