"""How a text stands to each thing that it names: it wants it, insists on it, or will not have it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise

from whyrec.language.english import DISMISSING, NEGATING
from whyrec.language.spotting import NUMBER, RANK, THING, Piece


class Stance(Enum):
    WANT = auto()
    PREFER = auto()  # wanted, and expressly no condition
    MUST = auto()  # of several such values, any will do
    EACH = auto()  # all of them are required
    ALLOW = auto()  # a condition on it is lifted
    DROP = auto()  # it is no part of the request
    AVOID = auto()
    BAN = auto()  # said of the partners that have it

    @property
    def is_against(self) -> bool:
        return self in (Stance.DROP, Stance.AVOID, Stance.BAN)


WHO = (
    r"(any\w*|every\w*|no(body|one)|ones?|those|people|partners?|firms?|compan\w+|vendors?|suppliers?|contractors?"
    r"|guys|crews?|outfits?|shops?|specialists?)"
)
_EXCEPT = (
    r"(?:any\w*|every\w*|all|nothing|nobody|no one|none|nowhere|whoever|whatever)(?: else| \w+)? but"
    r"|(?:other|rather) than|instead of|in place of|apart from|aside from|unless|save for|barring|lack\w*|missing"
    r"|hardly any"
)
_PUT_OUT = (
    r"(?:leav|tak|rul|cut|cutt|kick|filter|keep|weed|screen|strip|count|cross|throw)(?:e|es|ed|ing)? (?:out|off)"
    r"|(?:steer|stay|keep)\w* (?:\w+ )?(?:clear|away)|(?:done|finished|fell out|fallen out) with|had enough"
    r"|spare (?:me|us)|(?:bad (?:luck|experiences?)|trouble|problems|burned|burnt) (?:with|by)|pass on|veto"
    r"|(?:unhappy|disappointed) (?:with|by)|(?:banned|barred|prohibited|forbidden) from"
)
_REPLACE = r"(?:switch|chang|swap|mov)\w*(?: \w+){0,2} from|swap|replace|take back"
_NEGATOR = re.compile(rf"\b(?:{_EXCEPT}|{_PUT_OUT}|{_REPLACE}|{NEGATING}|{DISMISSING})\b")
_IN_PROSE = re.compile(
    rf"\b(?:{_EXCEPT}|{_PUT_OUT}|{NEGATING}|(?:{DISMISSING})(?= (?:the |all )?{WHO})"
    r"|(?:minus|skip|omit|ignore|disregard)(?=(?: the)?$))\b"
)
# These only look like negations.
_IDIOM = re.compile(
    r"\bnot (only|just|sure|certain|yet|urgent|fussy|far|to mention)\b|\b(cant|cannot) wait|\bno (problem|rush|doubt"
    r"|worries|idea|matter|later than|sooner than)\b|\bdont (forget|hesitate|know|suppose|worry)\b|\b(why|if"
    r"|whether or) not\b|^no (?=not|no|wait|sorry|i |we |it |its|make|only|just|must|never|actually|the )|\b9 no\b"
    r"|\bnor\b|\b(?<=rid )of\b|\b(cant|cannot|couldnt|not) (find|reach|get hold|think of)( any\w*)?"
)
_LACKING = re.compile(  # the asker's own lack is what it wants help with
    r"(?<!if )\b(we|i|they|client|customer) (still |currently )?((dont|doesnt|do not|does not) have|(have|has|got) no"
    r"|lacks?)\b"
)
_NEW_THOUGHT = re.compile(
    rf"{_EXCEPT}|\b(?P<turn>but|however|though|although|so(?! long)|because|since|then|while|whereas|instead|meant?"
    r"|actually|make it|make that|try|add|and (?=i|we|they|it|use|show|find|give|must|only|no|not|never|just"
    r"|make)\w+(?<!\bin))\b"
)
_LIFTED = re.compile(
    r"\b(wouldnt|wont|cant|shouldnt) (exclude|rule out)\b"
    r"|\b(dont|not|longer|stop|never|no need to|quit) (\w+ )?(exclud|ignor|drop|remov|skip|hid|avoid|ban|block"
    r"|rul\w+ out|leav\w+ out|filter|restrict|limit|insist|requir(?=ing))|\b(doesnt|dont|not|longer) (\w+ )?(have|has"
    r"|need|needs) to\b|\b(neednt|need not|no need to be|not necessarily|unban|unblock|unhide|reinstate|re ?allow"
    r"|allow|relax|loosen)\b|\b(dont|not) (really )?(care|matter|bothered|fussed)\b|\b(bring|let|put|add) back\b"
    r"|\b(lift|drop|remove|forget|cancel|scrap|undo|clear)( about)? (the|that|my) (ban|block|\w+ion|rule|filter"
    r"|requirement)"
)
_WELCOME = re.compile(
    r"\b((dont|wouldnt|not|wont) (mind|object|say no)|no objections?|nothing against|not (opposed|against|averse)"
    r"|open to|(fine|ok|okay|happy) with)\b"
)
_CONTRAST = re.compile(
    rf"\b(instead of|rather than|in place of|as opposed to|{_REPLACE}|(dont|doesnt|not|longer|wont) (\w+ )?(need"
    r"|require|involve|include|cover)\w*|no need|no longer|(it|its|this|that|theyre|there|client|customer|deal"
    r"|job) (is |are )?(not|isnt|no)|(includes?|involves?) no|forget|never mind|scratch|scrap|drop|remove|delete"
    r"|take (out|off)|rid|do without|(never|not|didnt) (asked|ask|mentioned|mention|requested)"
    r"|^(has no|(doesnt|does not) have))\b"
)
_PREFERRING = (
    r"prefer\w*|ideal\w*|if possible|(nice|good|great) to have|bonus|hopefully|optional\w*|would (like|love|be \w+)"
    r"|rather|lean\w*|favou?r\w*|maybe|perhaps|possibly"
)
_ONLY = (
    r"(?<!the )(?<!if )(?<!its )(?<!is )only(?! (a|an|about|around|if possible)\b)|exclusively|solely|strictly|purely"
    r"|just(?= (in |the |from )?$)|just (?=(the )?(ones|those|partners|firms|people))|(restrict|limit|confin|narrow"
    r"|filter)\w*( \w+){0,3} to|stick (to|with)|keep (it|them|this) (to|within)"
)
_MUST = (
    r"must|shall|(has|have|needs?|got|required) to (?!find|get|know|see|hire)|gotta|requirements?|mandatory|essential"
    r"|insist\w*|(we|i|they|client|customer) requires?|^requires?|^required|(had|theyd) better|make sure|ensure|(as"
    r"|so) long as|provided|providing that|on condition|non negotiable|absolutely needs?"
)
_MARKER = re.compile(rf"\b(?:(?P<prefer>{_PREFERRING})|(?P<only>{_ONLY})|(?P<must>{_MUST}))(?!\B)")

# What may come between a thing and the verdict on it, as in "German partners are out".
_SUBJECT = (
    r"(?:(?:@|based|partners?|firms?|compan\w+|vendors?|ones?|people|guys|folks|shops?|work|jobs?|deals?|projects?"
    r"|stuff|county|experience|presence|skills?|coverage|background|certi\w+|capability|providers?|specialists?"
    r"|contractors?|suppliers?|part|bit|thing|apps?|tools?|is|are|was|were|would|will|should|can|has|have|to|be|now"
    r"|also|both|all|really|definitely|absolutely|totally|completely|strictly|still|actually|a|an|the|that|this|it"
    r"|its|thats|which|theyre|they|and|but|though|so|or more|or less) )*"
)
_NEEDED = (
    r"(required|essential|mandatory|a must|must|necessary|a (hard )?requirement|critical|vital|compulsory|strict"
    r"|a deal ?breaker)"
)
_VERDICTS = tuple(
    (stance, re.compile(rf"{_SUBJECT}(?:{verdict})\b"))
    for stance, verdict in (
        (
            Stance.ALLOW,
            rf"(not|isnt|arent|no longer)( \w+)? ({_NEEDED}|excluded|banned|off limits|a problem|an issue|out)"
            r"|(fine|ok|okay|allowed|acceptable|welcome) (again|after all|now)|back( in| on|$)|(can )?come back"
            r"|(?<=is )(fine|ok|okay|allowed)$|(?<=are )(fine|ok|okay|allowed)$",
        ),
        (
            Stance.DROP,
            r"(not|isnt|arent|wasnt|werent|no longer|wont be) (what|it$|the (one|right)|needed|important|relevant"
            r"|included|involved|part of|in scope|right|correct)|(doesnt|dont|does not|do not) matter|irrelevant"
            r"|(been )?(cancell?ed|descoped)|(handled|done|covered) (by (some|an)\w+|elsewhere|in house)"
            r"|unnecessary|unneeded|out of scope|(?<=s )(wrong|a mistake)|mistake|typo|no longer$",
        ),
        (
            Stance.BAN,
            r"(out|off)(?! of (?!the (question|running))| (the|a|an) (?!table|list|cards)| to | (in|on|at|for) )"
            r"|no go|(?<=a )no|(hard|definite|firm|big) (no|pass)|no (thanks|thank you|way|good)|(not|isnt|arent"
            r"|wasnt|werent|never)( be)? (an option|available|wanted|allowed|acceptable|welcome|ok|okay|eligible"
            r"|considered|suitable|for us|appear)|(wont|doesnt|dont|will not|does not) (work|do|fly|suit)( for \w+)?$"
            r"|unavailable|unacceptable|competitor|excluded|banned|blacklisted|(ruled|left|dropped) out|avoided"
            r"|forbidden|need not apply|non starter|(has|have) to go|must (not|never) (appear|be \w+$)"
            r"|(too )?busy$|(fully )?booked( up)?$|at capacity|last (place|thing|one) (we|i|id)|last \w+ id"
            r"|must be (excluded|avoided|left out)|none of (those|them)|(absolutely |definitely )?not$|never$",
        ),
        (
            Stance.PREFER,
            r"(?<=be )(nice|good|great|ideal|better|best|helpful|useful|handy)|nice to have|(?<=a )(plus|bonus"
            r"|preference)|optional|(just |only )?preferred|preferable|desirable|if (at all )?possible|if (you"
            r"|we) can|(ideally|preferably)$|(just|only) a (preference|nice|bonus)",
        ),
        (
            Stance.MUST,
            r"only(?= please| pls| thanks| and| but| for| this|$)|exclusively$|required|essential|mandatory"
            r"|compulsory|(?<=a )must|must have$|(hard |firm )?requirement|non negotiable|not (negotiable|optional)"
            r"|prerequisite|(and|or) (nothing|nowhere|nobody|no one)( else)?$|(nothing|nowhere|nobody|no one) else"
            r"|or it( is)? (a )?no|no exceptions",
        ),
    )
)
_BOWING_OUT = re.compile(  # said of partners; of a customer, it is the reason for asking
    rf"{_SUBJECT}((cant|cannot|wont|shouldnt|mustnt|(may |must |shall )?not) (bid|apply|take part|participate|compete"
    r"|qualify|do (it|this)|be (used|invited))|(been )?(disqualified|debarred|barred|ineligible)"
    r"|(declined|withdrew|withdrawn|pulled out|said no)$)\b"
)
_EXCESSIVE = re.compile(rf"{_SUBJECT}too (small|big|large|much|little|many|few|high|low|expensive|pricey)\b")
_CONDITION = re.compile(r"(only )?(requirement|restriction|filter|ban|rule|exclusion|constraint|condition|block)\b")
_THEM_OUT = re.compile(
    r"[^@]*\b((skip|drop|remove|exclude|avoid|hide|ignore|not|without|rid of|lose) (them|it|him|her|that one)"
    r"|(leave|take|rule|keep|cross) (them|it|him|her) (out|off)|not interested|forget it|no deal)\b"
)
_JOINING = re.compile(r"((and|or|nor|either|the|one|from|in|an?|any|also|for|with|both|to) ?)*")
_ALSO_NOT = re.compile(rf"(\w+ )?(or|nor)( ({WHO}|who|that|is|are|does|do|doing|based|in|with|from|an?|the|use|work))*")
_COMPARING = re.compile(r"((of|is) )?(under|below|over|above|\w+ than)")
_SOURED = re.compile(r"^(bad|poor|terrible|awful) @ with( the| an?)?$")  # "experience" also names a source
_PROVISO = re.compile(r"\b((as|so) long as|provided|on condition|make sure|ensure)\b")
_REACH = 30  # words, on either side of a thing
_FAR_IN_PROSE = 7  # a negation in prose is about something else if so many words follow it


def stances_of(pieces: Sequence[Piece], in_prose: bool, for_requests: bool) -> list[Stance]:
    """By piece. In prose, such as a tender, "remove" and "replace" are work to be done."""
    stances, last, end = [Stance.WANT] * len(pieces), Stance.WANT, 0
    for group in _groups(pieces):
        first, start = pieces[group[0]], _clause_start(pieces, group[0], end)
        lead, follows = _words(pieces[start : group[0]]), 0 < start == end and not pieces[start].pause
        is_name = bool(first.of("item") and not first.of("value"))
        own = _lead_stance(lead, in_prose and not is_name, for_requests)
        if follows and last.is_against and own and own.is_against and re.search(r"\b(outside|unless|without)\b", lead):
            own = Stance.MUST  # "no resellers outside Germany"
        elif follows and last.is_against and re.search(r"\b(except|apart from|other than)\b", lead):
            own = Stance.ALLOW
        elif lead.startswith("unless") and 0 < start == end and _is_an_exception(pieces, start, group, last):
            own = Stance.MUST if own == Stance.AVOID else Stance.BAN
        elif follows and last == Stance.BAN and _COMPARING.fullmatch(lead) and _is_a_measure(pieces[end - 1]):
            own = last  # "nobody with a win rate below 30%"
        elif follows and _SOURED.search(f"{_words(pieces[max(end - 2, 0) : end])} {lead}"):
            own = Stance.BAN
        elif own is None and follows and not any(turn["turn"] for turn in _NEW_THOUGHT.finditer(lead)):
            carried = _ALSO_NOT.fullmatch(lead) if last.is_against else first.word != NUMBER
            own = Stance.DROP if last == Stance.PREFER and lead in ("over", "to") else last if carried else None
        stance = last = _with_verdict(pieces, group, own, lead)
        joined_by_and = any(piece.word == "and" for piece in pieces[group[0] : group[-1]])
        if stance == Stance.EACH and not joined_by_and:
            stance = Stance.MUST
        for at in group:
            stances[at] = stance
        end = group[-1] + 1
    return stances


def _is_an_exception(pieces: Sequence[Piece], start: int, group: list[int], last: Stance) -> bool:
    """As in "cloud, unless it is in Germany". After or before a refusal, "unless" names what is required."""
    refused = last.is_against or _THEM_OUT.match(_words(pieces[group[-1] + 1 : group[-1] + _REACH]))
    return not refused and not pieces[start].stop


def _is_a_measure(piece: Piece) -> bool:
    return bool(piece.of("source", "field")) and not piece.of("value", "item")


def _lead_stance(lead: str, in_prose: bool, for_requests: bool) -> Stance | None:
    """What the words before a thing make of it, if anything."""
    if re.match(r"unless\b", lead):  # "unless they do cloud, forget it"
        return Stance.AVOID if _NEGATOR.search(lead, len("unless")) else Stance.MUST
    lead = _IDIOM.sub("_", _LACKING.sub("_", lead) if for_requests else lead)
    *_, turn = None, *(turn for turn in _NEW_THOUGHT.finditer(lead) if turn["turn"])
    lead = lead[turn.start() :] if turn else lead
    if _WELCOME.search(lead):
        return Stance.PREFER
    if _LIFTED.search(lead):
        return Stance.ALLOW
    negators = list((_IN_PROSE if in_prose else _NEGATOR).finditer(lead))
    if negators and in_prose and lead.count(" ", negators[-1].end()) >= _FAR_IN_PROSE:
        negators = []
    # "Nobody but" holds two negations, and so does "exclude anyone without".
    count = sum(1 + bool(re.match(r"no.* but$", found[0])) for found in negators)
    count -= len(re.findall(r"\b(no|not|never) (no|not|never)\b|\b(tired|sick) of no", lead))
    if count % 2 and not re.search(r"\b(just|only|find)\b( \w+)?$", lead[negators[-1].end() :]):
        if _PROVISO.search(lead, 0, negators[0].start()):  # "as long as it is not in Germany"
            return Stance.BAN
        if _CONTRAST.search(lead) and not re.search(rf"\b{WHO}\b", lead):
            return Stance.DROP
        return Stance.BAN if re.search(rf"\b({WHO}|never|who|exclud\w+|avoid|must|ban|block)\b", lead) else Stance.AVOID
    *_, marker = None, *_MARKER.finditer(f"{lead} ")
    if count and not count % 2:
        return Stance.PREFER if marker and marker["prefer"] else Stance.MUST
    if marker is None:
        return None
    return Stance.PREFER if marker["prefer"] else Stance.MUST if marker["only"] else Stance.EACH


def _with_verdict(pieces: Sequence[Piece], group: list[int], own: Stance | None, lead: str) -> Stance:
    """The rest of a thing's clause, or the next clause if that names nothing, may have the last word."""
    clauses = _clauses_after(pieces, group[-1] + 1)
    tail, sequel = next(clauses, ""), next(clauses, "")
    if _CONDITION.match(tail) and own and own.is_against:  # "drop the Germany filter"
        return Stance.ALLOW
    if re.search(r"\b(leave|take|rule|keep|count|cross|cut)$", lead) and re.match(rf"{_SUBJECT}(out|off)\b", tail):
        return Stance.ALLOW if own and own.is_against else Stance.BAN
    if re.search(r"\b(chang|switch|updat|correct)\w*( the)?$", lead) and re.match(r"(to|for|into|with) @", tail):
        return Stance.DROP
    if _THEM_OUT.match(_words(pieces[group[-1] + 1 : group[-1] + _REACH])):
        if re.match("(if|whoever|any)", lead):  # "if they do not do ERP, skip them"
            return Stance.MUST if own and own.is_against else Stance.BAN
        if pieces[group[0]].of("item"):
            return Stance.BAN
    if (found := _BOWING_OUT.match(tail)) and not (own and own.is_against):
        if pieces[group[0]].of("item") or re.search(rf"\b({WHO}|bidders?)\b", f"{lead} {found[0]}"):
            return Stance.BAN
    elif found and re.search(r"\b(outside|without|who|non)\b", lead):  # "firms outside Germany cannot bid"
        return Stance.MUST
    if pieces[group[-1]].word == NUMBER and own is None and _EXCESSIVE.match(tail):  # "over 50k is too much"
        return Stance.BAN
    if tail == "no" and own is None:  # "training yes, resale no"
        return Stance.AVOID
    tail, _, aside = tail.partition(" but ")
    asides = [words for words in (aside, sequel) if not re.search("[@#9]", words)]
    for words in (tail, *asides):
        verdict = next((stance for stance, pattern in _VERDICTS if pattern.match(words)), None)
        if words is not tail and verdict == Stance.ALLOW:  # "Germany, but it is not required"
            verdict = Stance.PREFER
        if verdict and own and own.is_against:
            # "Anyone outside Germany is out" insists on Germany; "no resellers, that is essential" stays a ban.
            doubled = (
                words is tail
                and verdict == Stance.BAN
                and re.search(rf"\b(outside|without|who|that|non|{WHO} not)\b", lead)
            )
            return Stance.MUST if doubled else own
        if verdict:
            return Stance.EACH if verdict == Stance.MUST and "only" not in words and "else" not in words else verdict
    return own or Stance.WANT


