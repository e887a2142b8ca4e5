"""Lists and ledgers for the terminal."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import TYPE_CHECKING

from rich.table import Table

from whyrec.cli.terminal import console, say, text
from whyrec.corpus.attributes import spoken
from whyrec.drawing import bar
from whyrec.ranking.chance_wording import HEADINGS
from whyrec.reason import Reason, retelling_rows

if TYPE_CHECKING:
    from whyrec.result import Explained, Result

SHORT_LINES = 3
_FIGURES = {"match": "match", "win_chance": "chance to win"}
Row = tuple[float | None, bool, str, str]  # value, whether it gets a bar, text, style


def print_result(result: "Result", level: str) -> None:
    full = fullest(result, level)
    for pick in result:
        print_ledger(f"{pick.rank:2}.", pick.item, pick.why, level, full)


def fullest(picks: Sequence["Explained"], level: str) -> float:
    """The value that fills a bar."""
    return max((abs(row[0] or 0) for pick in picks for row in ledger_rows(pick.why, level)), default=0.0)


def print_ledger(place: str, item: str, why: Reason, level: str, full: float) -> None:
    figures = "".join(f"  {why.facts[key]:.0%} {label}" for key, label in _FIGURES.items() if key in why.facts)
    if "chance" in why.facts:
        chance = float(why.facts["chance"])
        figures += f"  {chance:.{0 if 0.1 <= chance < 0.99 else 1 if chance >= 0.001 else 2}%}"
        figures += f" in {why.facts['chance_days']:,} day{'s' * (why.facts['chance_days'] != 1)}"
    if "expected_value" in why.facts:
        figures += f", expected value {why.facts['expected_value']:,.2f}"
    name = f" ({item})" * (item != why.text)
    console().print(
        text(f"{place} {why.text}", "bold") + text(name, "dim") + text(f"  {why.value:.2f}{figures}", "cyan")
    )
    if level != "score":
        print_rows(ledger_rows(why, level), full)
    for at, (drawn, words) in enumerate(retelling_rows(why)):
        console().print(text(f"    {drawn}", "blue") + text(f" {words}", "dim" if at else "italic"))
    if level != "score" or why.retelling:
        say()


def print_rows(rows: Sequence[Row], full: float) -> None:
    grid = Table.grid(padding=(0, 1))
    for width in (3, 10, 6):
        grid.add_column(min_width=width, no_wrap=True, justify="right" if width == 6 else "left")
    grid.add_column(overflow="fold")
    for value, drawn, words, style in rows:
        colour = "green" if (value or 0) >= 0 else "red"
        figure = "" if value is None else f"{value:+z.2f}"
        grid.add_row("", text(bar(value or 0, full) * drawn, colour), text(figure, style), text(words, style))
    out = console()
    with out.capture() as drawing:
        out.print(grid)
    for line in drawing.get().splitlines():
        print(line.rstrip())


def ledger_rows(why: Reason, level: str) -> list[Row]:
    return list(_short(why) if level == "short" else _detailed(why.lines, 0))


def _short(why: Reason) -> Iterator[Row]:
    """The largest lines, each with its leading term."""
    by_size = sorted(why.lines, key=lambda line: (line.kind == "rule" and line.ref in HEADINGS, -abs(line.value)))
    # A line with figures of its own is worth reading even when it adds little.
    shown = [line for at, line in enumerate(by_size) if at < SHORT_LINES or line.facts or line.kind == "rule"]
    if len(shown) == len(by_size) - 1:
        shown = by_size
    quoted = set()
    for line in sorted(shown, key=lambda line: -line.value):
        yield line.value, True, line.text, ""
        for term in () if line.facts else line.parts:
            if term.kind != "remainder" and term.value * line.value > 0 and term.text not in quoted:
                quoted.add(term.text)
                yield None, False, f"  {term.text}", "dim"
                break
    if rest := [line for line in by_size if line not in shown]:
        yield (
            fsum(line.value for line in rest),
            True,
            f"Other evidence: {', '.join(spoken(line.ref or '') for line in rest)}",
            "",
        )


def _detailed(parts: Sequence[Reason], depth: int) -> Iterator[Row]:
    for part in parts:
        yield part.value, depth == 0, "  " * depth + part.text, "dim" * bool(depth)
        yield from _detailed(part.parts, depth + 1)
