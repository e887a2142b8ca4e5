"""Lists and ledgers for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.table import Table

from whyrec.cli.terminal import console, say, text
from whyrec.drawing import bar
from whyrec.reason import Ledger, Reason, retelling_rows
from whyrec.result import WORTH_A_LOOK, Result, has_bar, reasons_of

if TYPE_CHECKING:
    from whyrec.explain.support import Support

_FIGURES = {"match": "match", "win_chance": "chance to win"}
Row = tuple[float | None, bool, str, str]  # value, whether it gets a bar, text, style


def print_result(result: Result, level: str) -> None:
    full = fullest([pick.why for pick in (*result, *result.newcomers)], level)
    for pick in result:
        print_ledger(f"{pick.rank:2}.", pick.item, pick.why, level, full)
    if result.newcomers:
        say(f"{WORTH_A_LOOK}:", "bold")
    for pick in result.newcomers:
        print_ledger(f"{pick.rank:2}.", pick.item, pick.why, level, full)


def fullest(ledgers: Sequence[Reason], level: str) -> float:
    """The value that fills a bar."""
    return max((abs(row[0] or 0) for why in ledgers for row in ledger_rows(why, level) if row[1]), default=0.0)


def print_ledger(
    place: str, item: str, why: Reason, level: str, full: float, evidence: Sequence["Support"] = ()
) -> None:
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
        print_rows(ledger_rows(why, level, evidence), full)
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


def ledger_rows(why: Reason, level: str, evidence: Sequence["Support"] = ()) -> list[Row]:
    """The reasons and, in detail, the audit by source. A ledger that has no reasons of its own is only that."""
    if level == "detailed" and not isinstance(why, Ledger):
        return list(tree_rows(why.lines))
    rows: list[Row] = []
    for entry, support in zip_longest(reasons_of(why), evidence):
        rows.append((entry.value, has_bar(entry, why), entry.text, "dim" * (entry.kind == "remainder")))
        rows += [(None, False, f"  {line}", "dim") for line in (support.lines() if support else ())]
    if level == "detailed" and why.lines:
        rows.append((None, False, "By source:", "bold"))
        rows += [(value, False, words, style) for value, _, words, style in tree_rows(why.lines)]
    return rows


def tree_rows(parts: Sequence[Reason], depth: int = 0) -> Iterator[Row]:
    for part in parts:
        yield part.value, depth == 0, "  " * depth + part.text, "dim" * bool(depth)
        yield from tree_rows(part.parts, depth + 1)
