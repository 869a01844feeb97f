"""Compares the warnings of `sluice check` with the labels in its sources.

A line that ends in `// race`, or in the name of another warning, expects that warning or one of its notes there.
Each warning must touch a line with its label. With --each, each labelled line must also be touched.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import standard_headers

WARNINGS = Path(__file__).parent.parent.parent / "frontend/basic/warnings.hpp"
NAMES = re.findall(r'^ +\{"sluice-([a-z-]+)"', WARNINGS.read_text(), re.MULTILINE)
DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (warning|remark|note): .*?(?:\[-Wsluice-([a-z-]+)\])?$")


def labels_in(sources):
    """The labelled places, as (name, file, line)."""
    return {(match[1], source.name, number)
            for source in sources
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if (match := re.search(rf"\S.*// ({'|'.join(NAMES)})$", line))}


def warnings_for(arguments):
    """Returns the output, and the places of each warning: its own first, then those of its notes."""
    checked = subprocess.run(["sluice", "check", *map(str, arguments), *standard_headers.flags_for(arguments)],
                             capture_output=True, text=True, check=False)
    if checked.returncode != 0 or "-Wsluice-incomplete" in checked.stderr:
        sys.exit(f"{checked.stderr}\nsluice check {arguments[0]} did not finish")
    found, name = [], None
    for match in filter(None, map(DIAGNOSTIC.match, checked.stderr.splitlines())):
        if match[3] != "note":
            name = match[4]
            found.append([])
        found[-1].append((name, Path(match[1]).name, int(match[2])))
    return checked.stderr, [places for places in found if places[0][0]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--each", action="store_true")
    options, arguments = parser.parse_known_args()
    labels = labels_in(Path(each) for each in arguments if each.endswith("pp"))
    output, warnings = warnings_for(arguments)
    # A warning about state stands at the call, and its notes elsewhere.
    touched = [set(places[:1] if places[0][0] in ("state", "one-instance") else places) for places in warnings]
    faults = [f"unexpected: {places[0]}" for places, each in zip(warnings, touched) if not each & labels]
    seen = set().union(*touched)
    faults += [f"missed: {label}" for label in sorted(labels - seen)
               if options.each or not any(other[0] == label[0] for other in labels & seen)]
    if faults:
        sys.exit(output + "\n".join(faults))


if __name__ == "__main__":
    main()
