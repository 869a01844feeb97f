"""Measures what the LTTng tracepoints cost, idle and recorded, and how many events are lost."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from studies import ROOT
from verdicts import print_row

WORKLOADS = [("2 µs an element", ["500000", "1400"], ""), ("trivial, with `*.batch=1`", ["2000000", "1"], "*.batch=1")]
REPEATS = 11


def seconds(command: list[str], pins: str) -> float:
    run = subprocess.run(command, env={**os.environ, "SLUICE_SET": pins}, capture_output=True, text=True, check=True)
    return float(run.stdout.split()[0])


def events_in(trace: Path) -> tuple[int, int]:
    """Those recorded, and those lost."""
    run = subprocess.run(["babeltrace2", trace], capture_output=True, text=True, check=True)
    return run.stdout.count("\n"), sum(map(int, re.findall(r"discarded (\d+) event", run.stderr)))


def compare(folder: Path, name: str, arguments: list[str], pins: str) -> None:
    traces = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(REPEATS)]
    recorder = [sys.executable, str(ROOT / "test/support/with_lttng.py")]
    plain, traced = [str(folder / "plain"), *arguments], [str(folder / "traced"), *arguments]
    rounds = [[seconds(each, pins) for each in (plain, traced, [*recorder, str(trace), *traced])] for trace in traces]
    without, idle, recorded = (statistics.median(each) for each in zip(*rounds))
    kept, lost = events_in(traces[0])
    print_row([name, f"{without:.2f} s", f"{idle / without:.3f}", f"{recorded / without:.3f}",
               f"{kept + lost:,}", f"{lost:,}"])


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        build = ["sluice", "build", str(ROOT / "bench/lttng.xcpp"), "-fno-sluice-fuse"]
        subprocess.run([*build, "-o", f"{folder}/plain"], check=True)
        subprocess.run([*build, "-DSLUICE_LTTNG", "-o", f"{folder}/traced"], check=True)
        print_row(["workload", "without", "with no session", "recorded", "events", "lost"])
        for workload in WORKLOADS:
            compare(Path(folder), *workload)
    return 0


if __name__ == "__main__":
    sys.exit(main())
