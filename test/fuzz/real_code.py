"""Runs `sluice check` and `sluice emit` over C++ files that were not written for Sluice.

Each file becomes a Sluice source. If it has a `main` without parameters, two tasks call that at once, so that the
analyses and the repair have work. It is a fault if Sluice crashes, hangs, refuses what both GCC and Clang accept, or
writes a repair that does not compile.
"""

import argparse
import random
import re
import subprocess
from pathlib import Path

from outcomes import Fault, count_outcomes, run_sluice

MAIN = re.compile(rb"\bint\s+main\s*\(\s*(void)?\s*\)")
TASKS = b"\nfilter void => void main_task() { old_main(); }\nint main() { main_task() ||| main_task(); }\n"
RUNTIME = f"-I{Path(__file__).parents[2] / 'runtime/include'}"
MEANT_TO_FAIL = re.compile(rb"dg-error|dg-ice|dg-module|-fmodule")  # in GCC's test suite


def compiles(compiler, source, flags):
    command = [compiler, "-std=c++20", "-fsyntax-only", "-w", *flags, "-x", "c++", source]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def examine(path, folder, includes):
    flags = [f"-I{each}" for each in [path.parent, *includes]]
    text = path.read_bytes()
    plain, source, lowered = folder / "plain.cpp", folder / "unit.xcpp", folder / "lowered.cpp"
    renamed, has_main = MAIN.subn(b"int old_main()", text)
    plain.write_bytes(renamed + b"\nvoid call_main() { old_main(); }\nint main() {}\n" if has_main else text)
    source.write_bytes(renamed + TASKS if has_main else text)
    (folder / "origin.txt").write_text(" ".join([str(path), *flags]))

    is_accepted, output = run_sluice("check", source, "--cxx=g++", *flags)
    if not is_accepted:
        if not compiles("g++", plain, flags):
            return "refused, as by GCC"
        if not compiles("clang++-19", plain, flags):
            return "refused, as by Clang but not by GCC"
        if not compiles("clang++-19", plain, [*flags, RUNTIME, "-include", "sluice/generated.hpp"]):
            return "refused, since it declares names of the standard library in its own way"
        raise Fault(f"refused, though both compilers accept it\n{output}")
    is_accepted, output = run_sluice("emit", source, "--cxx=g++", "--sync=locks", *flags, "-o", lowered)
    if not is_accepted:
        raise Fault(f"checked, but not lowered\n{output}")
    if "remark: repaired" not in output:
        return "accepted"
    if not compiles("g++", lowered, [*flags, RUNTIME]) and compiles("g++", plain, flags):
        raise Fault(f"the repair does not compile\n{output}")
    return "accepted, with a repair"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="where the faults are kept")
    parser.add_argument("samples", nargs="+", metavar="FOLDER=COUNT", help="how many files to draw from a folder")
    parser.add_argument("-I", dest="includes", type=Path, action="append", default=[])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    files = []
    for folder, _, count in (sample.rpartition("=") for sample in options.samples):
        found = [each for each in sorted(Path(folder).rglob("*"))
                 if each.suffix in (".C", ".cc", ".cpp", ".hpp") and not MEANT_TO_FAIL.search(each.read_bytes())]
        files += random.Random(options.seed).sample(found, min(int(count), len(found)))
    count_outcomes(files, lambda path, folder: examine(path, folder, options.includes), options.scratch)


if __name__ == "__main__":
    main()
