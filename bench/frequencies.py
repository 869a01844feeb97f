"""Counts the samples that `sluice profile` needs for five algorithms, and how many of its intervals hold the truth."""

import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from studies import ROOT
from verdicts import meets_target, print_row

SOURCE = ROOT / "examples/frequencies.cpp"
CASES = [
    ["square_root", "x=uniform(0,1023)"],
    ["is_prime", "number=uniform(0,63)"],
    ["is_prime", "number=uniform(0,1023)"],
    ["is_prime", "number=uniform(0,1000000)", "--epsilon=10%"],
    ["quicksort", "values=array(5,uniform(0,1023))"],
    ["quicksort", "values=array(20,uniform(0,1023))"],
    ["select_rank", "values=array(4,uniform(0,1023))", "rank=uniform(0,3)"],
    ["select_rank", "values=array(20,uniform(0,1023))", "rank=uniform(0,19)"],
    ["invert", "matrix=array(5,array(5,uniform(-1,1)))"],
]
SEEDS = 5
TRIALS = 100


def profile(case: list[str], *flags: str) -> Any:
    inputs = [each if each.startswith("--") else f"--input={each}" for each in case[1:]]
    command = ["sluice", "profile", str(SOURCE), "--json", "--function", case[0], *inputs, *flags]
    return json.loads(subprocess.check_output(command))


def holds_truth(seed: int) -> bool:
    """The loop of is_prime, whose mean over all numbers below 64 is known by counting."""
    def rounds(number: int) -> int:
        divisors = [each for each in range(2, number) if each * each <= number]
        return next((index for index, each in enumerate(divisors, 1) if number % each == 0), len(divisors))

    line = next(number for number, text in enumerate(SOURCE.read_text().split("\n"), 1) if "% divisor" in text)
    blocks = profile(CASES[1], "-O0", f"--seed={seed}")["blocks"]
    low, high = next(each for each in blocks if each["line"] == line)["interval"]
    return bool(low <= statistics.mean(map(rounds, range(64))) <= high)


def main() -> int:
    print_row(["function", "inputs", "blocks", "hottest block", f"samples, over {SEEDS} seeds"])
    with ThreadPoolExecutor(2) as pool:
        for case in CASES:
            runs = list(pool.map(profile, [case] * SEEDS, [f"--seed={seed}" for seed in range(1, SEEDS + 1)]))
            samples = sorted(each["samples"] for each in runs)
            hottest = max(each["mean"] for each in runs[0]["blocks"])
            print_row([f"`{case[0]}`", ", ".join(f"`{each}`" for each in case[1:]), str(len(runs[0]["blocks"])),
                       f"{hottest:.1f}", f"{samples[0]:,} to {samples[-1]:,}"])
        held = sum(pool.map(holds_truth, range(1, TRIALS + 1)))
    return 0 if meets_target(f"of {TRIALS} intervals, those that hold the mean", 100 * held / TRIALS, 90) else 1


if __name__ == "__main__":
    sys.exit(main())
