"""`whyrec chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from select import select
from typing import Annotated

from typer import Option

import whyrec
from whyrec.cli.query_options import ModelPath
from whyrec.cli.stored import current
from whyrec.errors import QueryError

_PROMPT = "> "
_LEAVING = ("quit", "exit", "bye")


def chat(
    model: ModelPath,
    user: Annotated[str | None, Option(metavar="ID", help="Whom the lists are for, until you name another.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print each turn as a line of JSON.")] = False,
) -> None:
    """Ask in plain words, by typing or through a pipe."""
    from whyrec.cli.terminal import note, print_json, say

    conversation, typing = whyrec.Conversation(current(model), user), sys.stdin.isatty()
    if typing:
        say(f'{conversation.opening()} Say "help" for more, or "quit".', stderr=True)
    for line in filter(None, map(str.strip, _typed() if typing else sys.stdin)):
        if line.casefold() in _LEAVING:
            break
        try:
            turn = conversation.say(line)
        except QueryError as error:  # a paste that is too long should not end the conversation
            if not typing:
                raise
            say(str(error))
            continue
        if as_json:
            print_json(turn.to_dict())
            sys.stdout.flush()
            continue
        if not typing:
            say(_PROMPT + line, "bold")
        if turn.understood:
            say(turn.understood, "dim")
        for pick in turn.result or ():
            say(f"{pick.rank:2}. {pick.title}  {pick.score:.2f}", "cyan")
            if pick.rank > 1 and pick.reason:  # the reply gives the leader's
                say(f"    {pick.reason}", "dim")
        for words in turn.reply.splitlines():
            say(words)
        note(turn.result.notes if turn.result is not None else ())
        say()


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` its line editing and history)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            lines = [input(_PROMPT)]
            while _is_waiting():
                lines.append(input())
            yield "\n".join(lines)


def _is_waiting() -> bool:
    """The lines of a paste arrive at once, and are one turn."""
    with suppress(OSError, ValueError):  # Windows cannot tell
        return bool(select([sys.stdin], [], [], 0.05)[0])
    return False
