"""Compares a remote stage on two ranks of one core each with two local threads and with plain MPI."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from verdicts import meets_target, print_row

HERE = Path(__file__).resolve().parent
LAUNCHERS = {"openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "hwthread", "--use-hwthread-cpus"],
             "mpich": ["mpirun.mpich", "-bind-to", "hwthread"]}
MICROSECONDS = [20, 200, 2000]  # for an element
WORK_SECONDS = 2
CHUNK_MICROSECONDS = [500, 4000]  # the twin gets the better one
LARGE_ELEMENTS = 5000
REPEATS = 5

Command = list[str | Path | int]


def run(command: Command, **environment: str) -> tuple[float, int]:
    """The seconds of the job, without the start of its processes, and its hash."""
    seconds, digest = subprocess.check_output(list(map(str, command)), env={**os.environ, **environment}).split()
    return float(seconds), int(digest)


def median_times(commands: list[Command], compares_hashes: bool = True) -> list[float]:
    """The commands take turns, so that a slow spell of the machine hits them all."""
    rounds = [[run(command) for command in commands] for _ in range(REPEATS)]
    if compares_hashes and len({digest for each in rounds for _, digest in each}) > 1:
        sys.exit(f"the results differ: {commands}")
    return [statistics.median(each[index][0] for each in rounds) for index in range(len(commands))]


def project_saturation(name: str, ours: Command, rounds: int, report: Path) -> None:
    _, microseconds = run([*ours, "deal", WORK_SECONDS * 50_000, rounds], SLUICE_REPORT=str(report))
    [shares] = [stage["ranks"] for stage in json.loads(report.read_text())["stages"] if "ranks" in stage]
    cost, work = microseconds / shares[1]["batches"], 1e6 * shares[1]["busy_seconds"] / shares[1]["batches"]
    print(f"{name}: a batch of {work:,.0f} µs costs rank 0 {cost:.0f} µs, so it can feed {work / cost:.0f} cores")


def measure(name: str, folder: Path) -> list[bool]:
    program, twin = folder / "ranks", folder / "twin"
    for source, output in [("ranks.xcpp", program), ("twins/ranks_mpi.cpp", twin)]:
        # The twin has its own `main` on each rank, so it is built as any program of MPI.
        builder = ["sluice", "build", f"--mpi=mpicc.{name}"] if output == program else [f"mpicxx.{name}", "-std=c++20"]
        subprocess.run([*builder, "-O2", str(HERE / source), "-o", str(output)], check=True)
    ours: Command = [*LAUNCHERS[name], "-n", 2, program]
    theirs: Command = [*LAUNCHERS[name], "-n", 2, twin]
    rounds_in_a_microsecond = 100 / run([program, "work", 1, 100_000_000])[0]
    of_threads, of_twin = [], []
    print_row([name, "two threads, s", "plain MPI, s", "two ranks, s", "of the threads", "of plain MPI"])
    for microseconds in MICROSECONDS:
        job: Command = ["work", WORK_SECONDS * 1_000_000 // microseconds, round(microseconds * rounds_in_a_microsecond)]
        twins = [[*theirs, *job, max(1, chunk // microseconds)] for chunk in CHUNK_MICROSECONDS]
        local, remote, *plain = median_times([["env", "SLUICE_THREADS=2", program, *job], [*ours, *job], *twins])
        of_threads.append(local / remote)
        of_twin.append(min(plain) / remote)
        print_row([f"{microseconds} µs", *(f"{each:.3f}" for each in (local, min(plain), remote)),
                   f"{of_threads[-1]:.2f}", f"{of_twin[-1]:.2f}"])
    streams = [[*each, "bytes", LARGE_ELEMENTS, writes] for each, writes in [(ours, 1), (theirs, 0), (theirs, 1)]]
    remote, raw, written = median_times(streams, compares_hashes=False)
    print("{}: 1 MiB elements at {:.1f} GiB/s; plain MPI at {:.1f} from one buffer, and at {:.1f} if it writes each"
          .format(name, *(LARGE_ELEMENTS / 1024 / each for each in (remote, raw, written))))
    project_saturation(name, ours, round(20 * rounds_in_a_microsecond), folder / "report.json")
    return [meets_target(f"{name}: the worst speed, of two threads'", 100 * min(of_threads), 90),
            meets_target(f"{name}: the worst speed, of plain MPI's", 100 * min(of_twin), 95),
            meets_target(f"{name}: the bandwidth, of plain MPI's", 100 * raw / remote, 50)]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [verdict for name in sys.argv[1:] or LAUNCHERS for verdict in measure(name, Path(folder))]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
