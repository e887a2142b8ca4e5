"""Read a number as an amount, a limit, a length of list or an id."""

import re

from whyrec.language.english import CUES, SHAPING
from whyrec.language.meaning import Role, Slot
from whyrec.language.reading import FOR_USER, LARGEST_RANK, Reader
from whyrec.language.spotting import NUMBER
from whyrec.language.stances import Stance

# A negation turns these round: "no more than", "nothing over".
_BELOW = r"under|below|beneath|(less|fewer|cheaper|smaller|lower) than|south of"
_ABOVE = r"over|above|beyond|past|(more|bigger|larger|greater|higher) than|exceed\w*|in excess of|north of|upwards of"
_UP_TO = r"up to|at (the )?most|max\w*|cap(ped|s)?|ceiling|upper (limit|bound)|(?<!lower )limit(ed)?|tops? out"
_FROM = r"at (the very )?least|min|minimum|floor|lower (limit|bound)|starting (at|from)"
_GAP = (
    r"( (@|of|is|at|to|an?|the|about|around|roughly|usd|eur|gbp|budget|size|value|deal|it|that|be|should|must|say))*$"
)
_LIMIT = re.compile(rf"\b((?P<below>{_BELOW})|(?P<above>{_ABOVE})|(?P<up_to>{_UP_TO})|(?P<from>{_FROM})){_GAP}")
_LIMIT_AFTER = re.compile(
    r"(\w+ |@ )?((?P<up_to>(or|and) (less|under|below|fewer|smaller|lower)|max\w*|tops|at (the )?most|(is (the|our"
    r"|my) (\w+ )?)?(cap|ceiling|limit))|(?P<from>(or|and) (more|over|above|up|upwards|bigger|larger|higher|better)"
    r"|plus$|minimum|min|at (the very )?least|(is (the|our|my) )?floor|up(wards)?$))\b(?! 9)"
)
_NEARLY = re.compile(
    r"\b(just|little|bit|slightly|shade|touch|tad|barely) (under|over|below|above|north of|south of|\w+ than)"
)
_RAISING = re.compile(r"\b(bump|raise|increase|change|take|push|move|gone|went|bring)\b.*\bup to$")
_ROUGHLY = re.compile(r"\b(somewhere|about|around|roughly|approx\w*|maybe|probably|estimat\w+)\b")
_COUNTING = re.compile(r"\b(top|best|show|give|list|just|only|first|me|name|see)$")
_MEASURE = re.compile(
    r"(people|person|years?|months?|weeks?|days?|hours?|percent|miles?|mi|km|feet|foot|ft|met(er|re)s?|tons?|tonnes?"
    r"|sq\w*|square|acres?|units?|lanes?|wide|width|long|high|x|users|seats|sites|am|pm|\w+ (ago|old))\b"
)
_PRICED = re.compile(
    r"\b(about|around|roughly|approx\w*|costs?|costing|worth|budget\w*|for|estimated?|valued?|size|amount|total\w*)"
    r"( (is|of|at|was|about|around|roughly))*$"
)
# A tender names many sums beside the deal's own.
_OTHER_SUM = re.compile(
    r"\b(insur\w+|liability|indemnity|turnover|revenues?|bonds?|guarantee|deposit|penalt\w+|damages|salary)\b"
)
_RECORD = re.compile(
    r"((past|previous|prior|completed|won) )?(?P<noun>wins?|deals?|contracts?|projects?|bids?|jobs?)\b"
)


def read_number(reader: Reader, at: int) -> None:
    piece, before, after, vocabulary = reader.pieces[at], reader.before(at), reader.after(at), reader.vocabulary
    named, number = reader.field_beside(at), piece.number
    small = piece.scale == 1 and number.is_integer() and 1 <= number <= LARGEST_RANK and not piece.is_money
    listing = re.match(r"(@ )?(more|partners|apps|products|items|results|options|picks|names|\w+(ions|ors))", after)
    if piece.of("user") and FOR_USER.search(before) and not listing and piece.scale == 1:
        reader.choose(piece, piece.of("user"), "user")
    elif (field := _of_the_record(reader, at)) and (limit := _limit(reader, at, field)):
        if field == "win_rate":
            number /= 100 if number > 1 else 1
        elif _is_strict(reader, at):
            number += 1 if limit == "at_least" else -1
        reader.add(piece, Slot(limit, f"{number:g}", field))
    elif small and reader.negated(at) and re.search(r"\b(number|no|drop|remove)$", before):
        reader.add(piece, Slot("exclude", f"{number:g}", "rank"))
    elif small and named not in vocabulary.numbers and (listing or _COUNTING.search(before)):
        reader.add(piece, Slot("k", f"{'+' * after.startswith('more')}{number:g}"))
    elif field := _field_of(reader, at, named, small):
        _read_amount(reader, at, field)
    elif _limit(reader, at, "") or (reader.in_prose and not vocabulary.money and (piece.is_money or piece.scale > 1)):
        reader.unplaced.add(piece)


def _field_of(reader: Reader, at: int, named: str | None, small: bool) -> str | None:
    after, numbers = reader.after(at), reader.vocabulary.numbers
    if named in numbers and not _MEASURE.match(after):
        return named
    if _MEASURE.match(after) and not reader.pieces[at].is_money:
        return "employees" if re.match("people|person", after) and "employees" in numbers else None
    return reader.vocabulary.money if _is_money(reader, at, small) and not _is_another_sum(reader, at) else None


