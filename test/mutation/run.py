"""Mutation testing: plants each fault of faults.py in a copy of the compiler, and expects some test to fail.

Only the one source is compiled again. Its object comes before the layers' archives, and so takes the original's place.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from faults import FAULTS

ROOT = Path(__file__).resolve().parent.parent.parent
# The quickest come first, since the first failure ends the search.
SUITES = [["analysis/messages", "analysis/tuning", "analysis/dumps.xcpp"], ["analysis/rules"], ["analysis/cases"],
          ["analysis/repair"], ["analysis/corpus.test"], ["runtime/inlining", "inspection/profile_counts.test"]]


def build_mutant(build, source, text):
    folder = build / "mutant"  # beside bin/, so that it finds share/
    folder.mkdir(exist_ok=True)
    (folder / "mutated.cpp").write_text(text)
    [entry] = [each for each in json.loads((build / "compile_commands.json").read_text()) if Path(each["file"]) == source]
    words = shlex.split(entry["command"])
    subprocess.run([*words[:words.index("-o")], "-w", "-O1", "-c", "mutant/mutated.cpp", "-o", "mutant/mutated.o"],
                   cwd=build, check=True)
    link = subprocess.check_output(["ninja", "-t", "commands", "-s", "bin/sluice"], cwd=build, text=True)
    subprocess.run(link.replace("-o bin/sluice", "mutant/mutated.o -o mutant/sluice"), shell=True, cwd=build, check=True)
    # With the original's time, it can use the headers that the original has precompiled.
    original = (build / "bin/sluice").stat()
    os.utime(folder / "sluice", ns=(original.st_atime_ns, original.st_mtime_ns))
    return folder / "sluice"


def failing_test(build, lit, sluice):
    for suites in SUITES:
        ran = subprocess.run([sys.executable, lit, "--max-failures=1", "--order=lexical", f"--param=sluice={sluice}",
                              *suites], cwd=build / "test", capture_output=True, text=True, check=False)
        if failed := re.search(r"^(?:FAIL|TIMEOUT): sluice :: (\S+)", ran.stdout, re.MULTILINE):
            return failed[1]
        if ran.returncode != 0 and "XPASS" not in ran.stdout:
            sys.exit(ran.stdout + ran.stderr)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("modules", nargs="*", help="such as core/escape; by default all")
    options = parser.parse_args()
    if unknown := set(options.modules) - set(FAULTS):
        parser.error(f"faults.py has nothing for {', '.join(sorted(unknown))}")
    lit = re.search(r"^SLUICE_LIT:\w+=(.*)", (options.build / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    if not options.modules and (broken := failing_test(options.build, lit, options.build / "bin/sluice")):
        sys.exit(f"{broken} fails without any fault")

    missed = []
    for module in options.modules or FAULTS:
        source, (old, new) = ROOT / f"analysis/{module}.cpp", FAULTS[module]
        if old not in source.read_text():
            sys.exit(f"{source} no longer has '{old}'; give it another fault in faults.py")
        mutant = build_mutant(options.build, source, source.read_text().replace(old, new, 1))
        test = failing_test(options.build, lit, mutant)
        print(f"{module}: {f'caught by {test}' if test else 'NOT CAUGHT'}", flush=True)
        missed += [] if test else [module]
    if missed:
        sys.exit(f"no test catches the fault in {', '.join(missed)}")


if __name__ == "__main__":
    main()
