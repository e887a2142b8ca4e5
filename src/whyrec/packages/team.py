"""A team of partners that together covers a request's needs."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec.corpus.attributes import plain, spoken
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.needs import Need, members_of
from whyrec.errors import QueryError, suggestion
from whyrec.packages.package import Package
from whyrec.packages.package_queries import LARGEST, TeamQuery
from whyrec.packages.packer import Packer
from whyrec.packages.team_search import TeamSearch
from whyrec.ranking.engine import Engine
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

    def ref(self) -> str:
        return f"{self.field}={self.value}"

    def evidence(self, corpus: Corpus, partner: int) -> str:
        won = [f"won {corpus.words.count_deals(int(self.wins[partner]))}"] * bool(self.wins[partner])
        return f"{self} ({', '.join(won + ['on its form'] * bool(self.on_form[partner]))})"


def team(engine: Engine, query: TeamQuery) -> Package:
    query = engine.spelled_out(query)
    if not query.needs:
        raise QueryError("A team covers a request's needs, and none is stated. Give at least one.")
    corpus, packer = engine.corpus, Packer(engine, query, query.cost, query.budget)
    scores, caps = packer.ranking.scores, packer.caps
    if (packer.costs < 0).any():
        raise QueryError(f"A team's costs cannot be negative, but {packer.field} is for some. Choose another `cost`.")
    wants = _wants(corpus, packer.ranking.request.block.needs[0], query)
    able = np.array([want.covered for want in wants]).T
    packer.note_unpriced(able.sum(axis=1) > 0)
    covers = able & (packer.allowed & ~packer.unpriced)[:, None]
    if bare := [want for want, met in zip(wants, covers.any(axis=0), strict=True) if not met]:
        causes = [_uncovered(corpus, want, packer.removed(want.covered), query) for want in bare]
        return packer.none(f"No team covers every need. {' '.join(causes)}")

    pins = []
    for pin in packer.pins:
        if not packer.unpriced[pin] and caps.admit(pin):
            pins.append(pin)
            caps.count(pin, 1)
        else:
            packer.notes.append(f"{corpus.items.title(pin)} is pinned, but does not fit this team.")
    search = TeamSearch(covers, scores, packer.costs, packer.ceiling, caps, pins, query.most)
    if search.best is None and query.budget is not None:
        cheap = TeamSearch(covers, scores, packer.costs, np.inf, caps, pins, query.most, thrifty=True)
        if cheap.best and not packer.affords(cheap.best):
            return packer.over_budget("team", cheap.best, cheap.proven)
        search.best = cheap.best  # if there is one, the first search stopped early
    if search.best is None:
        text = f"No team of at most {query.most}" if query.most < LARGEST or not caps.caps else "No team"
        text += f" {'covers' if search.proven else 'was found that covers'} every need"
        text += f" with {caps}." if caps.caps else "."
        free = np.zeros(len(scores))
        if query.most < LARGEST and (larger := TeamSearch(covers, scores, free, np.inf, caps, pins, LARGEST).best):
            text += f" These {len(larger)} would: {listed([corpus.items.title(item) for item in larger])}."
        return packer.none(text, search.proven)

    chosen = packer.best_first(search.best)
    met = [[want for want in wants if want.covered[item]] for item in chosen]
    evidence = [[want.evidence(corpus, item) for want in own] for item, own in zip(chosen, met, strict=True)]
    parts = packer.parts(chosen, [f"Covers {listed(own)}" if own else "Pinned by a rule" for own in evidence])
    parts = [replace(part, covers=tuple(map(Want.ref, own))) for part, own in zip(parts, met, strict=True)]
    who = f"{corpus.words.count_items(len(chosen))} {'covers' if len(chosen) == 1 else 'together cover'}"
    what = {1: "the need", 2: "both needs"}.get(len(wants), f"all {len(wants):,} needs")
    return packer.found(f"{who} {what}. The team scores {scores[chosen].sum():.2f}", chosen, parts, search.proven)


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


def _uncovered(corpus: Corpus, want: Want, causes: str, query: TeamQuery) -> str:
    if causes:
        return f"All who cover {want} are left out: {causes}."
    deals = f"a {corpus.words.deal}" if query.least_wins == 1 else corpus.words.count_deals(query.least_wins)
    ways = [f"has won {deals} with it"] * bool(corpus.deals.attributes.find_field(want.field))
    ways += ["has it on its form"] * bool(corpus.items.attributes.find_field(want.field))
    return f"Nobody covers {want}: no {corpus.words.item} {' or '.join(ways)}."
