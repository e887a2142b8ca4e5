"""What a refresh asks of a new export and a new model, with nobody there to look."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.corpus.replay import replay
from whyrec.data.reading import Reading
from whyrec.errors import QueryError
from whyrec.feedback import Feedback
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, scramble
from whyrec.service.cut_short import falls, repeats, share_lost
from whyrec.service.freshness import Check
from whyrec.training.validation_sets import FEWEST_QUESTIONS, LIKED, drawn
from whyrec.validation.bootstrap import paired, resampled_means
from whyrec.validation.ranking_metrics import ranking_metrics

MOST_LOST = 0.05  # of the old model's records; returns and deleted accounts take some
QUESTIONS, ANSWERS_EACH, K = 150, 5, 10
RECENT = 0.12  # the latest share of the pairs, and of the deals
LEAST_KEPT = 0.75  # of the old model's NDCG
Question = tuple[Query, set[str]]  # with its right answers


def check_columns(old: Reading, new: Reading) -> Check:
    """The reader guesses anew, and would do without a column that it no longer recognises."""
    now = {table.table: table for table in new.tables}
    used = {name for table in new.tables for name in (*table.columns.values(), *table.attributes)}
    faults = []
    for table in old.tables:
        if (own := now.get(table.table)) is None:
            faults.append(f"there is no {table.table} table, which came from {table.origin}")
            continue
        for role, name in table.columns.items():
            if role not in own.columns:
                faults.append(f"{table.table} no longer have the column {name!r}, which gave their {role}")
            elif own.columns[role] != name:
                faults.append(f"the {role} of {table.table} would come from {own.columns[role]!r}, not {name!r}")
        faults += [f"{table.table} no longer have the column {name!r}" for name in table.attributes if name not in used]
    return _check("columns", faults, "Every column is still there.")


def check_rows(old: Model, reading: Reading, corpus: Corpus, feedback: Sequence[Feedback]) -> Check:
    """Stricter than a fit, which takes other data, since a person chose it."""
    faults = falls(old, reading, corpus, feedback) + repeats(old, reading, corpus)
    ends = corpus.period[1], old.engine.corpus.period[1]
    if 0 < ends[0] < ends[1] - DAY:
        day, last = (f"{datetime.fromtimestamp(end, UTC):%Y-%m-%d}" for end in ends)
        faults.append(f"the latest row is of {day}, where the last export's was of {last}")
    if (lost := share_lost(old, corpus, feedback)) > MOST_LOST:
        faults.append(f"{lost:.0%} of the last export's records are missing")
    return _check("rows", faults, f"The export holds {1 - lost:.1%} of the last one's records.")


def check_accuracy(old: Model, new: Model) -> Check:
    """Both name the latest items of some users, from the rest of their histories; and the latest deals' winners.

    The new model has learned from those, so this shows one that is broken, and not which of two sound ones is better.
    """
    questions = [*_latest_items(old, new), *_latest_deals(new.engine.corpus)]
    if len(questions) < FEWEST_QUESTIONS:
        return Check("accuracy", True, "There are too few recent events to compare the models on.")
    means = resampled_means(np.array([_ndcg(model.engine, questions) for model in (old, new)]))
    before, after = means[:, 0]
    is_worse = after < LEAST_KEPT * before and paired(means[1], means[0]).high < 0
    cases = f"On {len(questions)} recent cases that it has learned from"
    return Check("accuracy", not is_worse, f"{cases}, the new model has NDCG {after:.3f}, and the old {before:.3f}.")


def _latest_items(old: Model, new: Model) -> list[Question]:
    """Of users whom both know, so that a flood of new accounts cannot set the answers."""
    before, corpus = old.engine.corpus, new.engine.corpus
    past, hidden = corpus.histories, corpus.items.known(new.engine.overlay.hidden)
    was = np.array([-1 if (at := before.users.find(id_)) is None else at for id_ in corpus.users.ids])
    can_ask = (np.diff(past.starts) > 1) & corpus.on_record & (was >= 0) & (np.diff(before.histories.starts)[was] > 0)
    liked = np.flatnonzero(past.held & (past.strength >= LIKED) & can_ask[past.row] & ~np.isin(past.item, hidden))
    if not len(liked):
        return []
    recent = liked[past.first[liked] >= np.quantile(past.first[liked], 1 - RECENT)]
    if len(np.unique(past.row[unseen := recent[past.first[recent] > before.now]])) >= FEWEST_QUESTIONS:
        recent = unseen
    questions, rows = [], past.row[recent]
    for user in drawn(np.unique(rows), QUESTIONS).tolist():
        own = recent[rows.searchsorted(user) : rows.searchsorted(user, "right")]
        most = min(ANSWERS_EACH, int(past.starts[user + 1] - past.starts[user]) // 2)
        latest = own[np.lexsort((scramble(past.item[own])[: len(own)], -past.first[own]))[:most]]
        answers = {corpus.items.ids[item] for item in past.item[latest]}
        questions.append((Query(user=corpus.users.ids[user], k=K, offer="new"), answers))
    return questions


def _latest_deals(corpus: Corpus) -> list[Question]:
    replayed = replay(corpus, int(len(corpus.deals) * (1 - RECENT)), QUESTIONS) if len(corpus.deals) else []
    return [
        (Query(needs=dict(past.need.stated), k=K), {corpus.items.ids[winner] for winner in past.winners})
        for past in replayed
    ]


def _ndcg(engine: Engine, questions: list[Question]) -> Floats:
    corpus, lists = engine.corpus, []
    for query, answers in questions:
        own = engine.resolve(query).block.histories.item if query.user else ()
        without = tuple(sorted(answers.intersection(corpus.items.ids[item] for item in own)))
        asked = query.model_copy(update={"without": without, "weights": dict.fromkeys(engine.remotes, 0)})
        try:
            lists.append([corpus.items.ids[item] for item in next(engine.rank_all([asked])).listed])
        except QueryError:  # its sources or its rules cannot answer this one
            lists.append([])
    return ranking_metrics(lists, [answers for _, answers in questions], K, len(corpus.items))["ndcg"]


def _check(name: Literal["columns", "rows"], faults: list[str], otherwise: str) -> Check:
    words = "; ".join(faults[:5]) + f"; and {len(faults) - 5} more" * (len(faults) > 5)
    return Check(name, not faults, f"In the new export, {words}." if faults else otherwise)
