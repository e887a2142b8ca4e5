"""A deal that the partner won although it was harder: “a larger deal, in a county they knew less well”.

Harder is a higher number, or a value that the partner had met less often. The query's `precedent` chooses the win:

- `eor`, the default: of the 10 most similar deals, the one that lies best on the harder side (Doyle and others, 2004).
- `sim_miss`: the most like the nearest lost deal (KLEOR; Cummins and Bridge, 2006).
- `global_sim`: the same, among those nearer to the request than that loss is.
- `attr_sim`: the one that lies between the request and that loss in the most fields.

Its `facts` are `method` and `similarity`. Its parts are the fields, the `nearest_miss` and the vote of the 3 `nearest`
deals. Another company's deal has no name or id, its date is cut to the year, and its numbers to two digits.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import isnan

import numpy as np

from whyrec.corpus.attributes import figure, spoken
from whyrec.errors import QueryError
from whyrec.explain.styles.base import Explainer, part
from whyrec.explain.styles.cases import Cases, Number, Symbols
from whyrec.query import Precedent
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, row_numbers, sparse
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.wording import capital, listed

USUAL_METHOD: Precedent = "eor"
FAMILIARITY = 0.5  # its weight, where a stated field has 1
CLEAR = 2  # standard errors
ALIKE = 0.1  # numbers that differ by less than this part are about the same
LESS_WELL = 0.5  # a category is known less well below this part of the present count
_SIZES = {"size", "amount", "value", "budget", "revenue"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Contrast:
    """How a past deal differs from the request in one field."""

    detail: Reason
    clause: str = ""  # follows "a deal"
    adjective: str = ""  # goes before it
    newer: str = ""  # a value that both have, and that the partner then knew less well


class PrecedentsExplainer(Explainer):
    """`rows` are one partner's deals, and a `case` is an index among them."""

    def prepare(self) -> None:
        self.deals, self.attributes = deals, attributes = self.corpus.deals, self.corpus.deals.attributes
        if not len(deals) or not attributes.fields:
            raise QueryError("The precedents style needs past deals with fields such as size. Fit with a deals table.")
        if not self.block.needs or not any(map(attributes.find_field, self.query.needs)):
            fields = ", ".join(attributes.fields)
            raise QueryError(f"The precedents style compares deals. State a need in one of {fields}.")
        self.need = need = self.block.needs[0]
        self.usable = (np.arange(len(deals)) < need.visible) & ~np.isin(deals.user, self.block.erased)
        self.own = (deals.user >= 0) & (deals.user == self.block.users[0])
        self.safe = self._safe_features()
        stated = {name: [at for at in features if self.safe[at]] for name, features in need.deal.items()}
        self.wanted = {name: features for name, features in stated.items() if features and name not in need.numbers}

    def _safe_features(self) -> Mask:
        """A value that one or two other companies have, such as a name, would point to them."""
        deals, holders = self.deals, self.attributes.holders
        strangers = (self.usable & ~self.own)[holders.indices]
        rows, features = holders.indices[strangers], row_numbers(holders.indptr)[strangers]
        companies = np.where(deals.user >= 0, deals.user, -1 - deals.deal)[rows].astype(np.int64)
        counts = np.zeros(holders.shape[0], int)
        for _ in range(SMALLEST_CROWD):  # count one company for each feature, and strike it out
            struck = np.zeros(len(counts), np.int64)
            struck[features] = companies
            counts[features] += 1
            left = companies != struck[features]
            features, companies = features[left], companies[left]
        return np.isin(counts, (0, SMALLEST_CROWD))

    def explain(self, at: int, item: int) -> Reason:
        rows = self.deals.rows_of(item, self.need.visible)[::-1]  # so that a tie goes to the fresher deal
        rows, words, method = rows[self.usable[rows]], self.words, self.query.precedent or USUAL_METHOD
        if not self.deals.won[rows].any():
            return self.reason(f"No precedent: they have won no {words.deals} on record")
        if not (self.wanted or self.need.numbers):
            return self.reason(f"No precedent: too few past {words.deals} have the values asked for")
        cases = self._cases(rows)
        case = cases.precedent(method)
        if not (contrasts := self._contrasts(rows, case)):
            return self.reason(f"No precedent: none of their wins can be compared with this {words.deal}")

        parts = [contrast.detail for contrast in contrasts]
        if (miss := cases.nearest_miss) is not None and (lost := self._contrasts(rows, miss)):
            text = f"Nearest miss: {self._sentence(rows[miss], 'lost', lost)}"
            parts.append(part("feature", "nearest_miss", text, similarity=round(float(cases.closeness[miss]), 4)))
        if len(cases.voters) > 1:
            won, count = int(cases.agrees[cases.voters].sum()), len(cases.voters)
            text = f"They won {won or 'none'} of their {count} most similar {words.deals}"
            parts.append(part("feature", "nearest", text, won=won, deals=count, vote=round(cases.support, 4)))
        text = capital(self._sentence(rows[case], "won", contrasts))
        if newer := [contrast.newer for contrast in contrasts if contrast.newer]:
            text += f", when they knew {listed(newer)} less well"
        return self.reason(text, parts, method=method, similarity=round(float(cases.closeness[case]), 4))

    def _cases(self, rows: Ints) -> Cases:
        attributes: list[Number | Symbols] = [self._number(rows, name) for name in self.need.numbers]
        for name, wanted in self.wanted.items():
            at, features = self._values(rows, name)
            at, features = np.append(at, [len(rows)] * len(wanted)), np.append(features, wanted)
            attributes.append(Symbols(sparse(np.ones(len(at)), at, features, (len(rows) + 1, len(self.safe)))))
            if self.attributes.kinds[name] == "category":
                attributes.append(Number(np.log1p(self._familiarity(rows, name)), -1, FAMILIARITY))
        return Cases(attributes, self.deals.won[rows])

    def _values(self, rows: Ints, name: str) -> tuple[Ints, Ints]:
        """For each safe value of a field in these rows: the case, and the feature."""
        (at, features), span = self.attributes.of_rows(rows), self.attributes.span(name)
        kept = (features >= span.start) & (features < span.stop) & self.safe[features]
        return at[kept], features[kept]

    def _familiarity(self, rows: Ints, name: str) -> Floats:
        """For each deal and then for the request: how many of these deals had its category before it."""
        at, features = self._values(rows, name)
        moments = self.deals.moment[rows[at]] if self.deals.span_days else np.zeros(len(at), int)
        starts = features.astype(np.int64) << 32
        keys = np.sort(starts + moments)
        # Without times there is no before, so all the other deals count.
        ends = keys.searchsorted(starts + moments) if self.deals.span_days else keys.searchsorted(starts, "right") - 1
        counts = np.full(len(rows) + 1, np.nan)
        counts[at] = ends - keys.searchsorted(starts)
        counts[-1] = np.isin(features, self.wanted[name]).sum()
        return counts

    def _number(self, rows: Ints, name: str) -> Number:
        """On a log scale. Higher is taken to be harder, unless the partner clearly loses more of the lower."""
        values = np.arcsinh(np.append(self.attributes.numbers[name][rows], self.need.numbers[name]))
        known = ~np.isnan(values[:-1])
        won, lost = (values[:-1][known & (self.deals.won[rows] == outcome)] for outcome in (True, False))
        if min(len(won), len(lost)) < SMALLEST_CROWD:
            return Number(values, 1)
        error = np.sqrt(won.var(ddof=1) / len(won) + lost.var(ddof=1) / len(lost))
        return Number(values, -1 if won.mean() - lost.mean() > CLEAR * error else 1)

    def _sentence(self, row: int, verb: str, contrasts: list[Contrast]) -> str:
        when = f"in {(_EPOCH + timedelta(seconds=float(self.deals.time[row]))).year} " if self.deals.span_days else ""
        adjective = next((f"{contrast.adjective} " for contrast in contrasts if contrast.adjective), "")
        clauses = [contrast.clause for contrast in contrasts if contrast.clause]
        if shared := [clause.removeprefix("with ") for clause in clauses if clause.startswith("with ")]:
            clauses = [*(clause for clause in clauses if not clause.startswith("with ")), f"with {listed(shared)}"]
        deal = _a(f"{adjective}{self.words.deal}") + " of yours" * bool(self.own[row])
        return f"{when}they {verb} {deal} {', '.join(clauses)}".strip()

    def _contrasts(self, rows: Ints, case: int) -> list[Contrast]:
        size = next((name for name in self.need.numbers if _SIZES & set(spoken(name).split())), None)
        known = (name for name in self.need.numbers if not isnan(self.attributes.numbers[name][rows[case]]))
        found = [self._in_number(rows, case, name, name == size) for name in known]
        for name in self.wanted:
            if had := self._values(rows[[case]], name)[1].tolist():
                is_category = self.attributes.kinds[name] == "category"
                found.append(self._in_category(rows, case, name, had[0]) if is_category else self._in_set(name, had))
        return found

    def _in_number(self, rows: Ints, case: int, name: str, is_size: bool) -> Contrast:
        then, now, own = float(self.attributes.numbers[name][rows[case]]), self.need.numbers[name], self.own[rows[case]]
        shown = then if own else float(f"{then:.2g}")  # an exact figure could single out another company's deal
        step = 0 if abs(then - now) <= ALIKE * abs(now) else 1 if then > now else -1
        text = f"{capital(spoken(name))}: {'' if own else 'about '}{figure(shown)} then, {figure(now)} now"
        if harder := step == self._number(rows, name).harder == -1:
            text += "; they lose more often when it is lower"
        detail = part("feature", name, text, then=shown, now=now)
        if is_size:
            size = ("smaller", "similar-sized", "larger")[step + 1]
            return Contrast(detail, adjective=size + ", harder-to-win" * harder)
        return Contrast(detail, f"with {('lower', 'about the same', 'higher')[step + 1]} {spoken(name)}")

    def _in_category(self, rows: Ints, case: int, name: str, feature: int) -> Contrast:
        attributes, wanted, counts = self.attributes, self.wanted[name], self._familiarity(rows, name)
        then, now, timed = int(counts[case]), int(counts[-1]), self.deals.span_days > 0
        clause, label = attributes.qualifier(feature), f"{capital(spoken(name))}: {attributes.values[feature]}"
        behind = f"{self.words.count_deals(then)} {'behind them then' if timed else 'besides'}"
        if wanted == [feature]:
            text = f"{label} in both; they had {behind}, and have {now:,} now"
            clause = clause if clause.startswith("in ") else f"with the same {spoken(name)}"
        else:
            asked = " or ".join(attributes.values[at] for at in wanted)
            text = f"{label}, with {behind}; they have {now:,} now for {asked}"
        if then < LESS_WELL * now and feature not in wanted:
            is_place = clause.startswith("in ")
            clause = f"in {_a(spoken(name))} they knew less well" if is_place else f"{clause} (less familiar to them)"
        newer = attributes.values[feature] * (then < LESS_WELL * now and feature in wanted and timed)
        return Contrast(part("feature", attributes.ref(feature), text, then=then, now=now), clause, newer=newer)

    def _in_set(self, name: str, features: list[int]) -> Contrast:
        """Only what the request itself says is named, since the rest of a text may tell whose deal it was."""
        wanted = self.wanted[name]
        common = [self.attributes.values[feature] for feature in wanted if feature in features]
        had = f"also had {listed(common)}" if common else "had none of what is asked for"
        how = "the same" if len(common) == len(wanted) else "some of the same" if common else "other"
        detail = part("feature", name, f"{capital(spoken(name))}: {had}", shared=len(common), of=len(wanted))
        return Contrast(detail, f"with {how} {spoken(name)}")


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"
