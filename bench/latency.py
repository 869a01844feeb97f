"""Runs latency.xcpp's workloads with and without `[[sluice::latency]]`, and compares its clock with the report's."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from verdicts import meets_target, print_row

GOALS = {"fine": 500, "medium": 1000, "coarse": 6000, "stages": 1000, "keyed": 1000, "gusty": 500}  # in µs
SECONDS = 1
REPEATS = 5


def measure(program: Path, workload: str, goal: int) -> list[float]:
    """The elements in a second, the median time and the 99th percentile, and with a goal the report's percentile."""
    report = program.with_suffix(".json")
    run = subprocess.run([program, workload, str(SECONDS), str(goal)], check=True, stdout=subprocess.PIPE,
                         env={**os.environ, "SLUICE_REPORT": str(report)})
    latencies = json.loads(report.read_text())["latencies"]
    return [*map(float, run.stdout.split()), *(1e6 * each["p99"] for each in latencies)]


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "latency")
        subprocess.run(["sluice", "build", Path(__file__).with_suffix(".xcpp"), "-o", program], check=True)
        print_row(["workload", "goal in µs", "99% with none", "with it: 50%", "99%", "99% reported", "speed"])
        for workload, goal in GOALS.items():
            runs = [measure(program, workload, 0) + measure(program, workload, goal) for _ in range(REPEATS)]
            medians = [statistics.median(run[column] for run in runs) for column in range(len(runs[0]))]
            free_speed, _, free_p99, speed, p50, p99, reported = medians
            times = [f"{each:,.0f}" for each in (goal, free_p99, p50, p99, reported)]
            print_row([workload, *times, f"{speed / free_speed:.2f}"])
            worst = max(worst, p99 / goal)
    return 0 if meets_target("the worst 99th percentile, of its goal", 100 * worst, 100, is_most=True) else 1


if __name__ == "__main__":
    sys.exit(main())