def _groups(pieces: Sequence[Piece]) -> Iterator[list[int]]:
    """The places of things that are listed together, and so share a stance."""
    things = [at for at, piece in enumerate(pieces) if piece.word in (THING, NUMBER, RANK)]
    group: list[int] = []
    for place, at in enumerate(things):
        if group and not _is_listed(pieces, group, things[place : place + _REACH]):
            yield group
            group = []
        group.append(at)
    yield from [group] * bool(group)


def _is_listed(pieces: Sequence[Piece], group: list[int], things: list[int]) -> bool:
    """Whether the first of these things goes on the group's list."""
    at, piece = things[0], pieces[things[0]]
    between = pieces[group[-1] + 1 : at]
    words, alike = _words(between), any(_kinds(pieces[one]) & _kinds(piece) for one in group[-3:])
    if any(one.stop for one in (*between, piece)) or not _JOINING.fullmatch(words):
        return False
    if not any(one.pause for one in (*between, piece)):
        if not words and any(term.value == own.field for term in pieces[at - 1].of("field") for own in piece.terms):
            return True  # "route 20"
        is_amount = NUMBER in (piece.word, pieces[group[-1]].word)
        return (alike and words != "for" and (words != "to" or is_amount) and words != "with") or (
            not is_amount and words in ("", "or", "nor", "or in")
        )
    if not alike or piece.of("item") or re.search(r"\b(and|or|nor)\b", words):
        return alike and not _has_own_verdict(pieces, at)
    # After a comma, "not Germany, France" is a correction, and "not Germany, France or Spain" a list.
    for one, following in pairwise(things):
        if not _JOINING.fullmatch(words := _words(pieces[one + 1 : following])) or pieces[following].stop:
            break
        if re.search(r"\b(and|or|nor)\b", words):
            return bool(_kinds(piece) & _kinds(pieces[following]))
    return False


