"""Answers to questions, for the terminal."""

from whyrec.cli.ledgers import print_rows, tree_rows
from whyrec.cli.terminal import console, note, say, text
from whyrec.explain.compare import Comparison
from whyrec.explain.counterfactual import Counterfactual
from whyrec.explain.what_if import WhatIf
from whyrec.explain.why_not import WhyNot
from whyrec.reason import Reason, widest

_COLOURS = {"enters": "green", "leaves": "red", "stays": "dim"}


def print_why_not(answer: WhyNot, level: str) -> None:
    say(answer.text, "bold")
    if answer.gap and answer.rival and level == "detailed":
        _print_gap(answer.gap, answer.title, answer.rival.title)
    if answer.remedies:
        say()
        say("What would bring it in, each with its options for whyrec what-if:", "bold")
    for remedy in answer.remedies:
        say(f"  {remedy.text}")
        say(f"    {remedy.changes.as_options()}", "dim")
    note(answer.notes)


def print_comparison(answer: Comparison, level: str) -> None:
    say(answer.text, "bold")
    if level == "detailed":
        _print_gap(answer.why, answer.a.title, answer.b.title)
    note(answer.notes)


def print_what_if(answer: WhatIf) -> None:
    say(answer.text, "bold")
    retold = {pick.item: pick.reason for pick in answer.after}
    for move in answer.moves:
        place = " - " if move.shift == "leaves" else f"{move.after:2}."
        name = f" ({move.item})" * (move.item != move.title)
        line = text(f"{place} {move.title}") + text(name, "dim") + text(f"  {move.text}", _COLOURS.get(move.shift, ""))
        if abs(move.why.value) >= 0.005:
            main = max(move.why.parts, key=lambda part: part.value * move.why.value)
            line += text(f"  {move.why.value:+.2f}", "cyan") + text(f", chiefly from {main.text.lower()}", "dim")
        console().print(line)
        if move.shift == "enters" and retold[move.item]:
            say(f"      {retold[move.item]}", "dim")
    note(answer.notes)


def print_counterfactual(answer: Counterfactual) -> None:
    say(answer.text, "bold")
    if answer.changes:
        say("To see that list, give whyrec what-if the same query and:")
        say(f"  {answer.changes.as_options()}", "dim")
    note(answer.notes)


def _print_gap(gap: Reason, first: str, second: str) -> None:
    if gap.parts:
        say(f"By source, + favours {first}; - favours {second}", "dim")
        print_rows(list(tree_rows(gap.parts)), widest(gap))
