"""What the long runs over the compiler share: running it on one file, and counting how the runs end."""

import collections
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

TIME_LIMIT = 120
CRASH = re.compile(r"Assertion|internal error|PLEASE submit a bug report|Stack dump")


class Fault(Exception):
    """Something that Sluice must never do. The text says what, and then gives the output."""


def run_sluice(*arguments):
    """Returns whether Sluice accepted the input, and what it said."""
    try:
        done = subprocess.run(["sluice", *map(str, arguments)], capture_output=True, text=True, errors="replace",
                              timeout=TIME_LIMIT, check=False)
    except subprocess.TimeoutExpired as error:
        raise Fault("hang") from error
    if done.returncode not in (0, 1) or CRASH.search(done.stderr):
        raise Fault(f"crash\nstatus {done.returncode}\n{done.stderr}")
    if done.returncode == 1 and "error: " not in done.stderr:
        raise Fault(f"refusal without an error\n{done.stderr}")
    return done.returncode == 0, done.stderr


def count_outcomes(jobs, examine, scratch):
    """Calls examine(job, folder) for each job. Keeps the folders of the faults, prints the counts, and exits."""
    def attempt(numbered):
        folder = scratch / str(numbered[0])
        folder.mkdir(parents=True)
        try:
            outcome = examine(numbered[1], folder)
        except Fault as fault:
            (folder / "fault.txt").write_text(str(fault))
            outcome = "FAULT: " + str(fault).partition("\n")[0]
            print(f"{folder}: {outcome}", flush=True)
        else:
            shutil.rmtree(folder)
        return outcome

    shutil.rmtree(scratch, ignore_errors=True)
    with ThreadPoolExecutor(cpu_count()) as pool:
        counts = collections.Counter(pool.map(attempt, enumerate(jobs)))
    for outcome, count in sorted(counts.items()):
        print(f"{count:6} {outcome}")
    sys.exit(any(outcome.startswith("FAULT") for outcome in counts))
