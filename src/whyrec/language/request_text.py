"""A request in free text, such as an e-mail or a tender, as the fields of a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from whyrec.corpus.attributes import plain
from whyrec.corpus.corpus import Corpus
from whyrec.language.corrections import corrected
from whyrec.language.editing import Editor
from whyrec.language.lexicon import Lexicon
from whyrec.language.meaning import Meaning
from whyrec.language.reading import Reader
from whyrec.language.spotting import pieces_of
from whyrec.language.statements import read_changes, read_words
from whyrec.language.vocabulary import Vocabulary
from whyrec.query import Query
from whyrec.sources.wording import capital, listed

MOST_SLOTS = 60
# Prose cannot steer, size or point into a list: "top 3" and "more experience" are about something else there.
_NOT_IN_PROSE = ("clear", "rank", "restore", "lack", "like", "k")


@dataclass(frozen=True)
class Understood:
    query: Query  # with what the text says in place of the text
    fields: dict[str, Any]  # what the text alone says, as JSON
    notes: list[str]


def meaning_of(text: str, vocabulary: Vocabulary, lexicons: Sequence[Lexicon]) -> Meaning:
    """It asks nothing back: of several things that a phrase may mean, the commonest value is taken, and no name."""
    reader = Reader(pieces_of(text, lexicons, vocabulary.glossary, in_prose=True), vocabulary, in_prose=True)
    read_changes(reader)
    read_words(reader, text)
    slots = [slot for slot in corrected(reader) if slot.role not in _NOT_IN_PROSE and slot.field != "rank"]
    if vocabulary.for_requests:  # a tender's dates are deadlines, not the situation of its asker
        slots = [slot for slot in slots if vocabulary.targets.get(slot.field) != "context"]
    return Meaning("ask" if slots else "unknown", tuple(slots[:MOST_SLOTS]), unread=reader.unmet(text), afresh=True)


def understand(query: Query, corpus: Corpus, vocabulary: Vocabulary, is_owner: bool) -> Understood:
    """What the query states itself overrules the text, field by field, so that a misreading can be put right.

    Only the data's owner may name a user in it, or rivals, whose strengths can rest on a single deal.
    """
    asks = is_owner and query.user is None
    meaning = meaning_of(query.text or "", vocabulary, [vocabulary.lexicon, *[vocabulary.users] * asks])
    stated = {plain(name) for own in (query.needs, query.where, query.attributes, query.context) for name in own}
    stated |= {plain(twin) for name in vocabulary.targets if plain(name) in stated for twin in vocabulary.twins(name)}
    slots = [slot for slot in meaning.slots if plain(slot.field) not in stated and (is_owner or slot.role != "rival")]
    read, words = Editor(Query(), corpus, vocabulary).apply(slots)
    fields: dict[str, Any] = {"text": None}
    for name, own in read.stated().items():
        given = getattr(query, name)
        if own and own != Query.model_fields[name].default:
            fields[name] = (
                own | given if isinstance(own, dict) else given + own if given and name != "only" else given or own
            )
    notes = [f"Understood: {capital(words)}".removesuffix(".") + "."] if words else []
    if meaning.unread:
        notes.append(f"Not understood, so no condition: {quoted(meaning.unread)}.")
    if not meaning.slots:
        notes.append("Nothing in the text is a value, an amount or a word that the data has, so it changes nothing.")
    return Understood(query.model_copy(update=fields), read.as_json(), notes)


def quoted(words: Sequence[str]) -> str:
    return listed([f"“{word[:40]}”" for word in words[:5]])
