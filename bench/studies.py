"""The case studies: their sources, their inputs, and what is swept in their oneTBB twins."""

import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = Path("/usr/include")
TOKENS = [2, 4, 8, 32, 128]


@dataclass
class Job:
    arguments: list[str] = field(default_factory=list)
    stdin: Path = Path("/dev/null")


@dataclass
class Study:
    name: str
    prepare: Callable[[Path], Job]  # writes the input into a folder
    sweep: dict[str, list[int]]
    libraries: list[str] = field(default_factory=list)

    def source(self, version: str) -> Path:
        twin = f"bench/twins/{self.name}_{version}.cpp"
        return ROOT / (f"examples/{self.name}.xcpp" if version == "sluice" else twin)

    def code(self, version: str) -> list[str]:
        """The lines that differ from version to version: without the kernels, the knobs, comments and blank lines."""
        source = self.source(version)
        text = source.read_text()
        for name in re.findall(r'#include "(video\w*\.x?hpp)"', text):
            text += (source.parent / name).read_text()
        return [line for line in map(str.strip, text.splitlines())
                if line and not line.startswith(("//", '#include "knobs'))]


def ffmpeg(source: str, frames: int, *output: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i", source, "-frames:v", str(frames), *output],
                   check=True, stdin=subprocess.DEVNULL)


def queries(folder: Path) -> Job:
    words = sorted(set(re.findall(r"[a-z]{4,}", (HEADERS / "pthread.h").read_text())))
    dice = random.Random(1)
    (folder / "queries").write_text("".join(" ".join(dice.sample(words, 2)) + "\n" for _ in range(2000)))
    return Job([str(HEADERS)], folder / "queries")


def netlist(folder: Path) -> Job:
    side = 45
    nets = [f"c{x}_{y} c{x + 1}_{y} c{x}_{y + 1}\n" for x in range(side) for y in range(side)]
    random.Random(1).shuffle(nets)
    (folder / "netlist").write_text("".join(nets))
    return Job(["120"], folder / "netlist")


def photos(folder: Path) -> Job:
    ffmpeg("testsrc2=size=1920x1080,noise=alls=20:allf=t", 24, "-q:v", "2", folder / "photo%d.jpg")
    return Job(["250", "out", *map(str, sorted(folder.glob("photo*.jpg")))])


def numbers(folder: Path) -> Job:
    (folder / "numbers").write_bytes(random.Random(1).randbytes(4 << 25))
    return Job([], folder / "numbers")


def video(folder: Path) -> Path:
    ffmpeg("testsrc2=size=1280x720,noise=alls=10:allf=t", 100, "-pix_fmt", "yuv420p", folder / "video.y4m")
    return folder / "video.y4m"


def archive(folder: Path) -> Job:
    subprocess.run(["tar", "-cf", folder / "headers.tar", "-C", HEADERS, "."], check=True)
    return Job([], folder / "headers.tar")


STUDIES = [
    Study("search", queries, {"TOKENS": TOKENS}),
    Study("placement", netlist, {"GRAIN": [1, 8, 64, 256]}),
    Study("fourier", lambda _: Job(["30000"]), {"TOKENS": [2, 8, 32], "GRAIN": [1, 8, 64]}),
    Study("requantise", photos, {"GRAIN": [16, 256, 4096, 65536]}, ["-ljpeg"]),
    Study("mergesort", numbers, {"GRAIN": [256, 2048, 65536]}),
    Study("video_scale", lambda folder: Job(["640", "360"], video(folder)), {"TOKENS": TOKENS}),
    Study("video_zoom", lambda folder: Job(["200"], video(folder)), {"TOKENS": TOKENS}),
]
COMPRESS = Study("compress", archive, {}, ["-lz"])
