"""Builds the property test and runs it under several thread counts and tunings. Other flags go to `sluice build`."""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
MODEL = ["check", "generate", "item", "model", "ordered_model", "print"]
SETTINGS = "1/off,2/auto,16/auto,2/chaos:1,16/chaos:2"
GRAPHS_IN_A_FILE = 25

# Sanitizers abort at their first report, so that the test can print the seed.
SANITIZER_OPTIONS = {name: "halt_on_error=1:abort_on_error=1"
                     for name in ["ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"]}


class Build:
    def __init__(self, folder, flags):
        self.folder = folder
        self.flags = ["-O1", "-DSLUICE_TEST_ASSERTIONS", f"-I{SOURCES}", f"-I{folder}", *flags]
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["sluice", "emit", SOURCES / "filters.xhpp", *(flag for flag in flags if flag.startswith("-D")),
                        "-o", folder / "lowered_filters.hpp"], check=True)
        # As one unit, since parsing the standard headers is most of the time.
        model = folder / "whole_model.cpp"
        model.write_text("".join(f'#include "{name}.cpp"\n' for name in MODEL))
        with ThreadPoolExecutor(2) as pool:
            builder, self.model = pool.map(self.compile, [SOURCES / "builder.cpp", model])
        self.builder = self.link(builder, "builder")

    def compile(self, source):
        result = self.folder / f"{source.stem}.o"
        subprocess.run(["sluice", "build", "-c", source, *self.flags, "-o", result], check=True)
        return result

    def link(self, main, name):
        result = self.folder / name
        subprocess.run(["sluice", "build", main, self.model, *self.flags, "-o", result], check=True)
        return result

    def from_source(self, first, count):
        source = self.folder / f"graphs_{first}.xcpp"
        source.write_bytes(subprocess.check_output([self.builder, "print", str(first), str(count)]))
        return self.link(source, source.stem)


def passes(command, settings):
    passed = True
    for setting in settings.split(","):
        threads, tune = setting.split("/")
        print(f"SLUICE_THREADS={threads} SLUICE_TUNE={tune}", *command, flush=True)
        environment = {**SANITIZER_OPTIONS, **os.environ, "SLUICE_THREADS": threads, "SLUICE_TUNE": tune}
        passed &= subprocess.run(command, env=environment).returncode == 0
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="where to build")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--built", type=int, default=0, help="how many graphs to run through the builder")
    parser.add_argument("--compiled", type=int, default=0, help="how many graphs to run as generated source")
    parser.add_argument("--settings", default=SETTINGS, help="a list of THREADS/TUNE (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes share the built graphs")
    parser.add_argument("--launcher", type=shlex.split, default=[],
                        help="as in 'mpirun -n 3'; the built graphs then have remote stages")
    options, flags = parser.parse_known_args()
    if options.launcher:
        flags = ["--mpi", "-DPROPERTY_REMOTE", *flags]

    build = Build(options.folder.resolve(), flags)
    share = -(-options.built // options.jobs)
    commands = [[*options.launcher, build.builder, "check", str(options.first + done),
                 str(min(share, options.built - done))]
                for done in range(0, options.built, max(share, 1))]
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = all(list(pool.map(lambda command: passes(command, options.settings), commands)))
    end = options.first + options.compiled
    for first in range(options.first, end, GRAPHS_IN_A_FILE):
        passed &= passes([build.from_source(first, min(GRAPHS_IN_A_FILE, end - first))], options.settings)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
