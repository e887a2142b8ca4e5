"""Split the data, fit on one part, and test on the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from whyrec.data.reading import Reading
from whyrec.errors import ConfigError
from whyrec.evaluation.compared import FAIRNESS, Compared, named_tables, read_compared, serve_compared
from whyrec.evaluation.contenders import Contender, contenders_for, serve
from whyrec.evaluation.fidelity import score_fidelity
from whyrec.evaluation.page import Evaluation
from whyrec.evaluation.predictions import score_ratings, score_wins
from whyrec.evaluation.purchases import score_purchases
from whyrec.evaluation.questions import sample_questions
from whyrec.evaluation.records import read_records
from whyrec.evaluation.reorders import score_reorders
from whyrec.evaluation.results import Row, Setup
from whyrec.evaluation.rivals import check_rivals, fit_rivals
from whyrec.evaluation.scoring import score_lists
from whyrec.evaluation.settings import EvaluationSettings, SplitFields, take_settings
from whyrec.evaluation.splitting import Split, split_records
from whyrec.evaluation.tradeoff import score_tradeoff
from whyrec.evaluation.verdict import best_baseline, verdict, verdict_on_reorders
from whyrec.model.fit import Location, gather, prepare
from whyrec.model.keywords import Data
from whyrec.model.model import Model
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.runtime.progress import Progress, shows_progress, silent
from whyrec.sources.own_factors import OwnFactors
from whyrec.sources.wording import listed
from whyrec.training.config import Config
from whyrec.training.fitting import fit_engine

SITUATIONS = {"deals": "request", "cold": "newcomer"}
_SEEN = (
    "Factors that are trained already may have seen the held-out data. To test them, give `factors` a function that "
    "trains them."
)


@shows_progress
def evaluate(
    data: Data | None = None,
    *,
    config: Location | Mapping[str, Any] | None = None,
    compare: Data | Sequence[Data] | Mapping[str, Data] | None = None,
    progress: Progress = silent,
    **given: Unpack[SplitFields],
) -> Evaluation:
    """Test what `fit` would learn from the same arguments, on data that it has not seen.

    Also takes `split`, `k`, `test_share`, `max_users`, `baselines` and `seed`.

    `compare` takes other systems' lists: a frame, files, or either by name. A table has `user` (for deals, `request`),
    `item`, and a `rank` or a `score`. `training_part` gives what such a system may learn from, and whom to ask.
    `factors` that are trained already may have seen the answers, and are left out; a function is trained anew.
    """
    (settings, rest), tables = take_settings(given), named_tables(compare)
    progress("Reading", 0, 1)
    split, fitting, reading = read_split(data, config, rest, settings)
    compared = [read_compared(name, table, split, settings, reading) for name, table in tables.items()]
    notes = list(split.notes)
    if fitting.remotes:
        notes.append(f"Left out, as a remote may have seen the held-out data: {listed(list(fitting.remotes))}.")
    if (own := split.training.own_model) and own.trained:
        split, fitting = replace(split, training=replace(split.training, own_model=None)), _without_factors(fitting)
        notes.append(f"The factors were left out. {_SEEN}")
    check_rivals(settings.baselines, SITUATIONS.get(split.name, "history"))
    engine, report = fit_engine(split.training, _without_remotes(fitting), progress, ablate=True)
    model = Model(replace(engine, overlay=replace(engine.overlay, heeds_stock=False)), report)
    rivals = fit_rivals(settings.baselines, split.training, fitting, progress)
    with single_threaded_blas():
        return _examine(model, rivals, compared, split, settings, progress, notes)


def read_split(
    data: Data | None,
    config: Location | Mapping[str, Any] | None,
    given: Mapping[str, Any],
    settings: EvaluationSettings,
) -> tuple[Split, Config, Reading]:
    whole, fitting = prepare(data, config, given)  # also refuses whatever `fit` would refuse
    folder, _, frames = gather(data, config, given)
    split = split_records(read_records(folder, fitting, frames, whole.marks), settings, fitting.signals)
    return replace(split, training=replace(split.training, own_model=whole.own_model)), fitting, whole.reading


def _without_factors(config: Config) -> Config:
    sources = config.sources and tuple(name for name in config.sources if name != OwnFactors.name)
    if sources == ():
        raise ConfigError(_SEEN)
    weights = {name: factor for name, factor in config.weights.items() if name != OwnFactors.name}
    return config.model_copy(update={"sources": sources, "weights": weights})


def _without_remotes(config: Config) -> Config:
    weights = {name: factor for name, factor in config.weights.items() if name not in config.remotes}
    return config.model_copy(update={"remotes": {}, "weights": weights})


def _examine(
    model: Model,
    rivals: list[Contender],
    compared: list[Compared],
    split: Split,
    settings: EvaluationSettings,
    progress: Progress,
    notes: list[str],
) -> Evaluation:
    corpus, for_deals, seed = model.engine.corpus, split.name == "deals", settings.seed
    questions, eligible = sample_questions(split, corpus, settings, pl.col("right"))
    contenders = [*contenders_for(model, SITUATIONS.get(split.name, "history")), *rivals]
    served, refusals = serve(contenders, questions, progress)
    notes += [f"{count:,} questions were refused, and score 0: {why}" for why, count in refusals.most_common(3)]
    notes += [FAIRNESS] * bool(compared)
    for other in compared:
        if other.name in (one.name for one in contenders):
            other = replace(other, name=f"{other.name} (compared)")
        lists, remarks = serve_compared(other, model.engine, questions)
        served.insert(1, lists)
        notes += remarks
    progress("Measuring", 0, 1)
    rows = score_lists(served, questions, corpus, settings, for_deals)
    if empty := rows[0].empty_lists:
        notes.append(f"{empty:,} of the blend's lists are empty, and score 0.")
    answers = [item for question in questions for item in question.answers]
    if unseen := sum(corpus.items.find(item) is None for item in answers):
        notes.append(f"{unseen:,} of the {len(answers):,} right answers are not in the training data: all misses.")

    # Forecasts are judged on disappointments too, so their samples are not limited to right answers.
    having = pl.col("right" if for_deals else "rating").is_not_null()
    forecast = sample_questions(split, corpus, settings, having)[0]
    reorders = score_reorders(model.engine, split, settings, progress)
    setup = Setup(
        split=split.name,
        held_out=split.held_out,
        k=settings.k,
        seed=seed,
        training_rows=(split.training.deals if for_deals else split.training.events).height,
        test_rows=split.test.height,
        catalogue=len(corpus.items),
        askers="deals" if for_deals else "users",
        eligible=eligible,
        scored=len(questions),
    )
    return Evaluation(
        setup=setup,
        rows=_in_order(rows),
        best_baseline=best_baseline(rows).name,
        verdict=verdict(rows, settings.k) + verdict_on_reorders(reorders, settings.k),
        reorders=reorders,
        tradeoff=score_tradeoff(model.engine, questions, progress),
        ratings=None if for_deals else score_ratings(model, forecast, seed, progress),
        wins=score_wins(model, forecast, seed, progress) if for_deals else None,
        purchases=score_purchases(model.engine, split.later, settings.max_users, seed, progress),
        fidelity=score_fidelity(model.engine, [question.query for question in questions], seed, progress),
        weights=model.weights,
        notes=[*notes, model.report.validation],
    )


def _in_order(rows: list[Row]) -> list[Row]:
    """By role, then with the most useful sources first."""
    roles = [row.role for row in rows]
    return sorted(
        rows, key=lambda row: (roles.index(row.role), row.blend_lead.value * (-1 if row.role == "without" else 1))
    )
