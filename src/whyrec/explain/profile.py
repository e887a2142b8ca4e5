"""One partner on a page: what it pursues and wins, where, at what size, its trend, and whom it meets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from pydantic import Field

from whyrec.corpus.attributes import figure, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.options import Options, Text
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import erased_partners
from whyrec.runtime.arrays import Ints, Mask, largest
from whyrec.sources.needs_base import is_empty_word, won_of
from whyrec.sources.wording import capital, listed, percent, period, round_period
from whyrec.tabular import Cells

PERIODS = 6
_CONTESTED = 0.02  # of the deals with several partners; if fewer have both a winner and a loser, those are teams


@dataclass(frozen=True)
class Count:
    """Some of a partner's deals."""

    name: str  # a value, the last day of a period, or an id
    deals: int
    won: int
    text: str


@dataclass(frozen=True)
class Rival(Count):
    lost: int  # of the deals in which they met, those that the rival won


@dataclass(frozen=True)
class Size:
    """Of the deals that it won; or pursued, if it won none. The middle half lies from `low` to `high`."""

    low: float
    median: float
    high: float
    largest: float
    text: str


@dataclass(frozen=True, repr=False)
class Profile(Answer):
    item: str
    title: str
    text: str
    deals: int
    won: int
    form: dict[str, list[str]]
    fields: dict[str, list[Count]]  # of the deals, with its commonest values
    sizes: dict[str, Size]
    trend: list[Count]  # the latest period last
    rivals: list[Rival]
    teams_with: list[Count]  # partners
    works_for: list[Count]  # users
    notes: list[str]

    def sections(self) -> Iterator[tuple[str, list[str]]]:
        """Headings, each with its lines."""
        lines = {"Form": [f"{capital(spoken(name))}: {listed(values)}" for name, values in self.form.items()]}
        lines |= {f"By {spoken(name)}": [count.text for count in counts] for name, counts in self.fields.items()}
        lines |= {capital(spoken(name)): [size.text] for name, size in self.sizes.items()}
        groups: dict[str, Sequence[Count]] = {
            "Trend": self.trend,
            "Usual rivals": self.rivals,
            "Teams with": self.teams_with,
            "Works for": self.works_for,
        }
        lines |= {heading: [count.text for count in counts] for heading, counts in groups.items()}
        return ((heading, own) for heading, own in lines.items() if own)

    def _cells(self) -> Cells:
        others = [(name, getattr(self, name)) for name in ("trend", "rivals", "teams_with", "works_for")]
        groups: list[tuple[str, Sequence[Count]]] = [*self.fields.items(), *others]
        rows = [(by, count.name, count.deals, count.won, count.text) for by, counts in groups for count in counts]
        return Cells({"by": str, "name": str, "deals": int, "won": int, "text": str}, rows)

    def rows(self) -> list[str]:
        sections = (line for heading, own in self.sections() for line in (heading, *(f"  {line}" for line in own)))
        return [self.title, self.text, *sections]


class ProfileQuery(Options):
    item: Text = Field(description="An item's id or title.")
    k: int = Field(5, ge=1, description="The most lines under each heading.")


def profile(engine: Engine, query: ProfileQuery) -> Profile:
    name, k = query.item, query.k
    if engine.is_guarded:
        raise QueryError("A profile counts single deals and names users, which a guarded model may not do.")
    corpus, deals, forms = engine.corpus, engine.corpus.deals, engine.corpus.items.attributes
    item = corpus.items.place(
        name, absent={*map(corpus.items.ids.__getitem__, erased_partners(corpus, engine.overlay))}
    )
    rows = deals.rows_of(item, len(deals))
    rows = rows[~np.isin(deals.user[rows], engine.overlay.absent(corpus.users))]
    form = {field: forms.exact(item, field) for field in forms.fields if field != "title"}
    absent = {item, *engine.overlay.absent(corpus.items), *np.flatnonzero(corpus.sensitive)}
    rivals, teams = _company(corpus, item, rows, absent, k)
    notes = ["It is hidden, so no list has it."] * (item in engine.overlay.absent(corpus.items))
    if teams and deals.win_rate == 1:
        notes.append("The data lists only winners, so those that it teams with may just have shared an award with it.")
    return Profile(
        corpus.items.ids[item],
        corpus.items.title(item),
        _summary(corpus, item, rows),
        len(rows),
        int(deals.won[rows].sum()),
        {field: values for field, values in form.items() if values},
        _fields(corpus, rows, k),
        dict(_sizes(corpus, rows)),
        _trend(corpus, rows),
        rivals,
        teams,
        _customers(engine, rows, k),
        notes,
    )


def _summary(corpus: Corpus, item: int, rows: Ints) -> str:
    deals, words = corpus.deals, corpus.words
    if not len(deals):
        return f"{capital(words.count_users(corpus.quoted.taker_counts.item(item)))} {words.took} {corpus.this}."
    if not len(rows):
        return f"It has no {words.deals} on record, so it is matched on its form."
    text = won_of(corpus, won := int(deals.won[rows].sum()), len(rows))
    if deals.win_rate < 1:
        text += f" ({percent(won / len(rows))}, where {percent(deals.win_rate)} is usual)"
    first, last = _day(deals.time[rows[0]]), _day(deals.time[rows[-1]])
    return f"{text}{(f', from {first} to {last}' if first != last else f', on {first}') * bool(deals.span_days)}."


def _count(corpus: Corpus, name: str, label: str, won: Mask, more: str = "") -> Count:
    tally = won_of(corpus, int(won.sum()), len(won)) if len(won) else f"No {corpus.words.deals}"
    return Count(name, len(won), int(won.sum()), f"{label}: {tally[0].lower()}{tally[1:]}{more}")