def _has_own_verdict(pieces: Sequence[Piece], at: int) -> bool:
    return bool(re.match(r"(is|instead|would|can)\b", next(_clauses_after(pieces, at + 1), "")))


def _kinds(piece: Piece) -> set[str]:
    return {term.field or term.kind for term in piece.terms} if piece.word == THING else {piece.word}


def _clause_start(pieces: Sequence[Piece], at: int, least: int) -> int:
    start = at
    while start > max(least, at - _REACH) and not pieces[start].pause:
        start -= 1
    return start


def _clauses_after(pieces: Sequence[Piece], start: int) -> Iterator[str]:
    """The rest of the clause, which may be empty, and then the next ones."""
    clause: list[Piece] = []
    for piece in pieces[start : start + _REACH]:
        if piece.pause:
            yield _words(clause)
            clause = []
        clause.append(piece)
    yield _words(clause)


def _words(pieces: Sequence[Piece]) -> str:
    return " ".join(piece.word for piece in pieces)


def negated_words(pieces: Sequence[Piece]) -> Iterator[bool]:
    """By piece, whether it is among the plain words that a negation is about, as in "no laptops or printers"."""
    reach = 0
    for at, piece in enumerate(pieces):
        reach = 0 if piece.pause or piece.word in ("but", "for", "just", "only", "with", "to") else max(reach - 1, 0)
        yield bool(reach)
        if re.fullmatch(NEGATING, piece.word) and piece.word not in ("non", "outside"):
            around = _words(pieces[max(at - 1, 0) : at + 3])
            reach = 0 if _IDIOM.search(around) and piece.word != "nor" else _FAR_IN_PROSE - 1
