"""Builds Sluice and its programs with each toolchain that docs/cmake.md lists: run.py BUILD_FOLDER MANAGER [PARTS].

The parts are `llvm`, `fmt` and `programs`. All but Debian's own tools come from conda-forge, into BUILD_FOLDER/matrix.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD, MANAGER = Path(sys.argv[1]), sys.argv[2]
FOLDER = BUILD / "matrix"
LLVM_22 = FOLDER / "llvm-22"
# Between them they use every construct of the language, and the whole library.
PROGRAMS = sorted(each.with_suffix(".xcpp") for folder in ("cpp", "everyday")
                  for each in (ROOT / "test/runtime" / folder).glob("*.out"))


def environment(*packages):
    prefix = FOLDER / packages[0].replace("=", "-")
    if not (prefix / "conda-meta").exists():
        subprocess.run([MANAGER, "create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge", "--prefix",
                        prefix, *packages], check=True)
    return prefix


def report(name, faults):
    print(f"{name}: {'FAILED' if faults else 'passed'}", *faults, sep="\n", flush=True)
    return not faults


def on_conda(*words):
    variables = {**os.environ, "SLUICE_TOOLCHAIN": "conda", "SLUICE_BUILD": str(LLVM_22)}
    return subprocess.run([ROOT / "tools/dev", *words], env=variables, check=False).returncode == 0


def check_llvm():
    return [report("Sluice on LLVM 22 and fmt 12, with its tests", [] if on_conda("test") else ["see above"])]


def check_fmt():
    """Debian has fmt 9, and environment.yml has 12. The others are built quickly: unoptimised, a unit a layer."""
    for version in ("10", "11"):
        prefix, folder = environment(f"fmt={version}"), FOLDER / f"with-fmt-{version}"
        steps = [["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DSLUICE_BUILD_TESTS=OFF",
                  "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
                  "-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_CXX_COMPILER=clang++-19",
                  "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19", f"-Dfmt_DIR={prefix}/lib/cmake/fmt"],
                 ["ninja", "-C", folder, "sluice"],
                 ["env", "-C", folder, f"PATH={folder}/bin:{os.environ['PATH']}", "bash",
                  ROOT / "packaging/conda/try.sh", ROOT / "README.md"]]
        results = (subprocess.run(each, capture_output=True, text=True, check=False) for each in steps)
        failed = next((each for each in results if each.returncode != 0), None)
        yield report(f"Sluice on LLVM 19 and fmt {version}", [failed.stdout + failed.stderr] if failed else [])


def fault_of(sluice, flags, source):
    own = re.findall(r" (-[WO]\S+)", re.search("RUN: %check_program.*", source.read_text())[0])
    with tempfile.TemporaryDirectory() as folder:
        built = subprocess.run([sluice, "build", "-Wall", "-Wextra", "-Werror", *own, *flags, source, "-o",
                                f"{folder}/program"], capture_output=True, text=True, check=False)
        if built.returncode != 0:
            return f"{source}: {built.stderr[:2000]}"
        for tuning in ("auto", "chaos:1"):
            ran = subprocess.run([f"{folder}/program"], env={**os.environ, "SLUICE_TUNE": tuning}, timeout=300,
                                 stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
            if ran.returncode != 0 or ran.stdout != source.with_suffix(".out").read_bytes():
                return f"{source}: wrong output, or status {ran.returncode}, with SLUICE_TUNE={tuning}"
    return None


def check_programs():
    if not on_conda("test", "--quick", "-R", "unit"):  # which also installs libc++
        yield report("Sluice on LLVM 22", ["see above"])
        return
    old, new, conda = BUILD / "bin/sluice", LLVM_22 / "bin/sluice", LLVM_22 / "conda"
    libcxx = ["-stdlib=libc++", "-fexperimental-library"]
    rows = [("GCC 12", old, ["--cxx=g++-12"]),
            *((f"GCC {n}", old, [f"--cxx={environment(f'gxx={n}')}/bin/g++"]) for n in (13, 14)),
            ("GCC 15", new, [f"--cxx={conda}/bin/g++"]),
            ("Clang 19, libstdc++ 12", old, ["--cxx=clang++-19"]),
            ("Clang 19, libc++", old, ["--cxx=clang++-19", *libcxx]),
            ("Clang 22, libstdc++ 15", new, [f"--cxx={conda}/bin/clang++"]),
            ("Clang 22, libc++", new, [f"--cxx={conda}/bin/clang++", *libcxx])]
    for name, sluice, flags in rows:
        for standard in ("c++20", "c++23"):
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                faults = [pool.submit(fault_of, sluice, [*flags, f"-std={standard}"], each) for each in PROGRAMS]
            llvm = 22 if sluice == new else 19
            yield report(f"{len(PROGRAMS)} programs with {name}, {standard}, Sluice on LLVM {llvm}",
                         [each.result() for each in faults if each.result()])


def main():
    parts = {"llvm": check_llvm, "fmt": check_fmt, "programs": check_programs}
    chosen = sys.argv[3:] or list(parts)
    if unknown := set(chosen) - set(parts):
        sys.exit(f"unknown part {unknown.pop()}; expected {', '.join(parts)}")
    passed = [result for name in chosen for result in parts[name]()]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
