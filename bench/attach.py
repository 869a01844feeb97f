"""Compares the tile size that `sluice attach` finds for examples/matrix_product.c with the best of a sweep."""

import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from studies import ROOT
from verdicts import meets_target, print_row

BAD_TILE = 2
TILES = [*range(1, 33), *range(36, 65, 4), *range(80, 257, 16)]


def milliseconds(program: Path, threads: int, tiles: Iterable[int], rounds: int, repeats: int) -> dict[int, float]:
    """For a product with each tile size. They take turns."""
    times: dict[int, list[float]] = {tile: [] for tile in tiles}
    for tile in [*times] * repeats:
        output = subprocess.check_output([program, str(threads), str(rounds), str(tile)], text=True)
        times[tile].append(float(output.split()[2]))
    return {tile: statistics.median(each) for tile, each in times.items()}


def compare(program: Path, threads: int) -> float:
    run = subprocess.run(["sluice", "attach", "--at", "multiply", "--var", "tile=1:256", "--", program, str(threads),
                          str(500 // threads), str(BAD_TILE)], capture_output=True, text=True, check=True)
    settled = re.search(r"tile=(\d+).* settled in (\d+) passes", run.stderr)
    if settled is None or not run.stdout.startswith(f"tile {settled[1]},"):
        sys.exit(f"the search did not settle: {run.stderr}{run.stdout}")
    found = int(settled[1])
    swept = milliseconds(program, threads, TILES, 4, 2)
    times = milliseconds(program, threads, {BAD_TILE, found, *sorted(swept, key=swept.__getitem__)[:4]}, 10, 7)
    best = min(times, key=times.__getitem__)
    print_row([str(threads), *(f"{tile}: {times[tile]:.1f} ms" for tile in [BAD_TILE, found, best]), settled[2]])
    return 100 * (times[found] / times[best] - 1)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "product")
        subprocess.run(["cc", "-O2", "-g", "-pthread", ROOT / "examples/matrix_product.c", "-o", program], check=True)
        print_row(["threads", "the start", "found", "the best", "passes"])
        worst = max(compare(program, threads) for threads in [1, 2])
    return 0 if meets_target("slower than the best", worst, 10, is_most=True) else 1


if __name__ == "__main__":
    sys.exit(main())
