"""What each of a pick's reasons can be checked against: the asker's own rows, and the counts that it quotes."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.histories import DAY
from whyrec.explain.naming import nameable, yours
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import Request
from whyrec.reason import Entry
from whyrec.sources.similar_deals import SimilarDeals
from whyrec.sources.wording import capital, listed

MOST_ROWS = 1000
Row = dict[str, float | str]

# What a fact counts, by its key or by a kind of reason and its key.
_NAMES = {
    "times": "times that {you} {took} {lead}",
    "rating": "{your} rating of {lead}",
    "items.of": "{users} who {took} {lead}",
    "both": "{users} who {took} both {lead} and this",
    "items.users": "{users} who {took} this after {lead}",
    "families.users": "{users} who {took} this, and something in each of those named last",
    "takers": "{users} who {took} this",
    "everyone": "{users} who {took} anything",
    "ratio": "times the usual rate",
    "days": "days counted, up to the end of the data",
    "users": "{users} counted",
    "of": "out of",
    "demand.users": "{users} who {took} this in that time",
    "top": "at most so many {items} had as many {users} in that time",
    "crowd.of": "{users} with a history like {yours}",
    "crowd.users": "{users} with such a history who {took} this",
    "profile.of": "{users} with that profile",
    "profile.users": "{users} with that profile who {took} this",
    "ratings.rating": "its mean rating",
    "ratings.users": "{users} who rated it",
    "average": "the mean of all ratings",
    "context.times": "times that it was taken in that situation",
    "context.of": "times that it was taken in all",
    "orders": "separate orders of it",
    "activity.items": "{items} that {you} {took} in that time",
    "deals.share": "the share of its own {deals} that are such",
    "word": "the word in common",
    "resemblance": "how alike their descriptions are, from 0 to 1",
    "days_since": "days since the last order",
    "gap_days": "days between orders",
    "usual_gap_days": "days between others' orders",
    "came_back": "{users} who ordered it again",
    "deals": "{deals} that it pursued",
    "won": "{deals} that it won",
    "nearest": "most similar {deals} counted",
    "standing": "the share of its peers that a past newcomer outdid",
    "usual": "the usual share",
    "accepted": "requests that it accepted",
    "connections.users": "{users} that asked it",
    "you_want": "how well it suits {them}",
    "they_want": "how likely it is to want this too",
    "orders.share": "the share of its {users} who came back for it",
    "overlap": "the share of the need that its form meets",
    "line_value": "the value of a typical line",
}


@dataclass(frozen=True)
class Count:
    fact: str
    text: str
    value: float | str


@dataclass(frozen=True)
class Support:
    """For one reason. Each row has a `text`; the latest come first, and `more` counts those left off.

    One of the asker's events has `item`, `title` and `did`, with `time`, `quantity` and `rating`
    where they are known. A deal has `outcome`, `time`, and the fields in the reason's `refs`.
    """

    counts: tuple[Count, ...]
    rows: tuple[Row, ...]
    more: int

    def lines(self, most: int = 10) -> Iterator[str]:
        for count in self.counts:
            yield f"{count.text}: {count.value if isinstance(count.value, str) else f'{count.value:,.10g}'}"
        yield from (str(row["text"]) for row in self.rows[:most])
        if rest := len(self.rows[most:]) + self.more:
            yield f"and {rest:,} more row{'s' * (rest != 1)}"

    def to_dict(self) -> dict[str, Any]:
        return {"counts": list(map(asdict, self.counts)), "rows": list(self.rows), "more": self.more}


@dataclass(frozen=True)
class Checker:
    """For one item of one request."""

    engine: Engine
    request: Request
    item: int

    def support(self, entry: Entry) -> Support:
        finders = {"deals": self._deals, "record": self._deals, "precedents": self._precedents}
        rows = list(finders.get(entry.kind, self._own_rows)(entry))
        rows.sort(key=lambda row: str(row.get("time", "")), reverse=True)
        return Support(tuple(self._counts(entry)), tuple(rows[:MOST_ROWS]), max(len(rows) - MOST_ROWS, 0))

    def _counts(self, entry: Entry) -> Iterator[Count]:
        corpus, voice, facts = self.engine.corpus, self.request.block.voice, dict(entry.facts)
        kind = "items" if entry.kind == "families" and "users" not in facts else entry.kind
        lead = str(facts.pop("item", entry.refs[0] if entry.refs else ""))
        if kind == "items" and (place := corpus.items.find(lead)) is not None:
            lead = corpus.described(place)
        if "both" in facts and "ratio" in facts and not self.engine.is_guarded:
            facts |= {"takers": corpus.quoted.taker_counts.item(self.item), "everyone": corpus.quoted.active_users}
        words = dict(vars(corpus.words), **voice._asdict(), lead=lead, yours=yours(voice))
        for fact, value in facts.items():
            if entry.kind == "families" and fact in entry.refs:
                field, _, family = fact.partition("=")
                text = f"{corpus.words.items} that {voice.you} {corpus.words.took} with {spoken(field)} {family}"
            else:
                name = _NAMES.get(f"{kind}.{fact}") or _NAMES.get(fact)
                text = name.format_map(words) if name else spoken(fact)
            yield Count(fact, capital(text), value)

    def _own_rows(self, entry: Entry) -> Iterator[Row]:
        corpus, block = self.engine.corpus, self.request.block
        past = block.histories
        if block.about_item:  # its history is nobody's
            return
        if entry.kind == "items":
            meant = np.isin(past.item, corpus.items.known(entry.refs))
        elif entry.kind == "families" and (families := corpus.families):
            features = families.feature[past.item]
            named = [own for own in np.unique(features[features >= 0]) if families.known.ref(own) in entry.refs]
            meant = np.isin(features, named) & past.taken & (past.strength > 0) & (past.item != self.item)
        elif entry.kind == "activity":
            meant = past.held & (past.last > corpus.now - float(entry.facts.get("days", np.inf)) * DAY)
        else:
            meant = (past.item == self.item) & (entry.kind in ("orders", "before"))
        for at in np.flatnonzero(meant & nameable(self.engine)[past.item]).tolist():
            yield from self._events(at)

    def _events(self, at: int) -> Iterator[Row]:
        """Single events where the model keeps them, and else the pair's one entry in the history."""
        corpus, block, query = self.engine.corpus, self.request.block, self.request.query
        past, item = block.histories, block.histories.item.item(at)
        if item in map(corpus.items.place, (*query.history, *query.dislikes, *query.ratings)):
            row = self._row(item, past.kind.item(at), past.strength.item(at), past.rating.item(at), 0)
            yield row | {"text": f"{row['text']}, as the request states"}
            return
        exported, folded = ([], []) if item in block.changes else corpus.lines_of(block.users.item(0), item)
        for event in (*exported, *folded):
            rating = np.nan if event.rating is None else event.rating
            row = self._row(item, event.kind, event.strength, rating, event.time or 0, event.quantity < 0)
            if event.quantity != 1:
                row |= {"quantity": abs(event.quantity), "text": f"{row['text']}, quantity {abs(event.quantity):,g}"}
            yield row
        if not (exported or folded):
            row = self._row(item, past.kind.item(at), past.strength.item(at), past.rating.item(at), past.last.item(at))
            if (times := past.times.item(at)) > 1:
                row |= {"times": times, "text": f"{row['text']}, the latest of {times:,} times"}
                if corpus.now:
                    first = _moment(past.first.item(at))
                    row |= {"first": first, "text": f"{row['text']} since {first[:10]}"}
            yield row

    def _row(self, item: int, kind: int, strength: float, rating: float, time: float, returned: bool = False) -> Row:
        corpus = self.engine.corpus
        usual = "disliked" if strength < 0 else corpus.words.took if strength >= 1 else "looked at"
        did = "returned" if returned else "rated" if rating == rating else corpus.signals.widest.verbs[kind] or usual
        row: Row = {"item": corpus.items.ids[item], "title": corpus.title(item), "did": did}
        text = f"{capital(did)} {corpus.described(item)}"
        if rating == rating:
            row["rating"], text = rating, f"{text} {rating:g}"
        return _dated(row, text, time if corpus.now else 0)

    def _deals(self, entry: Entry) -> Iterator[Row]:
        """A partner's deals say only what the reason is about, so that none tells who asked."""
        deals, block = self.engine.corpus.deals, self.request.block
        if self.engine.is_guarded or not block.needs:  # one deal is one stranger's
            return
        rows = deals.rows_of(self.item, visible := block.needs[0].visible)
        rows = rows[~np.isin(deals.user[rows], block.erased)]
        if days := entry.facts.get("days"):
            rows = rows[deals.time[rows] > deals.time[visible - 1] - float(days) * DAY]
        known, noun = deals.attributes, self.engine.corpus.words.deal
        for row in rows.tolist():
            held = [feature for feature in known.of_row(row).tolist() if known.ref(feature) in entry.refs]
            if held or not entry.refs:
                outcome = "won" if deals.won[row] else "not won"
                text = f"{capital(noun)} {outcome}" + (f": {listed(list(map(known.phrase, held)))}" if held else "")
                values: Row = {known.field_of(feature): known.values[feature] for feature in held}
                yield _dated(values | {"outcome": outcome}, text, deals.time.item(row))

    def _precedents(self, entry: Entry) -> Iterator[Row]:
        """The most similar deals, whoever won them; or, if it has none of those, the partner's own similar ones."""
        if source := SimilarDeals.among(self.engine.sources):
            told = source.precedents(self.request.block)
            for deal, outcome in told.counted(self.item, int(entry.facts.get("nearest", 0))):
                time = self.engine.corpus.deals.time.item(told.past.firsts[deal])
                yield _dated(
                    {"outcome": "won" if outcome == "won" else "not won"},
                    f"{capital(outcome)}: {told.subject(deal)}",
                    time,
                )


def _dated(row: Row, text: str, seconds: float) -> Row:
    if not seconds:
        return row | {"text": text}
    return row | {"time": (moment := _moment(seconds)), "text": f"{moment[:10]}  {text}"}


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
