"""A pick's reasons by evidence: the ledger's terms, pooled across sources by what they point at."""

from dataclasses import dataclass
from math import fsum

from whyrec.reason import GENERAL, MOST_ENTRIES, MOST_REFS, Entry
from whyrec.sources.base import SMALLEST_CROWD, AnySource, Said, Terms
from whyrec.sources.wording import listed

SLIGHT = 0.03  # of a pick's evidence; less is no reason, unless there is no other
_ORDER = {"orders": -1, "precedents": -1, "newcomer": 1, **dict.fromkeys(GENERAL, 1)}
_AGAINST = "Against it: "


@dataclass(slots=True)
class Subject:
    """What some terms point at, and for each side the strongest term whose words take that side."""

    ref: str | None
    value: float
    quoted: list[tuple[tuple[int, float], Said, str, AnySource | None] | None]  # for, and against


class Pool(dict[object, Subject]):
    """One pick's terms by subject: their `ref`, or else their topic."""

    def add(self, value: float, said: Said, topic: str, source: AnySource | None = None, claim: int = 0) -> None:
        """Among a subject's terms, that of the highest `claim` is quoted; then the largest."""
        ref, topic = None if said.topic else said.ref, said.topic or topic
        if (subject := self.get(key := ref or (topic,))) is None:
            subject = self[key] = Subject(ref, 0.0, [None, None])
        subject.value += value
        if side := value if said.side is None else said.side:
            best, strength = subject.quoted[side < 0], (claim, abs(value))
            if best is None or strength > best[0]:
                subject.quoted[side < 0] = strength, said, topic, source

    def add_line(self, value: float, terms: Terms, source: AnySource) -> None:
        """Its terms in proportion, but for those about too few people."""
        values, crowds = terms.values.tolist(), terms.crowds
        if terms.headline and (not values or terms.headline.side is not None):
            self.add(value, terms.headline, source.topic)
        elif (total := sum(values)) * value > 0:
            for at, own in enumerate(values):
                if own and (crowds is None or crowds.item(at) >= SMALLEST_CROWD):
                    self.add(own * value / total, terms.say(at), source.topic, source, -(at < terms.background))

    def entries(self, weak: bool = True) -> list[Entry]:
        """One for each topic and side. A subject is named only if a fact of it points the way that it counts.

        If no other speaks for the pick, a `weak` fact may.
        """
        entries: dict[tuple[str, bool], Entry] = {}
        further: dict[tuple[str, bool], tuple[str, float, list[Said]]] = {}
        named = [(own, quoted) for own in self.values() if own.value and (quoted := own.quoted[own.value < 0])]
        named.sort(key=lambda pair: (not pair[1][1].leads, -abs(pair[0].value)))
        leads: dict[tuple[str, bool], Said] = {}
        for subject, (_, said, topic, source) in named:
            value, refs = subject.value, (subject.ref,) if subject.ref else ()
            if (entry := entries.get(key := (topic, value < 0))) is None:
                if said.leads or (weak and value > 0 and all(against for _, against in entries)):
                    entries[key], leads[key] = Entry(topic, refs, value, said.text, said.facts), said
                continue
            also = source.also[value < 0].format_map(vars(source.corpus.words)) if source else "also"
            _, lead, mentions = further.setdefault(key, (also, entry.value, []))
            if len(mentions) < MOST_REFS - 1 and value / lead >= 0.1 and (said.leads or not leads[key].leads):
                mentions.append(said)
                entry.refs, entry.value = entry.refs + refs, entry.value + value
        for key, (also, _, mentions) in further.items():
            if others := _mentioned(mentions, leads[key]):
                entries[key].text += f"; {also} {others}"
        return list(entries.values())


def _mentioned(mentions: list[Said], lead: Said) -> str:
    """`deals involving A and B, and deals in Kent`. Nothing is said twice."""
    by_opening: dict[str, dict[str, None]] = {}
    for said in mentions:
        if not said.mention or (said.opening, said.mention) != (lead.opening, lead.mention):
            mention = said.mention or (said.ref or "").partition("=")[2] or said.text
            by_opening.setdefault(said.opening, {})[mention] = None
    groups = [f"{opening} {listed([*own])}".lstrip() for opening, own in by_opening.items()]
    return f"{', '.join(groups[:-1])}, and {groups[-1]}" if groups[1:] else "".join(groups)


def _size(part: Subject | Entry) -> float:
    return abs(part.value)


def shortlist(entries: list[Entry], score: float, evidence: float, rest: str) -> tuple[Entry, ...]:
    """The largest few, in the order in which to say them, and a remainder that makes up the score."""
    entries.sort(key=_size, reverse=True)
    strongest, kept = True, []
    for entry in entries:
        if abs(entry.value) >= SLIGHT * evidence or entry.kind == "rule" or (strongest and entry.value > 0):
            kept.append(entry)
            strongest &= entry.value < 0
    if len(kept) > MOST_ENTRIES:
        kept = sorted(kept, key=lambda entry: entry.kind in GENERAL)[:MOST_ENTRIES]
    # A pick's own orders say most about it, and what is true of every pick of the list least.
    kept.sort(key=lambda entry: 2 if entry.value < 0 else _ORDER.get(entry.kind, 0))
    for entry in kept:
        if entry.value < 0 and entry.kind not in ("rule", "value"):
            entry.text = _AGAINST + entry.text
    left = score - fsum([entry.value for entry in kept])
    return (*kept, Entry("remainder", (), left, rest, {})) if abs(left) > 1e-9 else tuple(kept)
