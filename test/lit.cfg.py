"""Configures lit. `--param sluice=PATH` tests another build of the driver."""
# flake8: noqa: F821 (lit provides `config` and `lit_config`)

import contextlib
import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

config.name = "sluice"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".xcpp", ".test"]
config.excludes = ["Inputs", "corpus", "fuzz", "matrix", "mutation", "simulation", "support", "unit"]
config.test_source_root = os.path.join(config.project_root, "test")
config.test_exec_root = os.path.join(config.build_root, "test")
lit_config.maxIndividualTestTime = lit_config.maxIndividualTestTime or 600

sluice = lit_config.params.get("sluice", os.path.join(config.build_root, "bin", "sluice"))
config.environment["PATH"] = os.pathsep.join([os.path.dirname(sluice), *config.llvm_tools, os.environ["PATH"]])
config.available_features.add(f"llvm-{config.llvm_version}")
if config.is_on_debian:
    config.available_features.add("debian")
config.environment["SLUICE_CACHE"] = os.path.join(config.build_root, "test", "cache")

# All C++ goes through ccache, which knows a lowered file again only if the temporary folder stays the same.
launchers = Path(config.test_exec_root, "launchers")
launchers.mkdir(exist_ok=True)
for name in ("c++", "g++", "clang++"):
    with contextlib.suppress(FileExistsError):
        (launchers / name).symlink_to(shutil.which("ccache"))
config.environment["PATH"] = os.pathsep.join([str(launchers), config.environment["PATH"]])

# The suites that test programs, and not how they are built, put this first on the path: GNU ld is several times slower.
config.quick_linker = Path(config.test_exec_root, "linker")
config.quick_linker.mkdir(exist_ok=True)
with contextlib.suppress(FileExistsError):
    (config.quick_linker / "ld").symlink_to(shutil.which("ld.lld", path=config.environment["PATH"]))

os.environ["LIT_PRESERVES_TMP"] = "1"
config.environment["CCACHE_DEPEND"] = "1"
config.environment["CCACHE_SLOPPINESS"] = "pch_defines,time_macros,include_file_mtime,include_file_ctime"
config.environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
config.environment["CMAKE_PREFIX_PATH"] = config.prefix_path.replace(";", os.pathsep)
config.environment["HOME"] = os.environ.get("HOME", "")
config.environment.update({name: value for name, value in os.environ.items() if name.startswith("CCACHE_")})

sys.path.append(os.path.join(config.test_source_root, "support"))
import standard_headers  # noqa: E402

header = standard_headers.prepare(Path(config.test_exec_root, "standard"), config.environment)
config.environment[standard_headers.VARIABLE] = str(header)

python = shlex.quote(sys.executable)
support = shlex.quote(os.path.join(config.test_source_root, "support"))
config.substitutions += [
    ("%python", python),
    ("%root", shlex.quote(config.project_root)),
    ("%support", support),
    ("%build", shlex.quote(config.build_root)),
    # `sluice`, with the standard headers precompiled if they are all that the sources include.
    ("%sluice", f"{python} -S {support}/standard_headers.py"),
    ("%check_program", f"{python} {support}/check_program.py"),
    # Compares the warnings with the labels at the ends of the lines.
    ("%check_labels", f"{python} {support}/check_labels.py"),
    # ThreadSanitizer cannot map its shadow memory under some kernels' address randomisation.
    ("%fixed_addresses", "setarch -R"),
    # Runs a command, and fails unless it ends with the given status.
    ("%status", f"{python} {support}/expect_status.py"),
]
