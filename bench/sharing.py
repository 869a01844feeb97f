"""Runs two of tuning.xcpp's workloads at once, untouched, and compares that with the best fixed split of the cores.

A program's speed counts as a share of what it has alone, and a pair's throughput is the sum of its two shares.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from verdicts import meets_target, print_row

PAIRS = [("fine", "fine"), ("coarse", "coarse"), ("skewed", "skewed"), ("fine", "coarse"), ("serial", "serial"),
         ("serial", "fine"), ("stages", "stages"), ("stages", "coarse"), ("sweeps", "sweeps"), ("sweeps", "fine")]
CORES = sorted(os.sched_getaffinity(0))
SECONDS = 1
REPEATS = 3


def speeds(program: Path, *places: tuple[str, list[int]]) -> list[float]:
    """Runs each workload on its cores, all at once."""
    runs = [subprocess.Popen(["taskset", "-c", ",".join(map(str, cores)), program, workload, str(SECONDS)],
                             stdout=subprocess.PIPE) for workload, cores in places]
    return [float(run.communicate()[0]) for run in runs]


def compare(program: Path, pair: tuple[str, str], alone: dict[str, float]) -> float:
    """The ways to share take turns, so that a change in the machine's speed meets them all."""
    ways = [(CORES, CORES), *((CORES[:cut], CORES[cut:]) for cut in range(1, len(CORES)))]
    rounds = [[[speed / alone[name] for name, speed in zip(pair, speeds(program, *zip(pair, way)))] for way in ways]
              for _ in range(REPEATS)]
    untouched, *splits = (sorted(runs, key=sum)[REPEATS // 2] for runs in zip(*rounds))
    best = max(splits, key=sum)
    ratio: float = sum(untouched) / sum(best)
    print_row([" and ".join(pair), *(" + ".join(f"{share:.2f}" for share in each) for each in (best, untouched)),
               f"{ratio:.2f}"])
    return ratio


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "tuning")
        subprocess.run(["sluice", "build", Path(__file__).with_name("tuning.xcpp"), "-o", program], check=True)
        alone = {name: statistics.median(speeds(program, (name, CORES))[0] for _ in range(REPEATS))
                 for name in set().union(*PAIRS)}
        print_row(["programs", "the best split", "untouched", "ratio"])
        worst = min(compare(program, pair, alone) for pair in PAIRS)
    return 0 if meets_target("the worst pair's throughput, of the best split's", 100 * worst, 95) else 1


if __name__ == "__main__":
    sys.exit(main())
