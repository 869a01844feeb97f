"""Precompiles the standard headers that most tests use, once for Sluice and once for each C++ compiler.

Parsing them would otherwise be most of the tests' time. Tests of the front end, generated code, the driver, projects
and the docs do without, so they see a missing #include. As a script, this runs `sluice` with them where it can.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

COMPILERS = {"g++": (".gch", []),
             "clang++": (".pch", ["-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp"])}
NAMES = """algorithm array atomic bit cctype cerrno charconv chrono climits cmath concepts condition_variable cstddef
cstdint cstdio cstdlib cstring ctime ctype.h deque fstream functional iomanip iostream istream iterator latch limits
list map memory mutex new numeric optional pthread.h queue random ranges sched.h set shared_mutex span sstream
stdexcept stdint.h stdio.h stdlib.h string string.h string_view thread tuple type_traits unistd.h unordered_map
unordered_set utility variant vector stop_token ostream exception future barrier semaphore syncstream
memory_resource csignal""".split()
VARIABLE = "SLUICE_TEST_HEADER"


def prepare(folder, environment):
    """Returns the header that includes them all."""
    header, stamp = folder / "standard.hpp", folder / "prepared"
    resources = Path(shutil.which("sluice", path=environment["PATH"])).parent.parent / "share/sluice"
    inputs = [Path(__file__), *sorted((resources / "include").rglob("*.hpp"))]
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in inputs)).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # To ccache, all that was compiled with the header is new when that is made again.
        if not stamp.exists() or stamp.read_text() != digest:
            header.write_text("".join(f"#include <{name}>\n" for name in NAMES))
            # Only the compilers get the runtime's header with them, since Sluice's own check declares other things.
            wider = folder / "with_runtime.hpp"
            wider.write_text(header.read_text() + "#include <sluice/generated.hpp>\n")
            for compiler, (suffix, flags) in COMPILERS.items():
                subprocess.run([compiler, "-std=c++20", "-O2", "-pthread", *flags, "-isystem", resources / "include",
                                "-c", wider, "-o", f"{header}{suffix}"], env=environment, check=True)
            stamp.write_text(digest)
        # Sluice keeps headers that it meets again, until others push them out.
        (folder / "task.xcpp").write_text("filter void => void task() {}\n")
        for _ in range(2):
            subprocess.run(["sluice", "build", "-c", "task.xcpp", "-include", header], cwd=folder, env=environment,
                           check=True)
    return header


def flags_for(arguments):
    """The flags that force the header on a command's sources, if it has all that they include."""
    words = list(map(str, arguments))
    if VARIABLE not in os.environ or any(re.match("-[ODfms]", word) for word in words):
        return []
    text = "".join(Path(word).read_text() for word in words if word.endswith("pp") and os.path.isfile(word))
    included = set(re.findall(r"#include\s*(\S+)", text))
    known = {f"<{name}>" for name in [*NAMES, "sluice/filters.xhpp"]}
    return ["-include", os.environ[VARIABLE]] if included and included <= known else []


if __name__ == "__main__":
    os.execvp("sluice", ["sluice", sys.argv[1], *flags_for(sys.argv[2:]), *sys.argv[2:]])
