"""From a text to its meaning."""

import re
from collections.abc import Collection, Sequence

from whyrec.dialogue.intents import AFRESH, intents_of
from whyrec.dialogue.steering import steering_of
from whyrec.dialogue.subjects import read_subjects
from whyrec.language.corrections import corrected
from whyrec.language.lexicon import Lexicon
from whyrec.language.meaning import STEERING, Intent, Meaning, Slot
from whyrec.language.reading import Reader
from whyrec.language.spotting import pieces_of
from whyrec.language.statements import read_changes, read_words
from whyrec.language.vocabulary import Vocabulary

_ABOUT_ITEMS = ("compare", "why_not", "audience", "detail", "why")


def parse(text: str, vocabulary: Vocabulary, lexicons: Sequence[Lexicon], listed: Collection[str] = ()) -> Meaning:
    """`lexicons` have the words that this speaker may use. Of several items with a name, a `listed` one is meant."""
    pieces = pieces_of(text, lexicons, vocabulary.glossary)
    request = Reader(pieces, vocabulary, listed)
    intents = intents_of(request.shape)
    for piece, slot in steering_of(pieces):
        request.add(piece, slot)
    read_changes(request)
    if set(intents) <= {"show", "what_if"} and not any(slot.role in STEERING for slot in request.slots):
        read_words(request, text)
    stated = bool(request.slots or request.doubts)

    def meaning(intent: Intent, reader: Reader, afresh: bool = False) -> Meaning:
        slots, unmet = corrected(reader) if reader is request else dict.fromkeys(reader.slots), reader.unmet(text)
        unread, doubt = tuple(dict.fromkeys((*unmet, *reader.unread(text)))), next(iter(reader.doubts), None)
        return Meaning(intent, tuple(slots), doubt, unread, bool(unmet), afresh)

    afresh = bool(re.search(AFRESH, request.shape)) and not any(
        slot.role in (*STEERING, "clear") for slot in request.slots
    )
    if afresh:
        return meaning("ask", request, afresh) if stated else Meaning("reset")
    if "undo" in intents and not stated:  # "scratch that, blockchain" wants more than an undo
        unread = () if "undo" in request.shape else request.unread(text)
        return Meaning("unknown" if unread else "undo", unread=unread)
    if "what_if" in intents and (stated or "what if" in request.shape):
        return meaning("what_if", request)
    question = Reader(pieces, vocabulary, listed)
    read_subjects(question)
    subjects = sum(slot.role != "user" for slot in question.slots) + len(question.doubts)
    changes = [slot for slot in request.slots if slot.role != "item"]
    if any(slot.role == "rival" for slot in changes):
        return meaning("ask", request)
    for intent in (intent for intent in intents if intent in _ABOUT_ITEMS):
        if intent == "audience" and (vocabulary.for_requests or not subjects):
            continue
        if intent == "compare" and subjects < 2 and not re.search(r"\b(compare|it|that|them|they)\b", request.shape):
            continue
        if subjects or not changes or request.shape.startswith("why"):
            return meaning(intent, question)
    sure = stated or not request.unread(text)
    if subjects and not changes and not any(doubt.terms[0].kind != "item" for doubt in request.doubts) and sure:
        return meaning("compare" if subjects == 2 else "why", question)
    if stated:
        steers = not request.doubts and all(slot.role in STEERING for slot in request.slots)
        return meaning("steer" if steers else "ask", request)
    if sources := [term.value for piece in pieces for term in piece.of("source")]:  # "what is trending?"
        request.add(None, Slot("more", sources[0]))
        return meaning("steer", request)
    unread = request.unread(text)
    plain: Intent = next((intent for intent in intents if intent not in (*_ABOUT_ITEMS, "what_if")), "unknown")
    return Meaning("unknown" if unread and plain in ("show", "more", "yes") else plain, unread=unread)
