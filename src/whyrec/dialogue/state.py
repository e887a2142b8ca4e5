"""What a conversation remembers, and what each turn returns."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from whyrec.drawing import printable
from whyrec.options import Options
from whyrec.query import Query
from whyrec.result import Result
from whyrec.tabular import Cells, Tabular, paragraphs

FIRST_QUERY = Query(k=5)
UNDO_DEPTH = 20


class Pending(Options):
    """A sentence with one doubtful phrase. The answer goes in its place, and the sentence is read again."""

    before: str = ""
    after: str = ""
    choices: tuple[str, ...] = Field(min_length=1)


class State(Options):
    """All that one turn hands to the next. It grants nothing, so a client may keep it and change its `query`."""

    query: Query = Field(FIRST_QUERY, description="The request so far.")
    undo: tuple[Query, ...] = Field((), max_length=UNDO_DEPTH, description="Earlier requests, the latest last.")
    left: Query | None = Field(None, description="The request as the last turn left it, so that an edit can be undone.")
    pending: Pending | None = Field(None, description="The question that awaits an answer.")
    proposal: Query | None = Field(None, description='The request of the last what-if, which "yes" adopts.')
    focus: str | None = Field(None, description='The item that "it" and "more detail" refer to.')

    def to_dict(self) -> dict[str, Any]:
        return {"query": _stated(self.query), "undo": [_stated(query) for query in self.undo]} | {
            "left": _stated(self.left) if self.left else None,
            "pending": self.pending.model_dump(mode="json") if self.pending else None,
            "proposal": _stated(self.proposal) if self.proposal else None,
            "focus": self.focus,
        }


def _stated(query: Query) -> dict[str, Any]:
    """`k` means something beside `min_score`, even at its default."""
    return query.as_json() | {"k": query.k}


@dataclass(frozen=True, repr=False)
class Turn(Tabular):
    intent: str
    understood: str | None  # what the text was taken to mean; None if it meant nothing
    reply: str
    state: State
    result: Result | None = None  # the list, if this turn asked for or changed it

    @property
    def choices(self) -> tuple[str, ...]:
        """If the reply is a question, the texts that answer it."""
        return self.state.pending.choices if self.state.pending else ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "intent": self.intent,
            "understood": self.understood,
            "reply": self.reply,
            "choices": list(self.choices),
            "state": self.state.to_dict(),
            "result": None if self.result is None else self.result.to_dict(),
        }

    def _cells(self) -> Cells:
        return (self.result or Result(()))._cells()

    def _drawn(self) -> str:
        said = paragraphs([*filter(None, [self.understood]), *self.reply.splitlines()])
        return said + (self.result._drawn() if self.result else "")

    def __repr__(self) -> str:
        said = [*filter(None, [self.understood]), *self.reply.splitlines()]
        return "\n".join([*map(printable, said), *([repr(self.result)] if self.result else [])])
