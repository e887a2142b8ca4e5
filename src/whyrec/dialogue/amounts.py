"""Read a number as an amount, a length of list or an id."""

import re

from whyrec.dialogue.meaning import Role, Slot
from whyrec.dialogue.reading import FOR_USER, LARGEST_RANK, Reader
from whyrec.dialogue.spotting import NUMBER

_AT_MOST = re.compile(r"\b(under|below|(less|cheaper|(no|not) more) than|up to|at most|max\w*|within|budget( \w+)?)$")
_AT_LEAST = re.compile(r"\b(over|above|more than|at least|min\w*|from)$")
_COUNTING = re.compile(r"\b(top|best|show|give|list|just|only|first|me|name|see)$")


def read_number(reader: Reader, at: int) -> None:
    piece, before, after, vocabulary = reader.pieces[at], reader.before(at), reader.after(at), reader.vocabulary
    named, number = reader.field_beside(at), piece.number
    small = piece.scale == 1 and number.is_integer() and 1 <= number <= LARGEST_RANK
    listing = re.match(r"(@ )?(more|partners|apps|products|items|results|options|picks|names|\w+(ions|ors))", after)
    if piece.of("user") and FOR_USER.search(before) and not listing and piece.scale == 1:
        reader.choose(piece, piece.of("user"), "user")
    elif small and reader.negated(at) and re.search(r"\b(number|no|drop|remove)$", before):
        reader.slots.append(Slot("exclude", f"{number:g}", "rank"))
    elif small and named not in vocabulary.numbers and (listing or _COUNTING.search(before)):
        reader.slots.append(Slot("k", f"{'+' * after.startswith('more')}{number:g}"))
    elif named in vocabulary.numbers:
        _read_amount(reader, at, named or "")
    elif re.match(r"(people|person|years?|months?|weeks?|days?|percent|\w+ (ago|old))\b", after):
        if after.startswith("pe") and "employees" in vocabulary.numbers and not after.startswith("percent"):
            _read_amount(reader, at, "employees")
    elif vocabulary.money and _is_money(reader, at, small):
        _read_amount(reader, at, vocabulary.money)


def _is_money(reader: Reader, at: int, small: bool) -> bool:
    piece, before, after = reader.pieces[at], reader.before(at), reader.after(at)
    if piece.scale == 1 and 1990 <= piece.number <= 2100 and re.search(r"\b(in|since|by|until|q\d)$", before):
        return False
    priced = re.search(r"\b(about|around|roughly|costs?|costing|worth|budget|for)( is| of)?$", before)
    ranged = re.match(r"((and|to) )?9", after) and any(one.number > 10 for one in reader.pieces[at : at + 3])
    marked = priced or ranged or re.match(r"dollars|euros?|pounds|bucks|or (less|more|under|over)", after)
    return not small or bool(marked or _AT_MOST.search(before) or _AT_LEAST.search(before))


def _read_amount(reader: Reader, at: int, field: str) -> None:
    piece, before = reader.pieces[at], reader.before(at)
    bounded, low = reader.vocabulary.targets[field] == "where", piece.number
    bounds: list[tuple[Role, float]]
    if re.match(r"((and|to) )?9", reader.after(at)):
        other = next(one for one in reader.pieces[at + 1 :] if one.word == NUMBER)
        reader.used.add(other)
        low = piece.figure * other.scale if piece.scale == 1 and piece.figure < other.figure else low
        bounds = [("at_least", low), ("at_most", other.number)] if bounded else [("want", (low + other.number) / 2)]
    elif not bounded:
        bounds = [] if re.search(r"\b(not|instead of|rather than)$", before) else [("want", low)]
    elif _AT_MOST.search(before) or re.match("or (less|under)", reader.after(at)):
        bounds = [("at_most", low)]
    elif _AT_LEAST.search(before) or re.match("or (more|over)", reader.after(at)):
        bounds = [("at_most" if reader.negated(at) else "at_least", low)]
    else:
        bounds = [("at_least", low * 0.75), ("at_most", low * 1.25)]
    reader.used.add(piece)
    reader.slots += [Slot(role, f"{number:.15g}", field) for role, number in bounds]
