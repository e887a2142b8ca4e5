"""Read what a sentence says about the sources."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from whyrec.dialogue.intents import variety_of
from whyrec.language.english import NOT
from whyrec.language.meaning import EVERY_SOURCE, Role, Slot
from whyrec.language.spotting import NUMBER, Piece

_CUES: tuple[tuple[Role, str], ...] = (
    ("less", r"\b(not|dont) (just|only)\b|\b(overrated|tone|dial back|ease|easy on|halve)\b"),
    (
        "only",
        r"\bnothing else|\bonly thing|(nothing|everything|anything) (else )?(but|except|apart from|other than)|all (i"
        r"|we|that) (care|matter)",
    ),
    (
        "on",
        rf"\b(stop|dont|no longer) ignor|^(?!.*\b({NOT}|only|just)\b).*\b(back|again|restore|enable|(turn|switch) (@ "
        r"|the @ )?on)\b",
    ),
    (
        "less",
        r"\b(less|lower|down|reduce|decrease|downplay|downweight|deprioriti\w+|(so|too|as|that) (much|important))\b",
    ),
    ("off", rf"\b({NOT}|off|out|irrelevant|useless|meaningless|worthless|zero|unreliable|rubbish)\b"),
    (
        "only",
        r"\b(only|just|solely|purely|alone|exclusively|strictly|entirely|(rank|sort|order|go|judge)( \w+)? (by|on))\b",
    ),
    (
        "more",
        r"\b(more|most|mostly|mainly|boost|prioriti\w+|priority|focus|emphasi\w+|important|matters?|care|favou?r|up"
        r"|increase|raise|higher|heavier|heavily|extra|double|lean|key|bump|crucial|essential|critical|prefer|trust"
        r"|big deal|a lot|counts)\b",
    ),
    ("on", r"\b(use|include|count|consider)\b"),
)
_ALL_BACK = re.compile(
    r"\b(all|every)( of)?( the)? (sources?|evidence|signals?|factors?)|\b(use|consider|count|weigh) everything"
    r"|everything (back )?on\b|\b(reset|default|normal|original|usual)( the)? weight"
)
_OPPOSITE: dict[Role, Role] = {"more": "less", "less": "more", "only": "off", "on": "off"}


def steering_of(pieces: Sequence[Piece]) -> Iterator[tuple[Piece | None, Slot]]:
    """Each slot, with the piece that it uses up."""
    shape = " ".join(piece.word for piece in pieces)
    if way := variety_of(shape):
        yield None, Slot("variety", way)
    if _ALL_BACK.search(shape) and not re.search(rf"\b({NOT})\b.*\b(all|every)", shape):
        yield None, Slot("on", EVERY_SOURCE)
    role: Role | None = None
    clauses = list(_clauses(pieces))
    for clause, following in pairwise([*clauses, []]):
        words = " ".join(piece.word if piece.of("source") or piece.word != "@" else "_" for piece in clause)
        own = next((role for role, cue in _CUES if re.search(cue, words)), None)
        # "..., so leave them out" and "..., nothing else" are the verdict on what came before.
        sequel = " ".join(piece.word for piece in following)
        if "@" not in sequel and re.search(r"\b(them|it|that|those|nothing else)\b", sequel):
            own = next((role for role, cue in _CUES if re.search(cue, sequel)), own)
        if clause[0].word in ("than", "over"):
            own = _OPPOSITE.get(role or "more")
        sources = [piece for piece in clause if piece.of("source")]
        role = own or (role if re.fullmatch(r"((and|or|the|their|@) ?)+", words) else None)
        for piece in sources:
            # "Only firms with experience in cloud" is about cloud.
            # And "more than 5 wins" is a limit.
            if role and not re.search(rf"@ (in|with|of) (the )?_|{NUMBER}( \w+)? @|@ (\w+ ){{0,4}}{NUMBER}|_ @", words):
                yield piece, Slot(role, piece.of("source")[0].value)
        role = role if sources else None


def _clauses(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    clause: list[Piece] = []
    for at, piece in enumerate(pieces):
        spoken = any(one.of("source") for one in clause)
        joins = piece.word in ("and", "but", "than", "over", "not") and spoken
        before = [one.word for one in clause if not one.of("source")]
        if piece.word == "and" and set(before) <= {"the", "and"}:  # "forms and ratings do not matter"
            joins = False
        if piece.word == "not" and not any(one.of("source") for one in pieces[at:]):
            joins = False
        if clause and (piece.pause or joins):
            yield clause
            clause = []
        clause.append(piece)
    if clause:
        yield clause
