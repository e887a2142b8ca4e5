"""Read what a sentence wants, does not want, and whom it is for."""

import re

from whyrec.language.amounts import read_number
from whyrec.language.english import NEGATING, NOT, SHAPING, SUBJECTS, ordinary_words
from whyrec.language.lexicon import Fit, Term
from whyrec.language.meaning import FOCUS, LAST, Force, Role, Slot
from whyrec.language.reading import FOR_USER, LARGEST_RANK, Reader
from whyrec.language.spotting import NUMBER, RANK, THING, Piece
from whyrec.language.stances import WHO, Stance, negated_words
from whyrec.sources.needs_base import names_work

_HAVING = re.compile(
    r"\b(have|has|had|own|owns|uses?|using|bought|buys?|installed|got|took|run|runs|running|purchased|ordered|added"
    r"|liked|loved|hadnt)\b"
)
_LIKE = re.compile(r"(?<!\bi )(?<!\bid )(?<!would )(?<!we )\b(like|similar to|alternatives? (to|for)|resembl\w+)$")
_RESTORING = re.compile(
    r"\b(back|restore|allow|include|unhide|reinstate|(dont|stop) (exclud|hid)\w+|after all|is (fine|ok|okay))\b"
)
_ADDING = re.compile(r"\b(also|add|too|as well|plus|additionally|throw in)\b|^(and|or) @$")
_CLEARING = re.compile(rf"\b({NOT}|any|clear|reset|whatever|lift)( (the|all|about|an?|my|our|that|of|those|@))*$")
_NO_MATTER = re.compile(
    r"((doesnt|dont|does not) matter|(isnt|is not|is no) (important|object|an issue)|is irrelevant)"
)
_AGAINST = re.compile(
    r"(?<!stack )\b((up|bidding|competing|going|pitching|bid|compete)( \w+)? (against)|competing with|(rivals?"
    r"|competitors?|competition|other bidders?)( (are|is|will be|include))?)( (@|and|or|both))*$"
)
_BIDDING = re.compile(
    r"((@|and) )*((is|are|will|be|also|both) )+(bidding|competing|in the (running|race)|bid\b|pitching)"
)
_MAINLY = re.compile(
    r"\b(mainly|mostly|primarily|chiefly|largely|predominantly|principally|main|primary|bulk|biggest)\b"
)
_ROLES: dict[Stance, tuple[Role, Force]] = {
    Stance.WANT: ("want", ""),
    Stance.PREFER: ("want", "prefer"),
    Stance.MUST: ("want", "must"),
    Stance.EACH: ("want", "each"),
    Stance.ALLOW: ("allow", ""),
    Stance.DROP: ("avoid", "prefer"),
    Stance.AVOID: ("avoid", ""),
    Stance.BAN: ("avoid", "must"),
}
MOST_WORDS = 120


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
                reader.add(piece, Slot("exclude", place, "rank"))
        elif piece.word in (THING, NUMBER):
            _read_thing(reader, at)
        elif piece.word in ("filter", "filters") and _CLEARING.search(reader.before(at)):
            reader.add(piece, Slot("clear"))
        elif piece.word in ("budget", "amount", "limit", "cap") and _drops_the_amount(reader, at):
            reader.add(piece, Slot("clear", field=reader.vocabulary.money or ""))
    _read_main(reader)
    if not reader.slots and not reader.in_prose:
        _read_revision(reader)
    if not reader.slots and re.search(
        r"\b(not|drop|remove|exclude|hide|skip) (it|them|(that|this) one)$", reader.shape
    ):
        reader.add(None, Slot("exclude", FOCUS, "rank"))


