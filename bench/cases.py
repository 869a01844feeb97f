"""Runs the case studies beside their sequential and oneTBB twins, and `compress` beside pigz."""

import argparse
import contextlib
import hashlib
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from charts import Group, bar_chart
from studies import COMPRESS, ROOT, STUDIES, Job, Study
from verdicts import meets_target, print_row

PARTS = ["speed", "crowded", "building", "size"]
CORES = os.sched_getaffinity(0)
LOCKS = re.compile(r"synchronized|lock_guard")
# Each use of an operator, a marker, a block or a teleport; and each algorithm, filter, mode and stop of oneTBB.
CONSTRUCTS = re.compile(r"[)?]\s*=>|[)}]\+|=>\?|\|\|\||\?\?|=> again|"
                        r"tbb::parallel_|make_filter|filter_mode|\.stop\(")

Command = Sequence[str | Path]


@dataclass
class Version:
    command: Command
    knobs: dict[str, str] = field(default_factory=dict)


def timed(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


@dataclass
class Race:
    """The versions of one study. They run in a folder of their own, whose `out` takes the files that they write."""
    folder: Path
    job: Job
    repeats: int

    def seconds(self, version: Version, output: Path = Path("/dev/null")) -> float:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        with self.job.stdin.open("rb") as stdin, output.open("wb") as stdout:
            start = time.perf_counter()
            subprocess.run([*version.command, *self.job.arguments], stdin=stdin, stdout=stdout, cwd=self.folder,
                           env={**os.environ, **version.knobs}, check=True)
            return time.perf_counter() - start

    def result(self, version: Version, is_gzip: bool) -> bytes:
        output = self.folder / "output"
        self.seconds(version, output)
        digest = hashlib.sha256(subprocess.check_output(["gzip", "-dc", output]) if is_gzip else output.read_bytes())
        for file in sorted((self.folder / "out").iterdir()):
            digest.update(file.read_bytes())
        output.unlink()
        return digest.digest()

    def medians(self, *versions: Version) -> list[float]:
        """The runs take turns, so that a change in the machine's speed meets them all."""
        rounds = [[self.seconds(version) for version in versions] for _ in range(self.repeats)]
        return [statistics.median(times) for times in zip(*rounds)]

    def best_of(self, program: Path, sweep: dict[str, list[int]]) -> Version:
        grid = [Version([program], dict(zip(sweep, map(str, values)))) for values in itertools.product(*sweep.values())]
        finalists = sorted(grid, key=self.seconds)[:2]
        return min(finalists, key=lambda version: min(self.seconds(version) for _ in range(2)))


def build_command(study: Study, version: str, folder: Path) -> Command:
    rest = [str(study.source(version)), *study.libraries, "-o", str(folder / f"{study.name}_{version}")]
    if version == "sluice":
        return ["sluice", "build", "--cxx=c++", *rest]
    return ["c++", "-std=c++20", "-O2", "-pthread", f"-I{ROOT}/examples", *rest, *["-ltbb"] * (version == "tbb")]


def built(study: Study, version: str, folder: Path) -> Path:
    subprocess.run(build_command(study, version, folder), check=True)
    return folder / f"{study.name}_{version}"


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    os.sched_setaffinity(0, {min(CORES)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES)


@contextlib.contextmanager
def busy_neighbours() -> Iterator[None]:
    neighbours = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in CORES]
    try:
        yield
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def race_study(study: Study, folder: Path, repeats: int, parts: list[str]) -> tuple[list[float], list[float]]:
    """Returns the seconds of the sequential version, the rival and Sluice; and Sluice's speed-ups with few cores."""
    race = Race(folder, study.prepare(folder), repeats)
    sluice = Version([built(study, "sluice", folder)])
    if study is COMPRESS:
        plain, rival = Version(["pigz", "-p", "1"]), Version(["pigz"])
    else:
        plain = Version([built(study, "plain", folder)])
        rival = race.best_of(built(study, "tbb", folder), study.sweep) if "speed" in parts else plain
    if len({race.result(version, study is COMPRESS) for version in [plain, rival, sluice]}) != 1:
        sys.exit(f"the versions of {study.name} give different results")
    times = race.medians(plain, rival, sluice) if "speed" in parts else []
    crowded = []
    for condition in [one_core, busy_neighbours] if "crowded" in parts else []:
        with condition():
            sequential, ours = race.medians(plain, sluice)
        crowded.append(sequential / ours)
    speed = [*(f"{each:.2f} s" for each in times), f"{times[1] / times[2]:.2f}"] if times else [""] * 4
    knobs = " ".join(f"{name}={value}" for name, value in rival.knobs.items())
    print_row([study.name, *speed, *([f"{each:.2f}" for each in crowded] or [""] * 2), knobs])
    return times, crowded


def measure_speed(studies: list[Study], folder: Path, options: argparse.Namespace) -> list[bool]:
    print(f"{len(CORES)} cores; medians of {options.repeats} runs")
    print_row(["study", "sequential", "oneTBB or pigz", "Sluice", "speed over theirs",
               "one core, over sequential", "busy cores, over sequential", "oneTBB's best"])
    results = {study.name: race_study(study, folder, options.repeats, options.parts) for study in studies}
    met = []
    if "speed" in options.parts:
        shares = {name: 100 * times[1] / times[2] for name, (times, _) in results.items()}
        if COMPRESS.name in shares:
            met.append(meets_target("compress, of pigz's speed", shares.pop(COMPRESS.name), 99))
        if shares:
            met += [meets_target("the worst study, of oneTBB's speed", min(shares.values()), 99),
                    meets_target("the geometric mean", statistics.geometric_mean(shares.values()), 100)]
        if options.plot:
            groups = [Group(name, [times[0] / each for each in times[1:]]) for name, (times, _) in results.items()]
            chart = bar_chart("speed over the sequential version's", ["oneTBB or pigz", "Sluice"], groups)
            options.plot.write_text(chart)
    if "crowded" in options.parts:
        worst = min(min(crowded) for _, crowded in results.values())
        met.append(meets_target("the worst with few cores, of the sequential speed", 100 * worst, 90))
    return met


def measure_building(studies: list[Study], folder: Path) -> list[bool]:
    """The cache starts with the runtime alone. The second build precompiles the headers, and later ones use that."""
    os.environ["SLUICE_CACHE"] = str(folder / "new cache")
    task = folder / "task.xcpp"
    task.write_text("filter void => void rest() {}\nint main() { rest(); }\n")
    timed(["sluice", "build", "--cxx=c++", task, "-o", folder / "task"])
    print_row(["study", "the twin's build", "first build, over that", "second", "later", "an unchanged run"])
    ratios, starts = [], []
    for study in studies:
        shutil.rmtree(folder / "new cache/precompiled", ignore_errors=True)
        rounds = [[timed(build_command(study, version, folder)) for version in ["tbb", "sluice"]] for _ in range(4)]
        twin = statistics.median(theirs for theirs, _ in rounds)
        first, second, *later = [ours / twin for _, ours in rounds]
        ratios.append((first, statistics.median(later)))
        starts.append(time_to_start(study))
        print_row([study.name, f"{twin:.2f} s", *(f"{each:.2f}" for each in [first, second, ratios[-1][1]]),
                   f"{starts[-1]:.0f} ms"])
    return [meets_target(f"the slowest {which} build", max(each), 1.6, is_most=True, unit=" times")
            for which, each in zip(["first", "later"], zip(*ratios))] + [
        meets_target("the slowest unchanged run", max(starts), 100, is_most=True, unit=" ms")]


def time_to_start(study: Study) -> float:
    """In milliseconds, until the tool has refused its arguments."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        run = subprocess.run(["sluice", "run", study.source("sluice"), *study.libraries, "--", *"????"],
                             stderr=subprocess.PIPE, text=True)
        times.append(1000 * (time.perf_counter() - start))
        if not run.stderr.startswith(f"{study.name}: "):
            sys.exit(f"{study.name} did not start: {run.stderr}")
    return statistics.median(times[1:])


def measure_size(studies: list[Study]) -> None:
    print_row(["study", "lines: sequential", "oneTBB", "Sluice", "locks: oneTBB", "Sluice",
               "parallel constructs: oneTBB", "Sluice"])
    for study in studies:
        code = [study.code(version) for version in ["plain", "tbb", "sluice"]]
        constructs = [len(pattern.findall("\n".join(lines))) for pattern in [LOCKS, CONSTRUCTS] for lines in code[1:]]
        print_row([study.name, *map(str, [*map(len, code), *constructs])])


def main() -> int:
    names = [study.name for study in [*STUDIES, COMPRESS]]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--studies", nargs="+", choices=names, default=names)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, help="write a chart of the speeds there, as SVG")
    options = parser.parse_args()
    with_twins = [study for study in STUDIES if study.name in options.studies]
    met = []
    with tempfile.TemporaryDirectory() as name:
        if {"speed", "crowded"} & set(options.parts):
            met += measure_speed(with_twins + [COMPRESS] * (COMPRESS.name in options.studies), Path(name), options)
        if "building" in options.parts and with_twins:
            met += measure_building(with_twins, Path(name))
    if "size" in options.parts:
        measure_size(with_twins)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
