"""Fuzzes extraction, the analyses, repair and lowering with mutants of the analyses' test programs.

Random bytes would not get past Clang, so the mutations work on statements and names, and most leave a valid program.
It is a fault if Sluice crashes or hangs, or if what it accepts and lowers does not compile.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from outcomes import Fault, count_outcomes, run_sluice

TESTS = Path(__file__).parent.parent
sys.path.append(str(TESTS / "support"))
import standard_headers  # noqa: E402

STATEMENT = re.compile(r"^ +(?!(?:const|auto|int|long|double|bool|std::\w+|using|static|case|else|virtual)\b)[^{}/]*;")
WRAPPERS = [
    "try { @ } catch (...) { @ }", "for (int round_ = 0; round_ < 3; ++round_) { @ }", "do { @ } while (false);",
    "while (__builtin_expect(0, 0)) { @ }", "[&] { @ }();", "[&](auto) { @ }(0);", "if (false) { @ }", "{ @ @ }",
    "switch (0) { default: @ }", "{ static int lock_; synchronized (lock_) { @ } }", "for (;;) { @ break; }",
    "if constexpr (sizeof(int) > 1) { @ } else { @ }", "({ @ });", "{ @ throw 1; }", "{ @ __builtin_unreachable(); }",
    "{ int size_ = 2; char cells_[size_]; cells_[0] = 0; @ }", "{ goto skip_; { @ } skip_:; }", "{ }",
    "{ struct Guard_ { ~Guard_() {} } guard_; @ }",
]
SWAPS = [
    (r"\)\+|\):\[\w+\]", [")", ")+", "):[+]", "):[1]", "):[3]"]),
    (r"\) => ", [")+ => ", "):[2] => ", "):[2] ?=> "]),
    (r"\b\d+\b", ["0", "1", "-1", "2147483647"]),
    (r" [-+*/%]=? ", [" + ", " - ", " * ", " / ", " % ", " += ", " << "]),
    (r" (?:[<>]=?|[=!]=) ", [" < ", " <= ", " != ", " == ", " > "]),
    (r"(?<=\w)& ", [" ", "&& "]),
    (r"(?m)^(?=(?:int|long|double|std::)[^(\n]*;)", ["thread_local ", "static ", "inline "]),
    (r"(?m)^(?=filter )", ["[[sluice::pinned]] ", "[[sluice::replicable]] ", "template <class = int> ", "static "]),
    (r"\bpush ", ["return "]),
]


def mutate(text, chance):
    lines = text.split("\n")
    statements = [index for index, line in enumerate(lines) if STATEMENT.match(line)]
    if statements and chance.random() < 0.6:
        index = chance.choice(statements)
        statement = lines[index].partition("//")[0]
        if chance.random() < 0.25:
            lines.insert(min(statements, key=lambda other: abs(other - index - chance.randint(-3, 3))), statement)
        else:
            lines[index] = chance.choice(WRAPPERS).replace("@", statement)
        return "\n".join(lines)
    pattern, replacements = chance.choice(SWAPS)
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = chance.choice(matches)
    return text[:match.start()] + chance.choice(replacements) + text[match.end():]


def examine(seed, folder, programs):
    chance = random.Random(seed)
    text = chance.choice(programs).read_text()
    for _ in range(chance.randint(1, 5)):
        text = mutate(text, chance)
    source, lowered = folder / "mutant.xcpp", folder / "lowered.cpp"
    source.write_text(text)
    header = standard_headers.flags_for([source])
    flags = [f"--sync={chance.choice(['locks', 'atomic'])}", f"--points-to={chance.choice(['filter', 'insensitive'])}"]
    (folder / "flags.txt").write_text(" ".join(flags))
    is_accepted, output = run_sluice("emit", source, "-o", lowered, *flags, *header)
    if not is_accepted:
        return "refused with an error"
    if "remark: repaired" not in output:
        return "analysed and lowered"
    command = ["clang++-19", "-std=c++20", "-O2", "-pthread", "-fsyntax-only", "-w", *header, "-isystem",
               TESTS.parent / "runtime/include", lowered]
    compiled = subprocess.run(command, capture_output=True, text=True, check=False)
    if compiled.returncode != 0:
        raise Fault(f"the repair does not compile\n{compiled.stderr}")
    return "analysed, repaired and lowered"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="where the faults are kept")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    os.environ[standard_headers.VARIABLE] = str(standard_headers.prepare(options.scratch / "standard", os.environ))
    programs = sorted(path for path in (TESTS / "analysis").rglob("*.xcpp") if '#include "' not in path.read_text())
    seeds = range(options.first_seed, options.first_seed + options.count)
    count_outcomes(seeds, lambda seed, folder: examine(seed, folder, programs), options.scratch / "mutants")


if __name__ == "__main__":
    main()
