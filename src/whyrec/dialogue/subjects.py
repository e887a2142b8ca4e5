"""Read which items a question is about."""

import re

from whyrec.language.lexicon import Fit
from whyrec.language.meaning import LAST, Slot
from whyrec.language.reading import LARGEST_RANK, Reader
from whyrec.language.spotting import NUMBER, RANK, Piece


def _is_meant(piece: Piece, before: str, others_named: bool) -> bool:
    """An ordinary word is a name only where a name is due."""
    due = re.search(r"(^|\b(why|not|is|of|than|vs|versus|and|with|over|above|below|compare))$", before)
    distinctive = any(term.fit > Fit.FAINT for term in piece.of("item"))
    return distinctive or (not piece.of("value", "source") and bool(due or not others_named))


def read_subjects(reader: Reader) -> None:
    """The items that a question is about, by name or by place."""
    named = any(term.fit > Fit.FAINT for piece in reader.pieces for term in piece.of("item"))
    for at, piece in enumerate(reader.pieces):
        before, items = reader.before(at), piece.of("item")
        if piece.of("user") and re.search(r"\b(for|to)$", before) and (reader.slots or not items):
            reader.choose(piece, piece.of("user"), "user")
        elif piece.word == NUMBER and re.search(r"\b(top|first)$", before):
            if piece.number == 2 and not named:
                reader.slots += [Slot("rank", "1"), Slot("rank", "2")]
        elif piece.word == RANK or (
            piece.word == NUMBER
            and piece.number <= LARGEST_RANK
            and not (items and re.search(r"\b(item|product|id)$", before))
        ):
            # In "why is Arden first?" the place is no second subject.
            if (
                not (reader.slots and re.search(r"[@#9]( (is|come|ranked|only|in|at|number|placed))*$", before))
                and reader.after(at)[:1] != NUMBER
            ):
                reader.slots.append(Slot("rank", f"{piece.number:g}"))
        elif items and (_is_meant(piece, before, named)):
            reader.choose(piece, items, "item")
        elif re.match(r"(top|best) (one|pick|result|choice|match)|winner|leader", reader.onward(at)):
            reader.slots += [] if re.search(r"@ (is )?(the|your)$", before) else [Slot("rank", "1")]
        elif piece.word in ("last", "bottom") and not re.search(r"@( \w+)?$", before):
            reader.slots.append(Slot("rank", LAST))
        elif piece.word == "runner":
            reader.slots.append(Slot("rank", "2"))