def _is_another_sum(reader: Reader, at: int) -> bool:
    """As in "insurance of at least $5m" or "a $40m turnover"; an insurer's "insurance, 5m" is the deal."""
    before, after = (" ".join(one.said for one in near) for near in reader.around(at))
    *_, noun = None, *_OTHER_SUM.finditer(before)
    is_before = noun and re.match(
        r"( cover\w*| limit)? (of|is|was|must|shall|should)\b(?!.* and )", before[noun.end() :]
    )
    return bool(is_before or re.match(r"(in )?(annual )?(turnover|revenue|deposit|penalty|(bid )?bond)", after))


def _is_strict(reader: Reader, at: int) -> bool:
    """Whether the number itself is beyond the limit, as in "more than 5" and unlike "no more than 5"."""
    found = _LIMIT.search(reader.before(at, whole=True))
    way = found and ("at_most" if found["below"] else "at_least" if found["above"] else None)
    return way == _limit(reader, at, "")


def _of_the_record(reader: Reader, at: int) -> str | None:
    """The figure of a partner's record that a number is about, as in "at least 5 wins"."""
    piece = reader.pieces[at]
    if not reader.vocabulary.has_deals or piece.is_money or piece.scale != 1 or piece.number > 10_000:
        return None
    before, after = (" ".join(one.said for one in near) for near in reader.around(at))
    if (found := _RECORD.match(after)) and not re.match(r"win\w* rate", after):
        return "wins" if re.search(r"\b(won|wins?)\b(?! rate)", f"{before} {after[: found.end() + 4]}") else "deals"
    return "win_rate" if re.search(r"\bwin\w* rate\b", f"{before} {after[:20]}") else None


def _is_money(reader: Reader, at: int, small: bool) -> bool:
    piece, before, after = reader.pieces[at], reader.before(at), reader.after(at)
    if piece.is_money or re.match(r"(dollars|euros?|pounds|bucks|usd|eur|gbp)\b", after):
        return True
    counted = re.match(r"[a-z]{3,}s\b", after)  # as in "over 200 branches"
    if piece.scale == 1 and counted and counted[0] not in SHAPING | CUES:
        return False
    if piece.scale == 1 and 1990 <= piece.number <= 2100 and re.search(r"\b(in|since|by|until|for|q\d)$", before):
        return False
    ranged = re.match(r"((and|to) )?9", after) if any(one.number > 10 for one in reader.pieces[at : at + 3]) else None
    marked = _PRICED.search(before) or _LIMIT.search(before) or _LIMIT_AFTER.match(after)
    if reader.in_prose:  # which is full of dates, references and telephone numbers
        scales = (one.scale for one in reader.pieces[at : at + 1 + (len(ranged[0].split()) if ranged else 0)])
        return max(scales) >= 1000 or bool(marked and piece.number > 2100)
    return not small or bool(marked or ranged or re.search(r"\b(from|within)$", before))


def _limit(reader: Reader, at: int, field: str) -> Role | None:
    before, is_filter = reader.before(at, whole=True), reader.vocabulary.targets.get(field) == "where"
    if _NEARLY.search(reader.before(at)) or _RAISING.search(before):
        return None
    if found := _LIMIT.search(before) or _LIMIT_AFTER.match(reader.after(at)):
        way = next(name for name, words in found.groupdict().items() if words)
        # "No deals of 1m or more" is turned round too, but not "no limit, at most 1m".
        turned = reader.stances[at].is_against or bool(re.search(r"\b(not|no) (\w+ than)", before[found.start() - 4 :]))
        return "at_most" if (way in ("below", "up_to")) != turned else "at_least"
    if re.search(r"\bwithin( \w+){0,2}$", before) or (is_filter and re.search(r"\bbudget( \w+)?$", before)):
        return "at_most"
    return "at_least" if is_filter and before.endswith("from") else None


def _read_amount(reader: Reader, at: int, field: str) -> None:
    piece, target, stance = reader.pieces[at], reader.vocabulary.targets[field], reader.stances[at]
    low, bounds = piece.number, list[tuple[Role, float]]()
    following = reader.pieces[at + 1 : at + 3]
    other = next((one for one in following if one.word == NUMBER), None)
    if other and re.match(r"((and|to) )?9", reader.after(at)) and (other.number > low or other.scale > piece.scale):
        if re.search(r"\b(change|raise|increase|bump|move|go|goes|went|up)\b.*\bfrom$", reader.before(at, whole=True)):
            return  # the second replaces the first
        reader.used.add(other)
        low = piece.figure * other.scale if piece.scale == 1 and piece.figure < other.figure else low
        is_rough = reader.in_prose or stance == Stance.PREFER or _ROUGHLY.search(reader.before(at))
        firm = target == "where" or (target == "needs" and (stance in (Stance.MUST, Stance.EACH) or not is_rough))
        bounds = [("at_least", low), ("at_most", other.number)] if firm else [("want", (low + other.number) / 2)]
    elif target in ("where", "needs") and (limit := _limit(reader, at, field)):
        bounds = [("want" if stance == Stance.PREFER and target == "needs" else limit, low)]
    elif stance.is_against and not re.search(r"\bto$", reader.before(at)):
        reader.used.add(piece)
    else:
        bounds = [("at_least", low * 0.75), ("at_most", low * 1.25)] if target == "where" else [("want", low)]
    is_moved = re.search(r"\b(raise|lower|increase|reduce|cut|bump) (that|it)( \w+)? to$", reader.before(at))
    for role, number in bounds:
        reader.add(piece, Slot(role, f"{number:.15g}", field, "must" if role == "want" and is_moved else ""))
