"""Results go to standard output; progress, notes and errors to standard error."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from whyrec.drawing import printable
from whyrec.runtime.progress import Progress, silent


def console(stderr: bool = False) -> Console:
    """Markup is off, so brackets in a title stay text. Into a file or a pipe, no line is wrapped."""
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 10_000
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


def text(words: str, style: str = "") -> Text:
    return Text(printable(words), style=style)


def say(words: str = "", style: str = "", stderr: bool = False) -> None:
    console(stderr).print(text(words, style))


def note(notes: Iterable[str]) -> None:
    for words in notes:
        say(f"Note: {words}", "yellow", stderr=True)


def note_counts(notes: Counter[str], noun: str, most: int = 10) -> None:
    """The commonest notes of a batch, each with how often it came up."""
    note(f"{words} ({count:,} {noun}{'s' * (count != 1)})" for words, count in notes.most_common(most))
    if len(notes) > most:
        rest = sum(count for _, count in notes.most_common()[most:])
        note([f"{len(notes) - most:,} rarer notes came up {rest:,} times in all."])


def complain(message: str) -> None:
    console(stderr=True).print(text(f"Error: {message}", "red"), soft_wrap=True)


def print_json(body: object) -> None:
    print(json.dumps(body, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as rich

    columns = (rich.SpinnerColumn(), rich.BarColumn(), rich.TimeElapsedColumn(), rich.TextColumn("{task.description}"))
    with rich.Progress(*columns, console=console(stderr=True), transient=True) as bar:
        handle = bar.add_task("")
        yield lambda task, done, total: bar.update(handle, description=task, completed=done, total=total)
