"""Draws the benchmarks' charts, as SVG."""

import math
from dataclasses import dataclass
from xml.sax.saxutils import escape

WIDTH, HEIGHT = 720, 320
LEFT, RIGHT, TOP, BOTTOM = 56, 700, 48, 280
COLOURS = ["#607080", "#d84f00", "#1565c0"]


@dataclass
class Curve:
    name: str
    points: list[list[float]]  # seconds, and elements for each second


@dataclass
class Group:
    name: str
    values: list[float]


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#303840") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def document(title: str, parts: list[str]) -> str:
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
                      'font-family="Helvetica, Arial, sans-serif" font-size="13">',
                      f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>', text(8, 20, title, "start"),
                      *parts, "</svg>", ""])


def grid_line(y: float, label: float) -> list[str]:
    return [f'<path d="M{LEFT} {y:.0f}H{RIGHT}" stroke="#dde3e8"/>', text(LEFT - 8, y + 4, f"{label:g}", "end")]


def bar_chart(title: str, series: list[str], groups: list[Group]) -> str:
    halves = math.ceil(2 * max(max(group.values) for group in groups))
    slot = (RIGHT - LEFT) / len(groups)
    width = 0.8 * slot / len(series)

    def y_of(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * 2 * value / halves

    parts = [part for half in range(halves + 1) for part in grid_line(y_of(half / 2), half / 2)]
    parts += [text(LEFT + slot * (place + 0.5), BOTTOM + 18, group.name) for place, group in enumerate(groups)]
    for index, (name, colour) in enumerate(zip(series, COLOURS[::2])):
        parts.append(text(RIGHT - 90 * (len(series) - index - 0.5), 20, name, colour=colour))
        for place, group in enumerate(groups):
            x, y = LEFT + slot * (place + 0.1) + width * index, y_of(group.values[index])
            parts += [f'<rect x="{x:.1f}" y="{y:.1f}" width="{width - 1:.1f}" height="{BOTTOM - y:.1f}" '
                      f'fill="{colour}"/>',
                      text(x + width / 2, y + 16, f"{group.values[index]:.2f}", colour="white")]
    return document(title, parts)


def pulse_plot(curves: list[Curve], seconds: float) -> str:
    highest = max(pulse for curve in curves for _, pulse in curve.points)
    step = 10 ** math.floor(math.log10(highest / 1.5))
    ticks = math.ceil(highest / step)

    def x_of(time: float) -> float:
        return LEFT + (RIGHT - LEFT) * min(time / seconds, 1)

    def y_of(pulse: float) -> float:
        return float(BOTTOM - (BOTTOM - TOP) * pulse / (ticks * step))

    parts = [text((LEFT + RIGHT) / 2, HEIGHT - 6, "seconds")]
    parts += [part for tick in range(ticks + 1) for part in grid_line(y_of(tick * step), tick * step / 1000)]
    parts += [text(x_of(seconds * sixth / 6), BOTTOM + 18, f"{seconds * sixth / 6:g}") for sixth in range(7)]
    parts += [f'<path d="M{x_of(seconds / 2):.0f} {TOP - 6}V{BOTTOM}" stroke="#303840" stroke-dasharray="3 4"/>',
              text(x_of(seconds / 2), TOP - 10, "the load changes")]
    for place, (curve, colour) in enumerate(zip(curves, COLOURS)):
        points = " ".join(f"{x_of(time):.1f},{y_of(pulse):.1f}" for time, pulse in curve.points)
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.6"/>',
                  text(RIGHT - 90 * (len(curves) - place - 0.5), 20, curve.name, colour=colour)]
    return document("thousand elements a second", parts)
