"""Builds a program with GCC and with Clang, and compares its output under several thread counts and tunings."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import standard_headers

APART = "*.mode=parallel"  # so that inlined filters run on the scheduler too
SETTINGS = [("1", "off", APART), ("2", "auto", APART), ("8", "off", APART), ("3", "nelder-mead", APART),
            ("2", "chaos:1", ""), ("8", "chaos:2", ""), ("2", "auto", "")]


def run(program, threads, tune, pins):
    """Returns the exit status, the output and the peak memory in megabytes."""
    environment = {**os.environ, "SLUICE_THREADS": threads, "SLUICE_TUNE": tune}
    environment.update({"SLUICE_SET": pins} if pins else {})
    with subprocess.Popen([program], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode, output, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--expect", type=Path, help="the output; by default the first source's name with .out")
    parser.add_argument("--max-megabytes", type=float, default=float("inf"))
    options, arguments = parser.parse_known_args()
    expected = (options.expect or Path(arguments[0]).with_suffix(".out")).read_bytes()

    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program"
        for compiler in standard_headers.COMPILERS:
            checks = [] if compiler == "g++" else ["-DSLUICE_TEST_ASSERTIONS", "-fuse-ld=lld"]
            subprocess.run(["sluice", "build", f"--cxx={compiler}", "-Wall", "-Wextra", "-Werror", *checks, *arguments,
                            *standard_headers.flags_for(arguments), "-o", program], check=True)
            for threads, tune, pins in SETTINGS:
                status, output, megabytes = run(program, threads, tune, pins)
                where = f"{compiler}, SLUICE_THREADS={threads} SLUICE_TUNE={tune} SLUICE_SET={pins}"
                if status != 0 or output != expected:
                    sys.exit(f"{where}: status {status}, output:\n{output.decode(errors='replace')}")
                if megabytes > options.max_megabytes:
                    sys.exit(f"{where}: peak memory {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
