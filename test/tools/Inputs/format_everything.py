"""format_everything.py ROOT FOLDER: formats copies of the Sluice files under ROOT, in two styles."""

import re
import subprocess
import sys
from pathlib import Path

ROOT, FOLDER = map(Path, sys.argv[1:])
# With these off, libFormat itself changes only white space.
KEEP = "SortIncludes: Never\nSortUsingDeclarations: Never\nFixNamespaceComments: false\nBreakStringLiterals: false\n"
STYLES = {"google": "BasedOnStyle: Google\nDerivePointerAlignment: false\n", "microsoft": "BasedOnStyle: Microsoft\n"}
COMMENT = rb"//(?:\\\r?\n|[^\r\n])*|/\*.*?\*/|\\\r?\n"
TOKEN = re.compile(COMMENT + rb"""|(R"(\w*)\(.*?\)\2"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
                   rb"""|(?<=operator)\S=|[\w\x80-\xff]+|[?*&]?=>[?%]?|\|\|\||\?\?|\S)""", re.DOTALL)


def tokens(path):
    return [match[1] for match in TOKEN.finditer(path.read_bytes()) if match[1]]


def constructs(path):
    """Only the kinds and the nesting, since the tree spells types as they are written."""
    tree = subprocess.run(["sluice", "ast", path], capture_output=True, check=False)
    return tree.returncode, re.findall(rb"^ *\w+", tree.stdout, re.MULTILINE)


def run(*words):
    result = subprocess.run(["sluice", "format", *words], capture_output=True, text=True, errors="replace", check=False)
    assert result.returncode in (0, 1), result.stderr
    return re.findall(r"^(.*):\d+:\d+: error: the file is not formatted", result.stderr, re.MULTILINE)


sources = [each for folder in ("bench", "docs", "examples", "runtime", "test")
           for each in (ROOT / folder).rglob("*.x?pp")]
assert len(sources) > 500
faults = []
for name, style in STYLES.items():
    (FOLDER / name).mkdir(parents=True)
    (FOLDER / name / ".clang-format").write_text(style + KEEP)
    copies = {FOLDER / name / "-".join(each.relative_to(ROOT).parts): each for each in sources}
    for copy, source in copies.items():
        copy.write_bytes(source.read_bytes())
    assert len(run("--check", *copies)) > 500
    run("-i", *copies)
    faults += [f"{each} changes again" for each in run("--check", *copies)]
    faults += [f"{copy} has other tokens" for copy, source in copies.items() if tokens(copy) != tokens(source)]
    if name == "google":
        faults += [f"{copy} has other constructs" for copy, source in copies.items()
                   if "frontend" in source.parts and constructs(copy) != constructs(source)]
sys.exit("\n".join(faults) or 0)
