"""Ledgers as plain text and as HTML. Users' text stays text in both."""

import re
from html import escape

from whyrec.reason import Reason

_EIGHTHS = " ▏▎▍▌▋▊▉"
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without the codes that would move a terminal's cursor, change its colours or reorder a line."""
    return _CONTROL_CODES.sub(" ", text)


def bar(value: float, full: float, width: int = 10) -> str:
    """Solid for what counts in favour and shaded for what counts against; `full` fills the width."""
    eighths = round(8 * width * min(abs(value) / full, 1)) if full else 0
    if value < 0:
        return ("░" * max(1, round(eighths / 8))).ljust(width)
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8].strip()).ljust(width)


def widest(reason: Reason) -> float:
    return max((abs(part.value) for part in reason.parts), default=0.0)


def marked(retold: Reason) -> str:
    """A sentence that only says there is nothing to tell needs no mark."""
    if not (retold.parts or retold.facts):
        return retold.text
    return f"{retold.text} ({'approximate' if retold.approximate else 'exact, but not what ranked it'})"


def size_of(part: Reason) -> float:
    """How long a bar a part of a retelling gets."""
    return float(part.facts.get("size", 0))


def retelling_rows(reason: Reason) -> list[tuple[str, str]]:
    """A bar and words for the style's sentence, and for each of its parts."""
    if not (retold := reason if reason.kind == "style" else reason.retelling):
        return []
    full = max((abs(size_of(part)) for part in retold.parts), default=0.0)
    return [(bar(0, 0), marked(retold)), *((bar(size_of(part), full), f"  {part.text}") for part in retold.parts)]


def reason_as_text(reason: Reason) -> str:
    retold = [f"{drawn}  {printable(words)}" for drawn, words in retelling_rows(reason)]
    if reason.kind == "style":  # its values are all 0, and say nothing
        return "\n".join([retold[0].lstrip(), *retold[1:]])
    full = widest(reason)

    def lines(node: Reason, depth: int) -> list[str]:
        drawn = bar(node.value, full) if depth == 1 else " " * 10
        line = f"{drawn} {node.value:+z6.2f}  {'  ' * (depth - 1)}{printable(node.text)}"
        return [line, *(below for part in node.parts for below in lines(part, depth + 1))]

    head = f"{printable(reason.text)}: {reason.value:.2f}"
    return "\n".join([head, *(line for part in reason.lines for line in lines(part, 1)), *retold])


def reason_as_html(reason: Reason) -> str:
    full = widest(reason) or 1.0

    def draw(node: Reason) -> str:
        colour = "#2f7d5b" if node.value >= 0 else "#b4462f"
        line = (
            '<span style="display:inline-block;width:6em"><span style="display:inline-block;height:.7em;'
            f'width:{min(abs(node.value) / full, 1):.0%};background:{colour}"></span></span> '
            f"<code>{node.value:+z.2f}</code> {escape(node.text)}"
        )
        if not node.parts:
            return f'<div style="margin-left:2.2em">{line}</div>'
        parts = "".join(map(draw, node.parts))
        return f'<details style="margin-left:1.1em"><summary>{line}</summary>{parts}</details>'

    retold = "".join(
        f'<div style="margin-left:2.2em"><code style="white-space:pre">{drawn}</code> {escape(words)}</div>'
        for drawn, words in retelling_rows(reason)
    )
    if reason.kind == "style":
        return f"<div>{retold}</div>"
    parts = "".join(map(draw, reason.lines))
    return f"<div><b>{escape(reason.text)}</b> <code>{reason.value:.2f}</code>{parts}{retold}</div>"