def _fields(corpus: Corpus, rows: Ints, k: int) -> dict[str, list[Count]]:
    deals, known, found = corpus.deals, corpus.deals.attributes, dict[str, list[Count]]()
    place, features = known.of_rows(rows)
    counts, holders = np.bincount(features, minlength=len(known.values)), np.diff(known.holders.indptr)
    for name in (name for name in known.fields if name not in known.numbers):
        span, own = known.span(name), []
        telling = counts[span.start : span.stop].astype(float)
        if known.kinds[name] == "text":  # the commonest words are those of every deal
            telling *= np.log(len(deals) / holders[span.start : span.stop].clip(1))
            telling[[at for at in np.flatnonzero(telling) if is_empty_word(known.values[span[at]])]] = 0
        for feature in (span[at] for at in largest(telling, k).tolist() if telling[at]):
            share, usual = counts[feature] / len(rows), holders[feature] / len(deals)
            more = f" ({percent(share)} of its work, where {percent(usual)} is usual)"
            won = deals.won[rows[place[features == feature]]]
            own.append(_count(corpus, known.values[feature], known.values[feature], won, more))
        found |= {name: own} if own else {}
    return found


def _sizes(corpus: Corpus, rows: Ints) -> Iterator[tuple[str, Size]]:
    won = rows[corpus.deals.won[rows]]
    for name, numbers in corpus.deals.attributes.numbers.items():
        if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():  # a yes or no has no size
            continue
        own = numbers[won if len(won) else rows]
        if len(own := own[~np.isnan(own)]):
            low, median, high, most = np.quantile(own, (0.25, 0.5, 0.75, 1), method="nearest").tolist()
            text = f"Its {'wins' if len(won) else corpus.words.deals} are typically {figure(median)}"
            spread = f"; half lie from {figure(low)} to {figure(high)}, and the largest is {figure(most)}"
            yield name, Size(low, median, high, most, text + spread * (len(own) > 3))


def _trend(corpus: Corpus, rows: Ints) -> list[Count]:
    """Equal periods, back from the end of the data to its first deal."""
    deals, counts = corpus.deals, list[Count]()
    if not (len(rows) and deals.span_days >= PERIODS):
        return counts
    days = min(round_period(deals.span_days / PERIODS), 365)
    ago = ((deals.time[-1] - deals.time[rows]) // (days * DAY)).astype(int)
    for back in range(min(ago.max(), PERIODS - 1, int(deals.span_days / days + 0.05) - 1), -1, -1):
        end = _day(deals.time[-1] - back * days * DAY)
        counts.append(_count(corpus, end, f"The {period(days)} to {end}", deals.won[rows[ago == back]]))
    return counts


def _company(corpus: Corpus, item: int, rows: Ints, absent: set[int], k: int) -> tuple[list[Rival], list[Count]]:
    """Those in the same deals are its team if all in a deal fare alike, and else its rivals."""
    deals, items, words = corpus.deals, corpus.items, corpus.words
    wins, entries = np.bincount(deals.deal, deals.won), np.bincount(deals.deal)
    are_teams = np.count_nonzero((wins > 0) & (wins < entries)) <= _CONTESTED * np.count_nonzero(entries > 1)
    theirs = np.flatnonzero(np.isin(deals.deal, deals.deal[rows]) & ~np.isin(deals.partner, list(absent)))
    it_won = np.isin(deals.deal[theirs], deals.deal[rows[deals.won[rows]]])
    together = (it_won & deals.won[theirs]) | are_teams
    rivals, teams = [], []
    for other, own in _commonest(deals.partner[theirs], ~together, k):
        met, won, lost = int(own.sum()), int(it_won[own].sum()), int(deals.won[theirs[own]].sum())
        text = f"{items.title(other)}: met in {words.count_deals(met)}, of which it won {won:,} and they {lost:,}"
        rivals.append(Rival(items.ids[other], met, won, text, lost))
    for other, own in _commonest(deals.partner[theirs], together, k):
        teams.append(_count(corpus, items.ids[other], items.title(other), it_won[own], " together"))
    return rivals, sorted([*teams, *_ventures(corpus, item, absent)], key=lambda count: -count.deals)[:k]


def _ventures(corpus: Corpus, item: int, absent: set[int]) -> Iterator[Count]:
    """A joint venture goes by its members' names, as in `Ash Paving/Elm Bridges`."""
    items, deals, own = corpus.items, corpus.deals, corpus.items.title(item).casefold()
    for other in range(len(items)):
        members = [member.strip().casefold() for member in items.title(other).split("/")]
        if len(members) > 1 and own in members and other not in absent:
            label = f"In the joint venture {items.title(other)}"
            yield _count(corpus, items.ids[other], label, deals.won[deals.rows_of(other, len(deals))])


def _customers(engine: Engine, rows: Ints, k: int) -> list[Count]:
    corpus, user = engine.corpus, engine.corpus.deals.user[rows]
    nameable = np.append(~corpus.private, False)[user]
    return [
        _count(corpus, corpus.users.ids[other], corpus.users.title(other), corpus.deals.won[rows[own]])
        for other, own in _commonest(user, nameable, k)
    ]


def _commonest(others: Ints, counted: Mask, k: int) -> Iterator[tuple[int, Mask]]:
    """Each with its entries."""
    counts = np.bincount(others[counted])
    return ((other, counted & (others == other)) for other in largest(counts, k).tolist() if counts[other])


def _day(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
