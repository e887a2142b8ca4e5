"""Lists of reorders, judged apart from new items: they are far easier to get right."""

import numpy as np
import polars as pl

from whyrec.data.pairs import net_of_returns
from whyrec.evaluation.baselines import most_frequent
from whyrec.evaluation.contenders import Contender, alone, serve
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Reorders
from whyrec.evaluation.scoring import score_lists
from whyrec.evaluation.settings import EvaluationSettings
from whyrec.evaluation.splitting import FEWEST_QUESTIONS, Split
from whyrec.query import Query
from whyrec.ranking.blend import DUE
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import scramble
from whyrec.runtime.progress import Progress
from whyrec.training.validation_sets import LIKED
from whyrec.validation.splits import PAIR


def score_reorders(engine: Engine, split: Split, settings: EvaluationSettings, progress: Progress) -> Reorders | None:
    """None unless the split is by time, and enough users took again something that they had."""
    if split.later is None or DUE not in engine.sources:
        return None
    taken = net_of_returns(split.later).filter(_is_an_order()).select(PAIR).unique()
    again = _had_before(engine, taken).group_by("user").agg(pl.col("item").sort()).sort("user")
    if again.height < FEWEST_QUESTIONS:
        return None
    draws = scramble(settings.seed, 1, np.arange(again.height))[: again.height]
    questions = [
        Question(Query(user=user, offer="reorders", k=settings.k), items, [True] * len(items), [None] * len(items))
        for user, items in again[np.sort(np.argsort(draws)[: settings.max_users])].iter_rows()
    ]
    contenders = [
        Contender("blend", "blend", engine),
        Contender("their most frequent items", "baseline", most_frequent(engine)),
        Contender(f"{DUE} alone", "alone", alone(engine, DUE), DUE),
    ]
    served = serve(contenders, questions, progress)[0]
    return Reorders(again.height, len(questions), score_lists(served, questions, engine.corpus, settings, False))


def _is_an_order() -> pl.Expr:
    return pl.col("strength") >= pl.when(pl.col("rating").is_null()).then(1).otherwise(LIKED)


def _had_before(engine: Engine, pairs: pl.DataFrame) -> pl.DataFrame:
    corpus, past = engine.corpus, engine.corpus.histories
    users, items = pl.Series(corpus.users.ids), pl.Series(corpus.items.ids)
    had = pl.DataFrame({"user": users.gather(past.row[past.taken]), "item": items.gather(past.item[past.taken])})
    return pairs.join(had, on=PAIR, how="semi")