def read_words(reader: Reader, text: str) -> None:
    """What else a text says is for the data's own texts to match; if they have some of its words."""
    words, vocabulary = list[tuple[Piece, str]](), reader.vocabulary
    named = {at for slot, at in zip(reader.slots, reader.places, strict=True) if not slot.field}
    stated = {slot.field for slot in reader.slots}
    named |= {at for at, piece in enumerate(reader.pieces) if any(term.value in stated for term in piece.of("field"))}
    for at, (piece, negated) in enumerate(zip(reader.pieces, negated_words(reader.pieces), strict=True)):
        is_thing = piece.word == THING and piece in reader.used
        if piece.word not in (NUMBER, RANK) and at not in named and not (reader.negated(at) if is_thing else negated):
            own = re.findall(r"[^\W\d_]{2,}", text[piece.start : piece.end].lower())
            words += [
                (piece, word)
                for word in own
                if (word not in SHAPING or word in SUBJECTS) and not re.fullmatch(NEGATING, word)
            ]
    said = " ".join(list(dict.fromkeys(word for _, word in words))[:MOST_WORDS])
    fresh = " ".join(word for piece, word in words if piece not in reader.used)
    if vocabulary.texts and (vocabulary.known_words(fresh) or (reader.in_prose and vocabulary.may_match(said))):
        reader.matched.update(piece for piece, _ in words)
        for field in vocabulary.texts:
            reader.add(None, Slot("words", said, field, "also" if _ADDING.search(reader.shape) else ""))
    if reader.in_prose:
        for term in vocabulary.implied(said.split()):
            if term.field not in stated:
                reader.add(None, Slot("want", term.value, term.field))


def _read_main(reader: Reader) -> None:
    """Where deals have a main value beside all their values, it is the one that is called so, or else any of them."""
    vocabulary, found = reader.vocabulary, list(zip(reader.slots, reader.places, strict=True))
    for main in filter(vocabulary.is_main, vocabulary.targets):
        wanted = [(slot, at) for slot, at in found if slot.role == "want" and slot.field in vocabulary.twins(main)]
        wanted = [(slot, at) for slot, at in wanted if (main, slot.value) in vocabulary.echoes]
        if wanted and not any(slot.field == main for slot, _ in found):
            called = [pair for pair in wanted if _MAINLY.search(reader.before(pair[1]))][:1]
            for slot, at in called or wanted:
                reader.add(reader.pieces[at], Slot("want", slot.value, main, "" if called else "also"))


def _drops_the_amount(reader: Reader, at: int) -> bool:
    is_said = _CLEARING.search(reader.before(at)) or _NO_MATTER.match(reader.after(at))
    return bool(is_said and reader.vocabulary.money and NUMBER not in reader.shape)


def _is_only_absent(reader: Reader, at: int, term: Term) -> bool:
    """A tender that has no bridge in it is no reason to shun those who have built one."""
    is_work = reader.in_prose and names_work(term.field) and term.field not in reader.vocabulary.on_forms
    return is_work and reader.stances[at] == Stance.AVOID and not re.match(rf"{WHO}\b", reader.after(at))


def _read_revision(reader: Reader) -> None:
    """A change to what was said before, which does not name it again."""
    money, shape = reader.vocabulary.money, reader.shape
    if money and (found := re.search(r"\b(double|triple|halve|half) (that|it|the (size|budget|amount|@))\b", shape)):
        reader.add(None, Slot("want", {"double": "*2", "triple": "*3"}.get(found[1], "*0.5"), money))
    elif money and (found := re.search(rf"\b({NOT}|lift)( the| that)? (?:(min\w*|floor)|max\w*|ceiling)$", shape)):
        reader.add(None, Slot("allow", "at_least" if found[3] else "at_most", money))
    elif re.search(
        r"\b(that|it)\b.*\b(nice to have|optional|a preference|(not|isnt) (required|a must|essential))", shape
    ):
        reader.add(None, Slot("allow"))


def _is_added(reader: Reader, at: int) -> bool:
    if reader.in_prose:
        return False
    words = reader.clause(at).strip()
    return bool(_ADDING.search(words) or _ADDING.search(reader.shape[-8:]) or re.match("also|add|plus", reader.shape))


def _is_a_rival(reader: Reader, at: int) -> bool:
    return bool(_AGAINST.search(reader.before(at, whole=True)) or _BIDDING.match(reader.after(at)))


def _asks_for_its_like(reader: Reader, at: int) -> bool:
    """Of a partner, in a sentence that states no request."""
    if reader.in_prose or any(piece.of("value") and not piece.of("item") for piece in reader.pieces):
        return False
    is_named = _LIKE.search(reader.before(at)) and not reader.negated(at)
    return bool(is_named or re.search(r"\b(else|who|anyone|someone)( is)? (like|similar to) (them|it)$", reader.shape))


