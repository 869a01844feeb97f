"""Precompiles the standard headers that most tests use, once for Sluice and once for each C++ compiler.

Parsing them would otherwise be most of the tests' time. Tests of diagnostics, generated code, the driver, projects and
the docs do without, so they see a missing #include.
"""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

COMPILERS = {"g++": ".gch", "clang++-19": ".pch"}
NAMES = """algorithm array atomic chrono condition_variable cstddef cstdint cstdio cstdlib cstring deque functional
iostream istream iterator latch map memory mutex numeric optional set span sstream stdexcept string string_view thread
tuple type_traits unordered_map utility vector""".split()
VARIABLE = "SLUICE_TEST_HEADER"


def prepare(folder, environment):
    """Returns the header that includes them all."""
    header, stamp = folder / "standard.hpp", folder / "prepared"
    sluice = Path(shutil.which("sluice", path=environment["PATH"]))
    inputs = [Path(__file__), sluice, *(sluice.parent.parent / "share/sluice").rglob("*")]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.stat().st_mtime > max(each.stat().st_mtime for each in inputs):
            return header
        header.write_text("".join(f"#include <{name}>\n" for name in NAMES))
        for compiler, suffix in COMPILERS.items():
            subprocess.run([compiler, "-std=c++20", "-O2", "-pthread", header, "-o", f"{header}{suffix}"], check=True)
        (folder / "task.xcpp").write_text("filter void => void task() {}\n")
        for _ in range(2):  # Sluice keeps headers that it meets again
            subprocess.run([sluice, "build", "-c", "task.xcpp", "-include", header], cwd=folder, env=environment,
                           check=True)
        stamp.touch()
    return header


def flags_for(arguments):
    """The flags that force the header on a command's sources, if it has all that they include."""
    words = list(map(str, arguments))
    if VARIABLE not in os.environ or any(re.match("-[ODfms]", word) for word in words):
        return []
    text = "".join(Path(word).read_text() for word in words if word.endswith("pp"))
    included = set(re.findall(r"#include\s*(\S+)", text))
    known = {f"<{name}>" for name in [*NAMES, "sluice/filters.xhpp"]}
    return ["-include", os.environ[VARIABLE]] if included and included <= known else []
