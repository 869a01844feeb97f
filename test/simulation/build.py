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

    # Files are joined into few units, since parsing the standard headers is most of the time. The scenarios stay apart
    # from the scheduler, so that the analyses take it for unknown code, and do not look for races in it.
    def joined(name, sources):
        unit = folder / name
        unit.write_text("".join(f'#include "{source}"\n' for source in sorted(sources)))
        return unit

    def compile_file(source):
        result = folder / f"{source.stem}.o"
        subprocess.run(["sluice", "build", "-c", source, *flags, *RENAMED.get(source, []), "-o", result], check=True)
        return result

    subprocess.run(["sluice", "emit", PROPERTY / "filters.xhpp", "-o", folder / "lowered_filters.hpp"], check=True)
    sources = [*sorted(SOURCES.glob("*.xcpp")), *RENAMED, joined("whole_simulator.cpp", SOURCES.glob("*.cpp")),
               joined("whole_model.cpp", set(PROPERTY.glob("*.cpp")) - set(RENAMED))]
    with ThreadPoolExecutor(options.jobs) as pool:
        objects = list(pool.map(compile_file, sources))
    subprocess.run(["sluice", "build", *objects, *flags, "-o", folder / "simulate"], check=True)


if __name__ == "__main__":
    main()
