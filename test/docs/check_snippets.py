"""Builds every ```cpp block of some Markdown pages, and checks what the pages say it prints.

usage: check_snippets.py PAGE...

A cpp block is a whole translation unit, built with -Wall -Wextra -Werror. None can be skipped.

- A block with `main` is linked and run with empty input, and must exit with 0. If a ```text block follows with
  only blank lines between, that is its standard output. A block without `main` is built with -c.
- A first line such as `// stages.xhpp` names the file; the default is example.xcpp. Named blocks without `main`
  belong to the page's next block with `main`, which can include them and is linked with them.
- If the text block holds a `file:line:column: error:` line, the build must fail with exactly that text.
- If it holds a `warning:` line instead, `sluice check` must print exactly that text.
- A ```console block after the line `<!-- tested -->` is a transcript. Its `$ ` commands must succeed and print
  the other lines. A page's transcripts run in order, in one folder that holds the page's named blocks.
"""

import concurrent.futures
import dataclasses
import difflib
import functools
import hashlib
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap

FLAGS = ["-Wall", "-Wextra", "-Werror"]
TIMEOUT_SECONDS = 240
FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([^\s`]*)[^`]*")
FILE_NAME = re.compile(r"// ([\w-]+\.x?[ch]pp)\n")
MAIN = re.compile(r"^(int|auto) main\(", re.MULTILINE)
ERROR = re.compile(r"^\S+:\d+:\d+: error: ", re.MULTILINE)
WARNING = re.compile(r"^\S+:\d+:\d+: warning: ", re.MULTILINE)


class Failure(Exception):
    pass


@dataclasses.dataclass
class Block:
    place: str
    language: str
    text: str
    lead: str  # the prose since the previous block

    @property
    def is_source(self):
        return self.language.lower() in ("cpp", "c++", "xcpp", "sluice")

    @property
    def given_name(self):
        match = FILE_NAME.match(self.text)
        return match[1] if match else None

    @property
    def name(self):
        return self.given_name or "example.xcpp"

    @property
    def is_header(self):
        return self.name.endswith("hpp")

    @property
    def has_main(self):
        return MAIN.search(self.text) is not None


def read_blocks(page):
    blocks, lead = [], ""
    lines = enumerate(pathlib.Path(page).read_text(encoding="utf-8").splitlines(), start=1)
    for number, line in lines:
        fence = FENCE.fullmatch(line)
        if not fence:
            lead += line + "\n"
            continue
        text = ""
        for _, inner in lines:
            if inner.strip() == fence[1]:
                break
            text += inner + "\n"
        else:
            sys.exit(f"{page}:{number}: the block is never closed")
        blocks.append(Block(f"{page}:{number}", fence[2], textwrap.dedent(text), lead.strip()))
        lead = ""
    return blocks


def run(command, folder, status=0, stderr=subprocess.PIPE):
    try:
        result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr,
                                encoding="utf-8", errors="replace", timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"{shlex.join(command)} did not end") from None
    if result.returncode != status:
        raise Failure(f"{shlex.join(command)} exited with {result.returncode}, not {status}\n"
                      f"{result.stdout}{result.stderr or ''}")
    return result


def compare(shown, actual):
    if shown != actual:
        difference = difflib.unified_diff(shown.splitlines(True), actual.splitlines(True), "shown", "actual")
        raise Failure("the output differs\n" + "".join(difference))


def write_files(blocks, folder):
    for block in blocks:
        (folder / block.name).write_text(block.text, encoding="utf-8")


def check_source(block, companions, shown, folder):
    write_files(companions + [block], folder)
    if block.has_main:
        sources = [each.name for each in companions + [block] if not each.is_header]
        build = ["sluice", "build", *FLAGS, *sources, "-o", "example"]
    elif block.is_header:
        (folder / "includer.xcpp").write_text(f'#include "{block.name}"\n')
        build = ["sluice", "build", *FLAGS, "-c", "includer.xcpp"]
    else:
        build = ["sluice", "build", *FLAGS, "-c", block.name, *(["-fopenmp"] if "#pragma omp" in block.text else [])]

    if shown is not None and WARNING.search(shown):
        compare(shown, run(["sluice", "check", block.name], folder).stderr)
        return
    if is_error(shown):
        compare(shown, run(build, folder, status=1).stderr)
        return
    run(build, folder)
    if block.has_main:
        output = run(["./example"], folder).stdout
        if shown is not None:
            compare(shown, output)
    elif shown is not None:
        raise Failure("output is shown for a block without main")


def check_transcripts(transcripts, files, folder):
    write_files(files, folder)
    for block in transcripts:
        lines = block.text.splitlines(True)
        script = "".join(line[2:] for line in lines if line.startswith("$ "))
        shown = "".join(line for line in lines if not line.startswith("$ "))
        try:
            compare(shown, run(["bash", "-e", "-c", script], folder, stderr=subprocess.STDOUT).stdout)
        except Failure as failure:
            raise Failure(f"in the transcript at {block.place}: {failure}") from None


def is_error(shown):
    return shown is not None and ERROR.search(shown) is not None


def source_checks(blocks):
    """Yields a place and a function that takes an empty folder, for each cpp block."""
    companions = []
    for block, after in zip(blocks, blocks[1:] + [None]):
        if not block.is_source:
            continue
        shown = after.text if after and after.language == "text" and not after.lead else None
        yield block.place, functools.partial(check_source, block, companions, shown)
        if block.has_main:
            companions = []
        elif block.given_name and not is_error(shown):
            companions = companions + [block]


def transcript_checks(blocks):
    transcripts = [block for block in blocks if block.language == "console" and block.lead.endswith("<!-- tested -->")]
    if transcripts:
        files = [block for block in blocks if block.is_source and block.given_name]
        yield transcripts[0].place, functools.partial(check_transcripts, transcripts, files)


def passes(place, check):
    # The folder is the same in each run, so that ccache knows the snippet again.
    digest = hashlib.sha256(f"{os.getcwd()} {place} {check.func.__name__}".encode()).hexdigest()
    folder = pathlib.Path(tempfile.gettempdir(), f"snippet-{digest[:12]}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        check(folder)
    except Failure as failure:
        print(f"{place}: {failure}", flush=True)
        return False
    finally:
        shutil.rmtree(folder)
    return True


def main(paths):
    pages = [read_blocks(path) for path in paths]
    sources = [check for blocks in pages for check in source_checks(blocks)]
    if not sources:
        sys.exit("found no cpp block")
    # Transcripts take longest, so they start first.
    checks = [check for blocks in pages for check in transcript_checks(blocks)] + sources
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda check: passes(*check), checks))
    print(f"{results.count(True)} of {len(results)} checks passed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
