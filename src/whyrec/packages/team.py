"""A team of partners that together covers a request's needs."""

from dataclasses import dataclass

import numpy as np

from whyrec.corpus.attributes import plain, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.needs import Need, members_of
from whyrec.errors import QueryError, suggestion
from whyrec.explain.why import unfiltered
from whyrec.packages.bundle import over_budget
from whyrec.packages.limits import Caps, costs_of, removed
from whyrec.packages.package import STOPPED_EARLY, Package, Part, general_notes, ledgers_of, scored
from whyrec.packages.package_queries import LARGEST, TeamQuery
from whyrec.packages.team_search import TeamSearch
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import policy_for
from whyrec.runtime.arrays import Floats, Mask
from whyrec.sources.wording import listed


@dataclass(frozen=True)
class Want:
    """One value of one field, and who covers it."""

    field: str
    value: str
    wins: Floats  # by partner
    on_form: Mask
    covered: Mask

    def __str__(self) -> str:
        return f"{spoken(self.field)} {self.value}"

    def evidence(self, corpus: Corpus, partner: int) -> str:
        won = [f"won {corpus.words.count_deals(int(self.wins[partner]))}"] * bool(self.wins[partner])
        return f"{self} ({', '.join(won + ['on its form'] * bool(self.on_form[partner]))})"


def team(engine: Engine, query: TeamQuery) -> Package:
    corpus, items = engine.corpus, engine.corpus.items
    if not query.needs:
        raise QueryError("A team covers a request's needs, and none is stated. Give at least one.")
    costs, ranking = costs_of(items.attributes, query.cost, query.budget), scored(engine, query)
    if (costs.counted < 0).any():
        raise QueryError(f"A team's costs cannot be negative, but {costs.field} is for some. Choose another `cost`.")
    wants = _wants(corpus, ranking.request.asker.needs[0], query)
    policy, notes = policy_for(corpus, ranking.request, engine.rules), general_notes(engine, ranking)
    able = np.array([want.covered for want in wants]).T
    notes += costs.note(able.any(axis=1) & unfiltered(ranking))
    allowed = unfiltered(ranking) & ~costs.unknown
    covers = able & allowed[:, None]
    if bare := [want for want, met in zip(wants, covers.any(axis=0), strict=True) if not met]:
        causes = [_uncovered(corpus, want, removed(ranking, want.covered, costs), query) for want in bare]
        return Package(f"No team covers every need. {' '.join(causes)}", notes=tuple(notes))

    caps, pins = Caps(items.attributes, policy.caps), list[int]()
    for pin in (pin for pin in dict.fromkeys(policy.pins) if unfiltered(ranking)[pin]):
        if allowed[pin] and caps.admit(pin):
            pins.append(pin)
            caps.count(pin, 1)
        else:
            notes.append(f"{items.title(pin)} is pinned, but does not fit this team.")

    def search(budget: float, most: int, thrifty: bool = False) -> TeamSearch:
        spending = costs.counted if thrifty or budget < np.inf else np.zeros(len(items))
        return TeamSearch(covers, ranking.scores, spending, budget, caps, pins, most, thrifty)

    found = search(costs.ceiling, query.most)
    if found.best is None and costs.budget is not None and (cheap := search(np.inf, query.most, True)).best:
        if costs.counted[cheap.best].sum() > costs.ceiling:
            return over_budget("team", items, cheap.best, costs, cheap.proven, notes)
        found.best = cheap.best  # the first search stopped early
    if found.best is None:
        larger = search(np.inf, LARGEST).best if query.most < LARGEST else None
        return Package(_no_team(corpus, query, caps, found.proven, larger), (), tuple(notes), found.proven)

    chosen, parts = sorted(found.best, key=lambda item: (-ranking.scores[item], item)), []
    for rank, (item, why) in enumerate(zip(chosen, ledgers_of(engine, ranking, chosen), strict=True), 1):
        own = [want for want in wants if want.covered[item]]
        role = f"Covers {listed([want.evidence(corpus, item) for want in own])}" if own else "Pinned by a rule"
        refs = tuple(f"{want.field}={want.value}" for want in own)
        parts.append(Part(items.ids[item], why.text, rank, why.value, why, role, costs.of(item), refs))
    who = f"{corpus.words.count_items(len(chosen))} {'covers' if len(chosen) == 1 else 'together cover'}"
    what = {1: "the need", 2: "both needs"}.get(len(wants), f"all {len(wants):,} needs")
    text = f"{who} {what}. The team scores {ranking.scores[chosen].sum():.2f}{costs.spent(chosen)}."
    return Package(text, tuple(parts), (*notes, *[STOPPED_EARLY] * (not found.proven)), found.proven)


def _wants(corpus: Corpus, need: Need, query: TeamQuery) -> list[Want]:
    deals, forms, size = corpus.deals.attributes, corpus.items.attributes, len(corpus.items)
    for name in query.cover or ():
        if plain(name) not in map(plain, need.stated):
            raise QueryError(f"`cover` names {name!r}, which is not a need. {suggestion(name, list(need.stated))}")
    record, wants = corpus.deals.record(need.visible, 0), {}
    for name, values in need.stated.items():
        in_deals, on_forms = deals.find_field(name), forms.find_field(name)
        kind = deals.kinds[in_deals] if in_deals else forms.kinds[on_forms or ""]
        if kind in ("number", "text") if query.cover is None else plain(name) not in map(plain, query.cover):
            continue
        for value in members_of(values, deals, in_deals):
            wins = np.zeros(size)
            if in_deals:
                wins = record.tally(np.flatnonzero(deals.rows_near(in_deals, value)[: need.visible])).won
            on_form = forms.rows_near(on_forms, value) if on_forms else np.zeros(size, bool)
            want = Want(in_deals or on_forms or name, value, wins, on_form, on_form | (wins >= query.least_wins))
            wants[want.field, value.casefold()] = want
    if not wants:
        raise QueryError("No need is left to cover: numbers and texts count only if `cover` names them. Add one.")
    return list(wants.values())


def _uncovered(corpus: Corpus, want: Want, causes: list[str], query: TeamQuery) -> str:
    if causes:
        return f"All who cover {want} are left out: {'; '.join(causes)}."
    deals = f"a {corpus.words.deal}" if query.least_wins == 1 else corpus.words.count_deals(query.least_wins)
    ways = [f"has won {deals} with it"] * bool(corpus.deals.attributes.find_field(want.field))
    ways += ["has it on its form"] * bool(corpus.items.attributes.find_field(want.field))
    return f"Nobody covers {want}: no {corpus.words.item} {' or '.join(ways)}."


def _no_team(corpus: Corpus, query: TeamQuery, caps: Caps, proven: bool, larger: list[int] | None) -> str:
    within = f" with {caps}" if caps.caps else ""
    start = f"No team of at most {query.most}" if query.most < LARGEST or not caps.caps else "No team"
    text = f"{start} {'covers' if proven else 'was found that covers'} every need{within}."
    if larger:
        text += f" These {len(larger)} would: {listed([corpus.items.title(item) for item in larger])}."
    return text
