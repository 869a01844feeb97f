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
# The tests that can catch a fault, by its file or folder. The quickest come first, since a failure ends the search.
FINDINGS = ["analysis/rules", "analysis/messages analysis/declarations_across_files.test", "analysis/cases",
            "analysis/corpus.test"]
PLANS = ["analysis/tuning", "runtime/inlining"]
SUITES = {"repair": ["analysis/repair"], "cost": PLANS, "tuning": PLANS, "profile": ["inspection/profile_counts.test"],
          "extract": PLANS, "checks/senders": PLANS}


def compile_mutant(build, source, text):
    (build / "mutant/mutated.cpp").write_text(text)
    [words] = [shlex.split(each["command"]) for each in json.loads((build / "compile_commands.json").read_text())
               if Path(each["file"]) == source and "sluice_fuzzer" not in each["command"]]
    subprocess.run([*words[:words.index("-o")], "-w", "-O0", "-c", "mutant/mutated.cpp", "-o", "mutant/mutated.o"],
                   cwd=build, check=True)
    return "mutant/mutated.o"


def link_mutant(build, extra_object=""):
    for name in ["sluice", "sluice-profile"]:
        link = subprocess.check_output(["ninja", "-t", "commands", "-s", f"bin/{name}"], cwd=build, text=True)
        subprocess.run(link.replace(f"-o bin/{name}", f"{extra_object} -o mutant/{name}"), shell=True, cwd=build,
                       check=True)
        # With the original's time, it can use the headers that the original has precompiled.
        original = (build / "bin" / name).stat()
        os.utime(build / "mutant" / name, ns=(original.st_atime_ns, original.st_mtime_ns))


def suites_for(module):
    return SUITES.get(module) or SUITES.get(module.split("/")[0], FINDINGS)


def test_mutant(build, all_suites):
    """Returns whether a test's own checks have failed, and a verdict in words."""
    lit = re.search(r"^SLUICE_LIT:\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    for suites in all_suites:
        ran = subprocess.run([sys.executable, lit, "-v", "--max-failures=1", f"--param=sluice={build}/mutant/sluice",
                              *suites.split()], cwd=build / "test", capture_output=True, text=True, errors="replace")
        if failed := re.search(r"^(FAIL|XPASS|TIMEOUT): sluice :: (\S+)", ran.stdout, re.MULTILINE):
            if failed[1] == "TIMEOUT" or "internal error" in ran.stdout:
                return False, f"only crashes or hangs in {failed[2]}"
            return True, f"caught by {failed[2]}"
        if ran.returncode != 0:
            sys.exit(ran.stdout + ran.stderr)
    return False, "not caught"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("modules", nargs="*", help="such as core/escape; by default all")
    options = parser.parse_args()
    if unknown := set(options.modules) - set(FAULTS):
        parser.error(f"faults.py has nothing for {', '.join(sorted(unknown))}")
    sources = {module: ROOT / f"analysis/{module}.cpp" for module in options.modules or FAULTS}
    if stale := [module for module, source in sources.items() if source.read_text().count(FAULTS[module][0]) != 1]:
        sys.exit(f"the text in faults.py does not occur exactly once in {', '.join(stale)}")

    (options.build / "mutant").mkdir(exist_ok=True)  # beside bin/, so that it finds share/
    link_mutant(options.build)
    needed = sorted({each for module in sources for each in suites_for(module)})
    if (verdict := test_mutant(options.build, needed)[1]) != "not caught":
        sys.exit(f"a copy with no fault fails too: {verdict}")

    missed = []
    for module, source in sources.items():
        link_mutant(options.build, compile_mutant(options.build, source, source.read_text().replace(*FAULTS[module])))
        is_caught, verdict = test_mutant(options.build, suites_for(module))
        print(f"{module}: {verdict}", flush=True)
        missed += [] if is_caught else [module]
    if missed:
        sys.exit(f"no test catches the fault in {', '.join(missed)}")


if __name__ == "__main__":
    main()
