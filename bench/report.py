# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

"""Rows of a table, and a chart of two drivers' times as SVG."""

from html import escape
from math import ceil, floor, log10

# Ours and then the other driver's, in milliseconds.
Times = dict[str, tuple[float, float]]

TOP, ROW, LABELS, BARS = 46, 32, 190, 460
COLOURS = ("#3b7dd8", "#999999")


def print_row(name: str, *cells: float | str | None) -> None:
    texts = (f"{c:.4g}" if isinstance(c, float) else c or "-" for c in cells)
    print(f"{name:34}" + "".join(f"{text:>9}" for text in texts), flush=True)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length:.1f}" height="12" fill="{colour}"/>'


def bar_chart(names: tuple[str, str], times: Times) -> str:
    every = [time for pair in times.values() for time in pair]
    low, high = floor(log10(min(every))), ceil(log10(max(every)) + 1e-9)
    width, height = LABELS + BARS + 110, TOP + ROW * len(times)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 16, "Milliseconds a frame, on a log scale", 'font-weight="bold"'),
    ]

    for i, name in enumerate(names):
        x = LABELS + i * BARS / 2
        parts += [bar(x, 24, 12, COLOURS[i]), text(x + 16, 34, name)]

    for row, (case, pair) in enumerate(times.items()):
        y = TOP + ROW * row
        ratio = f"{pair[1] / pair[0]:.3g}×"
        parts.append(text(LABELS - 8, y + 17, case, 'text-anchor="end"'))
        parts.append(text(width - 8, y + 17, ratio, 'text-anchor="end"'))

        for i, time in enumerate(pair):
            length = BARS * (log10(time) - low) / (high - low)
            parts.append(bar(LABELS, y + 13 * i, length, COLOURS[i]))
            parts.append(text(LABELS + length + 4, y + 13 * i + 10, f"{time:.3g}"))

    return "\n".join([*parts, "</svg>\n"])
