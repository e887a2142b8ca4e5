"""A deal that the partner won although it was harder: “a larger deal, in a county they knew less well”."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import isnan

from whyrec.corpus.attributes import figure, spoken
from whyrec.corpus.words import Words
from whyrec.errors import QueryError
from whyrec.explain.naming import capital
from whyrec.explain.styles.deal_cases import Archive
from whyrec.explain.styles.telling import part, told
from whyrec.query import Precedent
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints
from whyrec.sources.wording import listed

STYLE = "precedents"
USUAL_METHOD: Precedent = "eor"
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


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    corpus, query, asker = engine.corpus, ranking.request.query, ranking.request.asker
    attributes = corpus.deals.attributes
    if not len(corpus.deals) or not attributes.fields:
        raise QueryError("The precedents style needs past deals with fields such as size. Fit with a deals table.")
    if not asker.needs or not any(map(attributes.find_field, query.needs)):
        raise QueryError(f"The precedents style compares deals. State a need in one of {', '.join(attributes.fields)}.")
    archive = Archive(corpus.deals, asker)
    return [_tell(archive, item, query.precedent or USUAL_METHOD, corpus.words) for item in items.tolist()]


def _tell(archive: Archive, partner: int, method: Precedent, words: Words) -> Reason:
    rows, deals = archive.rows_of(partner), archive.deals
    if not deals.won[rows].any():
        return told(STYLE, f"No precedent: they have won no {words.deals} on record")
    if not (archive.wanted or archive.need.numbers):
        return told(STYLE, f"No precedent: too few past {words.deals} have the values asked for")
    cases = archive.cases(rows)
    case = cases.precedent(method)
    contrasts = _contrasts(archive, rows, case, words)
    if not contrasts:
        return told(STYLE, f"No precedent: none of their wins can be compared with this {words.deal}")

    parts = [contrast.detail for contrast in contrasts]
    if (miss := cases.nearest_miss) is not None and (lost := _contrasts(archive, rows, miss, words)):
        text = f"Nearest miss: {_sentence(archive, rows[miss], 'lost', lost, words)}"
        parts.append(part("feature", "nearest_miss", text, similarity=round(float(cases.closeness[miss]), 4)))
    if len(cases.voters) > 1:
        won, count = int(cases.agrees[cases.voters].sum()), len(cases.voters)
        text = f"They won {won or 'none'} of their {count} most similar {words.deals}"
        parts.append(part("feature", "nearest", text, won=won, deals=count, vote=round(cases.support, 4)))
    text = capital(_sentence(archive, rows[case], "won", contrasts, words))
    if newer := [contrast.newer for contrast in contrasts if contrast.newer]:
        text += f", when they knew {listed(newer)} less well"
    return told(STYLE, text, parts, method=method, similarity=round(float(cases.closeness[case]), 4))


def _sentence(archive: Archive, row: int, verb: str, contrasts: list[Contrast], words: Words) -> str:
    deals = archive.deals
    when = f"in {(_EPOCH + timedelta(seconds=float(deals.time[row]))).year} " if deals.span_days else ""
    adjective = next((f"{contrast.adjective} " for contrast in contrasts if contrast.adjective), "")
    clauses = [contrast.clause for contrast in contrasts if contrast.clause]
    if shared := [clause.removeprefix("with ") for clause in clauses if clause.startswith("with ")]:
        clauses = [*(clause for clause in clauses if not clause.startswith("with ")), f"with {listed(shared)}"]
    deal = _a(f"{adjective}{words.deal}") + " of yours" * bool(archive.own[row])
    return f"{when}they {verb} {deal} {', '.join(clauses)}".strip()


def _contrasts(archive: Archive, rows: Ints, case: int, words: Words) -> list[Contrast]:
    sizes = [name for name in archive.need.numbers if _SIZES & set(spoken(name).split())]
    found = [_number(archive, rows, case, name, name in sizes[:1]) for name in archive.need.numbers]
    for name in archive.wanted:
        is_category = archive.deals.attributes.kinds[name] == "category"
        found.append(_category(archive, rows, case, name, words) if is_category else _set(archive, rows, case, name))
    return [contrast for contrast in found if contrast]


def _number(archive: Archive, rows: Ints, case: int, name: str, is_size: bool) -> Contrast | None:
    then, now = float(archive.deals.attributes.numbers[name][rows[case]]), archive.need.numbers[name]
    if isnan(then):
        return None
    # An exact figure could single out another company's deal.
    own = archive.own[rows[case]]
    shown = then if own else float(f"{then:.2g}")
    step = 0 if abs(then - now) <= ALIKE * abs(now) else 1 if then > now else -1
    text = f"{capital(spoken(name))}: {'' if own else 'about '}{figure(shown)} then, {figure(now)} now"
    if harder := step == archive.number(rows, name).harder == -1:
        text += "; they lose more often when it is lower"
    detail = part("feature", name, text, then=shown, now=now)
    if is_size:
        return Contrast(detail, adjective=("smaller", "similar-sized", "larger")[step + 1] + ", harder-to-win" * harder)
    return Contrast(detail, f"with {('lower', 'about the same', 'higher')[step + 1]} {spoken(name)}")


def _category(archive: Archive, rows: Ints, case: int, name: str, words: Words) -> Contrast | None:
    attributes, wanted = archive.deals.attributes, archive.wanted[name]
    features = archive.values(rows[[case]], name)[1].tolist()
    if not features:
        return None
    feature, counts = features[0], archive.familiarity(rows, name)
    then, now = int(counts[case]), int(counts[-1])
    clause, label = attributes.qualifier(feature), f"{capital(spoken(name))}: {attributes.values[feature]}"
    behind = f"{words.count_deals(then)} {'behind them then' if archive.deals.span_days else 'besides'}"
    if wanted == [feature]:
        text = f"{label} in both; they had {behind}, and have {now:,} now"
        clause = clause if clause.startswith("in ") else f"with the same {spoken(name)}"
    else:
        asked = " or ".join(attributes.values[at] for at in wanted)
        text = f"{label}, with {behind}; they have {now:,} now for {asked}"
    if then < LESS_WELL * now and feature not in wanted:
        is_place = clause.startswith("in ")
        clause = f"in {_a(spoken(name))} they knew less well" if is_place else f"{clause} (less familiar to them)"
    newer = attributes.values[feature] * (then < LESS_WELL * now and feature in wanted and archive.deals.span_days > 0)
    return Contrast(part("feature", attributes.ref(feature), text, then=then, now=now), clause, newer=newer)


def _set(archive: Archive, rows: Ints, case: int, name: str) -> Contrast | None:
    """Only what the request itself says is named, since the rest of a text may tell whose deal it was."""
    attributes, wanted = archive.deals.attributes, archive.wanted[name]
    features = archive.values(rows[[case]], name)[1].tolist()
    if not features:
        return None
    common = [feature for feature in wanted if feature in features]
    values = [attributes.values[feature] for feature in common]
    text = f"{capital(spoken(name))}: " + (f"also had {listed(values)}" if common else "had none of what is asked for")
    how = "the same" if len(common) == len(wanted) else "some of the same" if common else "other"
    return Contrast(part("feature", name, text, shared=len(common), of=len(wanted)), f"with {how} {spoken(name)}")


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"
