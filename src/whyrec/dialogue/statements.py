"""Read what a sentence wants, does not want, and whom it is for."""

import re

from whyrec.dialogue.amounts import read_number
from whyrec.dialogue.english import SHAPING
from whyrec.dialogue.lexicon import Fit, Term
from whyrec.dialogue.meaning import FOCUS, LAST, Slot
from whyrec.dialogue.reading import FOR_USER, LARGEST_RANK, Reader
from whyrec.dialogue.spotting import NUMBER, RANK, THING

_HAVING = re.compile(
    r"\b(have|has|had|own|owns|uses?|using|bought|buys?|installed|got|took|run|runs|running|purchased|ordered|added"
    r"|liked|loved|hadnt)\b"
)
_LIKE = re.compile(r"(?<!\bi )(?<!\bid )(?<!would )(?<!we )\b(like|similar to|alternatives? (to|for)|resembl\w+)$")
_RESTORING = re.compile(
    r"\b(back|restore|allow|include|unhide|reinstate|(dont|stop) (exclud|hid)\w+|after all|is (fine|ok|okay))\b"
)
_ADDING = re.compile(r"\b(also|add|too|as well|plus|additionally|throw in)\b|^(and|or) @$")


def read_changes(reader: Reader) -> None:
    """What a request or a what-if states."""
    for at, piece in enumerate(reader.pieces):
        if piece in reader.used:
            continue
        if piece.word == NUMBER and not _is_a_name(reader, at):
            read_number(reader, at)
        elif piece.word == RANK or (piece.word == "last" and reader.after(at).startswith("one")):
            place = f"{piece.number:g}" if piece.word == RANK else LAST
            if reader.negated(at) and reader.after(at)[:1] != NUMBER:
                reader.slots.append(Slot("exclude", place, "rank"))
        elif piece.word in (THING, NUMBER):
            _read_thing(reader, at)
        elif piece.word in ("filter", "filters") and (reader.negated(at) or re.search("clear|reset", reader.shape)):
            reader.slots.append(Slot("clear"))
        elif piece.word in ("budget", "amount") and NUMBER not in reader.shape and reader.vocabulary.money:
            dropped = reader.negated(at) or reader.before(at).endswith("any")
            reader.slots += [Slot("clear", field=reader.vocabulary.money)] * dropped
    if not reader.slots and re.search(
        r"\b(not|drop|remove|exclude|hide|skip) (it|them|(that|this) one)$", reader.shape
    ):
        reader.slots.append(Slot("exclude", FOCUS, "rank"))


def _is_a_name(reader: Reader, at: int) -> bool:
    """Ids and values may be numbers too."""
    piece, before = reader.pieces[at], reader.before(at)
    if any(term.field == reader.field_beside(at) for term in piece.of("value")):
        return True
    cued = reader.negated(at) or _LIKE.search(before) or _HAVING.search(before)
    return bool(piece.of("item") and cued and (piece.number > LARGEST_RANK or not reader.negated(at)))


def _read_thing(reader: Reader, at: int) -> None:
    piece, before, negated = reader.pieces[at], reader.before(at), reader.negated(at)
    best = max(term.fit for term in piece.terms)
    values, items, users = ([t for t in piece.of(kind) if t.fit == best] for kind in ("value", "item", "user"))
    named = reader.field_beside(at)
    values = [term for term in piece.of("value") if term.field == named] or values
    values = [term for term in values if _in_place(reader, term, at, named)]
    near = [one for one in reader.pieces[max(at - 2, 0) : at + 3] if one != piece]
    split = any(term in one.terms for term in values for one in near)  # "managed security services"
    if (
        best == Fit.FAINT
        and not split
        and any(one.of("value") for one in reader.pieces[max(at - 1, 0) : at + 2] if one != piece)
    ):
        return  # as "services" in "cloud services"
    clause, products = reader.clause(at), not reader.vocabulary.for_requests
    had = (
        products
        and _HAVING.search(reader.before(at, whole=True))
        and not re.search(r"\b(do you|what (do|have)|any)", before)
    )
    if fields := [term for term in piece.of("field") if not any(v.fit == Fit.WHOLE for v in values)]:
        alone = not any(
            other.of("value") or other.word == NUMBER
            for other in reader.pieces[max(at - 1, 0) : at + 3]
            if other is not piece
        )
        if alone and (negated or re.search(r"\b(any|clear|whatever)( the)?$", before)):
            reader.slots.append(Slot("clear", field=fields[0].value))
    elif piece.of("source") and not (values and best == Fit.WHOLE == values[0].fit):
        return
    elif items and products and not (values and best == Fit.WHOLE) and ((_LIKE.search(before) and not negated) or had):
        reader.choose(piece, items, ("lack" if negated or "hadnt" in before else "have") if had else "like")
    elif values and not (best == Fit.FAINT and items and negated):
        reader.choose(piece, values, "avoid" if negated else "add" if _ADDING.search(reader.shape) else "want")
    elif users and not negated and (not items or FOR_USER.search(before)) and not _RESTORING.search(clause):
        if best > Fit.FAINT or FOR_USER.search(before):
            reader.choose(piece, users, "user")
    elif items and negated and not (piece.of("word") and len(set(items)) > 1 and best < Fit.WHOLE):
        reader.choose(piece, items, "exclude")
    elif items and _RESTORING.search(clause):
        reader.choose(piece, items, "restore")
    elif words := sorted(piece.of("word"), key=lambda term: term.field != "title"):
        if (
            negated
            or reader.after(at).startswith(("app", "product", "item", "tool"))
            or re.search(r"\b(for|me|some|only|just|any|an?|with|about)$|^$", before)
        ):
            first = words[0]
            for term in words:  # "mugs" is also "mug"
                if term.field == first.field and term.value.removesuffix("s") == first.value.removesuffix("s"):
                    reader.choose(piece, [term], "avoid" if negated else "want")
    elif items and best > Fit.FAINT:
        reader.choose(piece, items, "item")


def _in_place(reader: Reader, term: Term, at: int, named: str | None) -> bool:
    """A month or a season counts only as in "in May"."""
    situation = reader.vocabulary.targets[term.field] == "context" and term.field != named
    if situation and sum(piece.word.isalpha() and piece.word not in SHAPING for piece in reader.pieces) > 1:
        return any(piece.word == THING for piece in reader.pieces if piece != reader.pieces[at])  # or it is small talk
    return not situation or bool(re.search(r"\b(in|on|for|during|this|were|was|it)( the| an?)?$", reader.before(at)))
