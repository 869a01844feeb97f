"""Runs clang-tidy on all the project's C++: tidy.py BUILD_FOLDER [FOLDER...].

Nearly all of clang-tidy's time goes into the headers of Clang, ANTLR and the standard library. So the files of a
folder are checked as one unit, the way that the driver builds the runtime.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TWINS = ROOT / "bench/twins"  # each file is a program


def project_files(pattern: str) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", pattern]
    return [ROOT / name for name in subprocess.check_output(command, cwd=ROOT, text=True).split("\0") if name]


def common_flags(build: Path) -> list[str]:
    """The include folders and definitions of all targets, which do not conflict."""
    flags: dict[tuple[str, ...], None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        for word, following in zip(words, words[1:]):
            if word == "-isystem":
                flags[word, following] = None
            elif word.startswith(("-I", "-D")):
                flags[word,] = None
    return ["-std=c++20", *(word for flag in flags for word in flag)]


def check(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout, flush=True)
    return result.returncode == 0


def write_unit(folder: Path, files: list[Path], units: Path) -> Path:
    unit = units / ("-".join(folder.relative_to(ROOT).parts) + ".cpp")
    lines = []
    for file in files:
        if folder == TWINS:
            lines += ["#undef main", f"#define main {file.stem}  // NOLINT(readability-identifier-naming)"]
        lines.append(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)')
    unit.write_text("\n".join([*lines, ""]))
    return unit


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    flags = common_flags(build)
    units = build / "tidy"
    units.mkdir(exist_ok=True)
    # The property test's builder includes generated code, which is not linted.
    lowered = units / "lowered"
    lowered.mkdir(exist_ok=True)
    emit = [build / "bin/sluice", "emit", ROOT / "test/property/filters.xhpp", "-o", lowered / "lowered_filters.hpp"]
    subprocess.run([str(word) for word in emit], check=True)
    flags += ["-isystem", str(lowered), "-iquote", str(ROOT / "test/property"), "-iquote", str(ROOT / "examples")]
    for folder_of_mpi in subprocess.check_output(["mpicc.openmpi", "--showme:incdirs"], text=True).split():
        flags += ["-isystem", folder_of_mpi]
    flags.append("-DOMPI_SKIP_MPICXX=1")
    folders: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in project_files("*.cpp"):
        if len(sys.argv) == 2 or str(file.parent.relative_to(ROOT)) in sys.argv[2:]:
            folders[file.parent].append(file)
    tidy = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    commands = [[*tidy, str(write_unit(folder, files, units)), "--", *flags] for folder, files in folders.items()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(check, commands))
    print(f"clang-tidy: {passed.count(True)} of {len(passed)} folders are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
