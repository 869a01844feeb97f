"""Builds the simulation as FOLDER/simulate. Other flags go to `sluice build`."""

import argparse
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
ROOT = SOURCES.parent.parent
PROPERTY = ROOT / "test/property"

# random_graphs.cpp calls the first and replaces the second.
RENAMED = {PROPERTY / "builder.cpp": ["-Dmain=run_builder"], PROPERTY / "item.cpp": ["-Dpause_at=really_pause_at"]}

# Scenarios share data and store surpluses on purpose.
QUIET = ["-Wno-sluice-race", "-Wno-sluice-join-rates", "-Wno-sluice-incomplete"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("folder", type=Path, help="where to build")
    parser.add_argument("--jobs", type=int, default=2, help="how many files to compile at once")
    options, extra = parser.parse_known_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    flags = ["-O1", "-DSLUICE_TEST_SIMULATION", "-DSLUICE_TEST_ASSERTIONS", f"-I{ROOT}", f"-I{PROPERTY}",
             f"-I{folder}", *QUIET, *extra]

    # One by one, so that the analyses take the scheduler for unknown code, and do not look for races in it.
    def compile_file(source):
        result = folder / f"{source.parent.name}_{source.stem}.o"
        subprocess.run(["sluice", "build", "-c", source, *flags, *RENAMED.get(source, []), "-o", result], check=True)
        return result

    subprocess.run(["sluice", "emit", PROPERTY / "filters.xhpp", "-o", folder / "lowered_filters.hpp"], check=True)
    sources = [*sorted(SOURCES.glob("*.xcpp")), *sorted(SOURCES.glob("*.cpp")), *sorted(PROPERTY.glob("*.cpp"))]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = list(pool.map(compile_file, sources))
    subprocess.run(["sluice", "build", *objects, *flags, "-o", folder / "simulate"], check=True)


if __name__ == "__main__":
    main()
