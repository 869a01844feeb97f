"""Checks that a report and a trace of 1500 elements cover three ranks."""

import json
import sys
from pathlib import Path

report, trace = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
assert [rank["threads"] for rank in report["ranks"]] == [1, 1, 1], report["ranks"]
[stage] = [each for each in report["stages"] if "ranks" in each]
assert report["bottleneck"] == stage["name"] == "share/rank_of", report["bottleneck"]
shares = stage["ranks"]
assert [share["rank"] for share in shares] == [0, 1, 2], shares
assert sum(share["elements"] for share in shares) == stage["elements"] == 1500, shares
for share, sleep in zip(shares, [0.001, 0.01, 0.001]):
    assert share["busy_seconds"] >= share["elements"] * sleep > 0, share
    assert share["rank"] == 0 or min(share["sent_bytes"], share["received_bytes"]) >= 4 * share["elements"], share

events = trace["traceEvents"]
assert [each["args"]["name"].split(" on ")[0] for each in events if each["name"] == "process_name"] == [
    "rank 0", "rank 1", "rank 2"]
slices = [each for each in events if each["ph"] == "X" and each["name"] == stage["name"]]
assert {each["pid"] for each in slices} == {1, 2, 3}
assert all(0 <= each["ts"] <= each["ts"] + each["dur"] <= report["seconds"] * 1e6 for each in slices)
