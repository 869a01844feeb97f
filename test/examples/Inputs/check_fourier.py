"""check_fourier.py COUNT: compares so many terms on standard input with a finer integration by another rule."""

import math
import sys

STEPS = 10_000


def integral(wave, order):
    values = [(x + 1) ** x * wave(math.pi * order * x) for x in (2 * step / STEPS for step in range(STEPS + 1))]
    return (values[0] + 4 * sum(values[1::2]) + 2 * sum(values[2:-1:2]) + values[-1]) * 2 / STEPS / 3


lines = sys.stdin.readlines()
assert len(lines) == int(sys.argv[1])
for order, line in enumerate(lines):
    expected = order, integral(math.cos, order) / (2 if order == 0 else 1), integral(math.sin, order)
    assert math.dist(expected, map(float, line.split())) < 2e-4, (line, expected)
