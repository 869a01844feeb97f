"""Compares the tuning strategies with the best pinned configuration that a sweep finds, on tuning.xcpp's workloads."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from charts import Curve, pulse_plot
from verdicts import meets_target, print_row

STRATEGIES = ["off", "nelder-mead", "hill-climb", "anneal", "auto"]
# Each workload's stages with a `+`, and the best alternative in each phase.
WORKLOADS: dict[str, tuple[str, dict[str, int]]] = {
    "trivial": ("flip", {}), "fine": ("compute", {}), "coarse": ("compute", {}), "skewed": ("uneven", {}),
    "blocking": ("fetch", {}), "alternatives": ("compute", {"early": 1}),
    "changing": ("by_phase", {"early": 0, "late": 1}),
}
CORES = len(os.sched_getaffinity(0))


@dataclass
class Bench:
    program: Path
    seconds: float
    repeats: int

    def speed(self, workload: str, seconds: float, *phase: str, **variables: str) -> float:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SLUICE_")}
        environment.update({f"SLUICE_{name.upper()}": value for name, value in variables.items()})
        run = subprocess.run([self.program, workload, str(seconds), *phase], env=environment, check=True,
                             stdout=subprocess.PIPE)
        return float(run.stdout)

    def pinned_speed(self, workload: str, seconds: float, pins: str) -> float:
        """With alternatives, that of a program that always uses the better one."""
        phases = WORKLOADS[workload][1]
        if not phases:
            return self.speed(workload, seconds, tune="off", set=pins)
        return statistics.mean(self.speed(workload, seconds / len(phases), phase, tune="off",
                                          set=f"{pins},{workload}/*.alternative={best}")
                               for phase, best in phases.items())

    def sweep(self, workload: str) -> str:
        """Tries a grid briefly, and the best of it for longer."""
        stage = f"{workload}/{WORKLOADS[workload][0]}*"
        replicas = sorted({1, CORES, CORES * 3 // 2, 2 * CORES})
        grid = [f"threads={threads},*.batch=8192,*.fuse={others},{stage}.replicas={count},{stage}.batch={batch},"
                f"{stage}.fuse={fuse}"
                for threads, count, batch, (fuse, others) in itertools.product(
                    [CORES, 2 * CORES], replicas, [1, 16, 256, 8192], [("on", "on"), ("off", "on"), ("off", "off")])]
        grid += ["*.mode=sequential,*.replicas=1,*.batch=8192,*.fuse=on", "threads=1,*.batch=8192",
                 "*.replicas=1,*.fuse=on"]  # the last leaves light stages inlined
        for seconds, kept in [(0.08, 8), (0.3, 3), (1.0, 1)]:
            grid = sorted(grid, key=lambda pins: -self.pinned_speed(workload, seconds, pins))[:kept]
        return grid[0]

    def shares(self, workload: str, pins: str, strategies: list[str]) -> dict[str, float]:
        """The runs take turns, so that a change in the machine's speed meets them all."""
        best: list[float] = []
        speeds: dict[str, list[float]] = {strategy: [] for strategy in strategies}
        for _ in range(self.repeats):
            best.append(self.pinned_speed(workload, self.seconds, pins))
            for strategy in reversed(strategies):
                speeds[strategy].append(self.speed(workload, self.seconds, tune=strategy))
        return {strategy: 100 * statistics.median(each) / statistics.median(best) for strategy, each in speeds.items()}

    def costs(self, folder: Path) -> tuple[float, float]:
        """What tuning and tracing take of the coarse workload's speed, in percent. It is small, so runs are many."""
        seconds = self.seconds / 3
        runs = [(self.speed("coarse", seconds, tune="off"), self.speed("coarse", seconds),
                 self.speed("coarse", seconds, trace=str(folder / "trace.json"))) for _ in range(7 * self.repeats)]
        return (100 * statistics.median(1 - tuned / plain for plain, tuned, _ in runs),
                100 * statistics.median(1 - traced / tuned for _, tuned, traced in runs))

    def pulse(self, strategy: str, folder: Path) -> Curve:
        report = folder / "report.json"
        self.speed("changing", self.seconds, tune=strategy, report=str(report))
        return Curve(strategy, json.loads(report.read_text())["pulse"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--no-searches", action="store_true", help="measure only 'off' and 'auto'")
    parser.add_argument("--plot", type=Path, help="write the pulse of the changing workload there, as SVG")
    options = parser.parse_args()
    strategies = ["off", "auto"] if options.no_searches else STRATEGIES

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bench = Bench(folder / "tuning", options.seconds, options.repeats)
        subprocess.run(["sluice", "build", Path(__file__).with_suffix(".xcpp"), "-o", bench.program], check=True)
        print(f"{CORES} cores; medians of {options.repeats} runs of {options.seconds} s, as a share of the best pins")
        print_row(["workload", *strategies, "best pins"])
        table: dict[str, dict[str, float]] = {}
        for workload in options.workloads:
            pins = bench.sweep(workload)
            table[workload] = bench.shares(workload, pins, strategies)
            print_row([workload, *(f"{share:.0f}%" for share in table[workload].values()), pins])
        # Beating the sweep on one workload must not hide a miss on another.
        means = {each: statistics.mean(min(row[each], 100) for row in table.values()) for each in strategies}
        print_row(["mean", *(f"{mean:.0f}%" for mean in means.values()), ""])

        plain = [row["off"] for workload, row in table.items() if not WORKLOADS[workload][1]]
        met = [meets_target("auto, on average", means["auto"], 97),
               meets_target("auto, on the worst workload", min(row["auto"] for row in table.values()), 93)]
        if plain:
            met.append(meets_target("presets, on the worst workload without alternatives", min(plain), 90))
        if "coarse" in table:
            tuning, tracing = bench.costs(folder)
            met += [meets_target("the cost of tuning", tuning, 2, is_most=True),
                    meets_target("the cost of tracing", tracing, 5, is_most=True)]
        if options.plot:
            curves = [bench.pulse(each, folder) for each in ["off", "nelder-mead", "auto"]]
            options.plot.write_text(pulse_plot(curves, options.seconds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