def _is_meant_in_prose(reader: Reader, term: Term, at: int, named: str | None) -> bool:
    """Prose has many words that are part of some value by chance, and "Lake Road" is not in Lake County."""
    if term.fit == Fit.FAINT or term.field == named or term.field not in reader.vocabulary.places:
        return term.fit > Fit.FAINT
    piece, following = reader.pieces[at], reader.pieces[at + 1 : at + 2]
    others = [one for one in reader.by_field.get(term.field, ()) if not reader.negated(one)]
    if others and reader.stances[at] == Stance.WANT and not any(reader.is_listed_with(at, one) for one in others[:9]):
        return False
    is_longer = any(one.is_capital and not one.pause and one.word != THING for one in following)
    is_placed = re.search(r"\b(in|or|from|not)$", reader.before(at))
    return piece.said not in ordinary_words() or not (is_longer if piece.is_capital else not is_placed)


def _is_a_name(reader: Reader, at: int) -> bool:
    """Ids and values may be numbers too."""
    piece, before = reader.pieces[at], reader.before(at)
    if any(term.field == reader.field_beside(at) for term in piece.of("value")):
        return True
    cued = reader.negated(at) or _LIKE.search(before) or _HAVING.search(before)
    return bool(piece.of("item") and cued and (piece.number > LARGEST_RANK or not reader.negated(at)))


def _is_written_as_a_name(reader: Reader, at: int) -> bool:
    """An ordinary word that is ruled out or bid against, with the only capital around it: "not Granite"."""
    piece, near = reader.pieces[at], reader.pieces[max(at - 1, 1) : at + 2]
    is_alone = not any(one.is_capital and not one.pause for one in near if one is not piece)
    is_due = reader.vocabulary.for_requests and (reader.negated(at) or _is_a_rival(reader, at))
    return is_due and piece.is_capital and is_alone and at > 0 and not piece.pause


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
    if best == Fit.FAINT and items and not values and _is_written_as_a_name(reader, at):
        best = Fit.PART
    if reader.in_prose:
        values = [term for term in values if _is_meant_in_prose(reader, term, at, named)]
        items, users = (own if best > Fit.FAINT else [] for own in (items, users))
        users = [term for term in users if term.fit == Fit.WHOLE]
    stance = reader.stances[at]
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
        if alone and (reader.stances[at] == Stance.ALLOW or negated or _CLEARING.search(before)):
            reader.add(piece, Slot("clear", field=fields[0].value))
    elif piece.of("source") and not (values and best == Fit.WHOLE == values[0].fit):
        return
    elif items and products and not (values and best == Fit.WHOLE) and ((_LIKE.search(before) and not negated) or had):
        reader.choose(piece, items, ("lack" if negated or "hadnt" in before else "have") if had else "like")
    elif items and not products and best > Fit.FAINT and not values and _asks_for_its_like(reader, at):
        reader.choose(piece, items, "like")
    elif values and not (best == Fit.FAINT and items and negated):
        role, force = _ROLES[Stance.DROP if _is_only_absent(reader, at, values[0]) else stance]
        reader.choose(piece, values, "add" if role == "want" and _is_added(reader, at) else role, force)
    elif items and not products and best > Fit.FAINT and _is_a_rival(reader, at):
        reader.choose(piece, items, "rival")
    elif items and best > Fit.FAINT and stance == Stance.MUST and not (products and piece.of("word")):
        reader.choose(piece, items, "among")
    elif users and not negated and (not items or FOR_USER.search(before)) and not _RESTORING.search(clause):
        if best > Fit.FAINT or FOR_USER.search(before):
            reader.choose(piece, users, "user")
    elif items and negated and not (piece.of("word") and len(set(items)) > 1 and best < Fit.WHOLE):
        reader.choose(piece, items, "exclude")
    elif items and (stance == Stance.ALLOW or _RESTORING.search(clause)):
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
    elif items and best > Fit.FAINT and (not reader.in_prose or (piece.is_capital and not products)):
        reader.choose(piece, items, "item")


def _in_place(reader: Reader, term: Term, at: int, named: str | None) -> bool:
    """A month or a season counts only as in "in May"."""
    situation = reader.vocabulary.targets[term.field] == "context" and term.field != named
    if situation and sum(piece.word.isalpha() and piece.word not in SHAPING for piece in reader.pieces) > 1:
        return any(piece.word == THING for piece in reader.pieces if piece != reader.pieces[at])  # or it is small talk
    return not situation or bool(re.search(r"\b(in|on|for|during|this|were|was|it)( the| an?)?$", reader.before(at)))
