"""A pick's reasons by evidence: the ledger's terms, pooled across sources by what they point at."""

from collections.abc import Iterable, Iterator
from math import fsum
from typing import NamedTuple

from whyrec.reason import GENERAL, MOST_ENTRIES, MOST_REFS, Entry
from whyrec.sources.base import SMALLEST_CROWD, AnySource, Said, Terms
from whyrec.sources.wording import listed

SLIGHT = 0.03  # of a pick's evidence; less is no reason, unless there is no other
_AGAINST = "Against it: "


class Term(NamedTuple):
    """A part of a score, and words that may stand for it."""

    value: float
    topic: str
    said: Said
    source: AnySource | None = None
    claim: int = 0  # among the terms of one subject, the highest is quoted; then the largest


def terms_of(source: AnySource, terms: Terms, value: float) -> Iterator[Term]:
    """A line's terms in proportion, but for those about too few people."""
    topic, values = source.topic, terms.values.tolist()
    if terms.headline and (not values or terms.headline.side is not None):
        yield Term(value, topic, terms.headline)
    elif (total := sum(values)) * value > 0:
        for at, own in enumerate(values):
            if own and (terms.crowds is None or terms.crowds.item(at) >= SMALLEST_CROWD):
                said = terms.say(at)
                yield Term(own * value / total, said.topic or topic, said, source, -(at < terms.background))


def pooled(terms: Iterable[Term]) -> list[Entry]:
    """Terms pool by `ref`, or else by topic. A subject is named only if a fact of it points the way that it counts."""
    subjects: dict[object, list[Term]] = {}
    for term in terms:
        subjects.setdefault((term.topic,) if term.said.ref is None or term.said.topic else term.said.ref, []).append(
            term
        )
    topics: dict[tuple[str, bool], list[tuple[float, Term, object]]] = {}
    for subject, own in subjects.items():
        value, best = sum([term.value for term in own]), None
        for term in own:
            side = term.value if term.said.side is None else term.said.side
            if side * value > 0 and (best is None or (term.claim, abs(term.value)) > (best.claim, abs(best.value))):
                best = term
        if best:
            topics.setdefault((best.topic, value > 0), []).append((value, best, subject))
    return [_entry(topic, named) for (topic, _), named in topics.items()]


def _entry(topic: str, named: list[tuple[float, Term, object]]) -> Entry:
    named.sort(key=lambda one: -abs(one[0]))
    value, lead, _ = named[0]
    if len(named) > 1:
        named = [one for one in named[:MOST_REFS] if abs(one[0]) >= abs(value) / 10]
    text = lead.said.text
    if others := [
        term.said.mention or str(subject).partition("=")[2] or term.said.text for _, term, subject in named[1:]
    ]:
        also = lead.source.also[value < 0].format_map(vars(lead.source.corpus.words)) if lead.source else "also"
        text += f"; {also} {listed(others)}"
    refs = tuple([subject for _, _, subject in named if isinstance(subject, str)])
    return Entry(topic, refs, sum([one[0] for one in named]), text, lead.said.facts)


def shortlist(entries: list[Entry], score: float, evidence: float, rest: str) -> tuple[Entry, ...]:
    """The largest few, in the order in which to say them, and a remainder that makes up the score."""
    entries.sort(key=lambda entry: -abs(entry.value))
    kept = [entry for entry in entries if abs(entry.value) >= SLIGHT * evidence or entry.kind == "rule"]
    if not any(entry.value > 0 for entry in kept):
        kept[:0] = [entry for entry in entries if entry.value > 0][:1]
    # A pick's own orders say most about it, and what is true of every pick of the list least.
    kept = sorted(kept, key=lambda entry: entry.kind in GENERAL)[:MOST_ENTRIES]
    kept.sort(key=lambda entry: (entry.value < 0, entry.kind in GENERAL, entry.kind != "orders"))
    for entry in kept:
        if entry.value < 0 and entry.kind not in ("rule", "value"):
            entry.text = _AGAINST + entry.text
    left = score - fsum([entry.value for entry in kept])
    return (*kept, Entry("remainder", (), left, rest, {})) if abs(left) > 1e-9 else tuple(kept)
