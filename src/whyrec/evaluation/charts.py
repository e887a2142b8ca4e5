"""Charts as inline SVG. They take plain numbers and labels, and need no script or style sheet.

A chart is laid out at a phone's width. Places across are shares of that, so it stretches and its text does not.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markupsafe import Markup

ACCENT, MUTED, GOOD, BAD, WARM = "#3b5bdb", "#9aa5b8", "#2b9a66", "#d6453d", "#e08a1e"
SERIES_COLOURS = (ACCENT, WARM, GOOD, BAD, MUTED, "#9c4dcc")
WIDTH, ROW_HEIGHT, MARK_ROOM = 300, 34, 20
_ACROSS = frozenset(("x", "x1", "x2", "cx", "width"))
Point = tuple[float, float]


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    low: float
    high: float
    colour: str = MUTED


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start: float  # in pixels
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def bars(title: str, rows: Sequence[Bar], digits: int = 3) -> Markup:
    """Bars from 0, each with its interval, under its label."""
    bottom = ROW_HEIGHT * len(rows) + 4
    x = _Axis(_ticks([0, *(end for row in rows for end in (row.low, row.value, row.high))]), 1, WIDTH - 1)
    parts = _labels(x, x.ticks, bottom + 14)
    for place, row in enumerate(rows):
        y = ROW_HEIGHT * place + 25
        start, end = sorted((x(0), x(row.value)))
        parts += [_line(x(tick), y - 8, x(tick), y + 8, 0.45 if tick == 0 else 0.15) for tick in x.ticks]
        parts += [
            _text(0, y - 11, row.label, "start"),
            _tag("rect", x=start, y=y - 6, width=end - start, height=12, rx=2, fill=row.colour),
            _line(x(row.low), y, x(row.high), y, 0.85),
            *(_line(x(edge), y - 4, x(edge), y + 4, 0.85) for edge in (row.low, row.high)),
            _text(WIDTH, y - 11, f"{row.value:z,.{digits}f}", "end"),
        ]
    return _svg(title, bottom + 20, parts)


def lines(
    title: str,
    series: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    diagonal: bool = False,
    marks: Mapping[str, Sequence[str]] | None = None,
) -> Markup:
    """With `diagonal`, both axes share a scale from 0, and a dashed line marks where they agree.

    `marks` label the points of some series, where there is room.
    """
    xs, ys = ([point[side] for points in series.values() for point in points] for side in (0, 1))
    if diagonal:
        xs = ys = [0, *xs, *ys]
    x, y = _Axis(_ticks(xs), 38, WIDTH - 12), _Axis(_ticks(ys), 300, 30)
    parts = [_line(x(tick), y.start, x(tick), y.end, 0.1) for tick in x.ticks]
    parts += [_line(x.start, y(tick), x.end, y(tick), 0.1) for tick in y.ticks]
    parts += _labels(x, x.ticks, y.start + 18)
    parts += [_text(x.start - 4, y(tick) + 4, f"{tick:g}", "end", opacity=0.7) for tick in y.ticks]
    parts += [
        _text((x.start + x.end) / 2, y.start + 40, x_label, "middle"),
        _text(0, 12, y_label, "start"),
    ]
    if diagonal:
        parts.append(_line(x.start, y.start, x.end, y.end, 0.5, stroke_dasharray="4 4"))
    for place, (name, points) in enumerate(series.items()):
        colour = SERIES_COLOURS[place % len(SERIES_COLOURS)]
        parts += _path([(x(across), y(up)) for across, up in points], colour)
        last = (0.0, 0.0)
        for (across, up), mark in zip(points, (marks or {}).get(name, ()), strict=False):
            if math.dist(last, (x(across), y(up))) > MARK_ROOM:
                last = x(across), y(up)
                parts.append(_text(last[0], last[1] - 8, mark, "middle", font_size=11))
        key = y.start + 62 + 18 * place
        parts += [_tag("circle", cx=x.start, cy=key - 4, r=4, fill=colour), _text(x.start + 8, key, name, "start")]
    return _svg(title, 354 + 18 * len(series), parts)


def band(title: str, points: Sequence[tuple[float, float, float, float]], x_label: str, colour: str = ACCENT) -> Markup:
    """A line from the origin, in the band of its interval. Each point is (x, value, low, high)."""
    points = [(0, 0, 0, 0), *points]
    y = _Axis(_ticks([end for point in points for end in point[1:]]), 230, 14)
    left = 6 + 7 * max(len(_number(tick)) for tick in y.ticks)
    x = _Axis([0, points[-1][0]], left, WIDTH - 12)
    parts = [_line(x.start, y(tick), x.end, y(tick), 0.6 if tick == 0 else 0.1) for tick in y.ticks]
    parts += [_text(x.start - 4, y(tick) + 4, _number(tick), "end", opacity=0.7) for tick in y.ticks]
    across = [tick for tick in _ticks(x.ticks) if tick <= x.ticks[-1] and tick == int(tick)]
    parts += _labels(x, across, y.start + 18)
    low, high = ([f"{x(point[0])},{y(point[side])}" for point in points] for side in (2, 3))
    area = _tag("polygon", points=" ".join(low + high[::-1]), fill=colour, opacity=0.18)
    parts += [
        _text((x.start + x.end) / 2, y.start + 38, x_label, "middle"),
        _tag("svg", area, viewBox=f"0 0 {WIDTH} 276", preserveAspectRatio="none"),  # a polygon takes no shares
        *_path([(x(point[0]), y(point[1])) for point in points], colour),
    ]
    return _svg(title, 276, parts)


def calibration(title: str, series: Mapping[str, Sequence[Point]]) -> Markup:
    """Points are (the chance stated, the share that came true)."""
    return lines(title, series, "chance stated", "share that came true", diagonal=True)


def _path(points: Sequence[Point], colour: str) -> list[Markup]:
    steps = [_tag("line", x1=a, y1=b, x2=c, y2=d, stroke=colour, stroke_width=2) for (a, b), (c, d) in pairwise(points)]
    return steps + [_tag("circle", cx=across, cy=up, r=3.5, fill=colour) for across, up in points]


def _labels(x: _Axis, ticks: Sequence[float], y: float) -> list[Markup]:
    """Of the ticks across, as many as there is room for. One at an edge keeps within it."""
    room = sum(7 * len(_number(tick)) + 12 for tick in ticks)
    labels = []
    for tick in ticks[:: math.ceil(room / (x.end - x.start)) or 1]:
        half = 3.5 * len(text := _number(tick))
        anchor = "start" if x(tick) < half else "end" if x(tick) > WIDTH - half else "middle"
        labels.append(_text(x(tick), y, text, anchor, opacity=0.7))
    return labels


def _number(tick: float) -> str:
    return f"{tick:,.12g}"


def _ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers that enclose the values."""
    low, high = min(values, default=0), max(values, default=0)
    high = high if high - low > 1e-9 else low + 1
    rough = (high - low) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    return [round(at * step, 12) for at in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _tag(name: str, content: str = "", **attributes: Any) -> Markup:
    """Escapes the content, unless it is already markup, and every value."""
    attributes |= {key: f"{attributes[key] / WIDTH:.2%}" for key in _ACROSS & attributes.keys()}
    pairs = (Markup(' {}="{}"').format(key.replace("_", "-"), value) for key, value in attributes.items())
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(pairs), content)


def _line(x1: float, y1: float, x2: float, y2: float, opacity: float, **more: object) -> Markup:
    return _tag("line", "", x1=x1, y1=y1, x2=x2, y2=y2, stroke="currentColor", opacity=opacity, **more)


def _text(x: float, y: float, words: str, anchor: str, **more: object) -> Markup:
    return _tag("text", words, x=x, y=y, text_anchor=anchor, **more)


def _svg(title: str, height: int, parts: Iterable[Markup]) -> Markup:
    content = _tag("title", title) + Markup().join(parts)
    return _tag("svg", content, width=WIDTH, height=height, role="img", font_size=12, fill="currentColor")
