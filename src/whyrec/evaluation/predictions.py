"""Test predicted ratings and chances of winning, beside simple averages."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from whyrec.batch.workers import Runner
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Ratings, Wins
from whyrec.explain.rating import RatingTable, rater_for
from whyrec.explain.win_chance import win_chance
from whyrec.model.model import Model
from whyrec.ranking.engine import Engine
from whyrec.runtime.progress import Progress
from whyrec.sources.performance import Performance
from whyrec.validation.forecasts import calibration, calibration_error, chance_errors, rating_errors

RATING_PREDICTORS = ("predict_rating", "damped means", "user's mean", "item's mean", "overall mean")


def score_ratings(model: Model, questions: Sequence[Question], seed: int, progress: Progress) -> Ratings | None:
    corpus = model.engine.corpus
    if not questions or np.isnan(corpus.histories.rating).all():
        return None
    runner = Runner(model.engine, progress=progress)
    guessed = runner.map(partial(_guesses, RatingTable(corpus)), questions, "Predicting ratings")
    rows = [(asker, *row) for asker, own in enumerate(guessed) for row in own]
    askers, from_neighbours, given, *guesses = np.array(rows).T
    errors = {
        name: rating_errors(own, given, askers, seed) for name, own in zip(RATING_PREDICTORS, guesses, strict=True)
    }
    return Ratings(len(given), int(from_neighbours.sum()), errors)


def _guesses(table: RatingTable, engine: Engine, questions: Sequence[Question]) -> Iterator[list[tuple[float, ...]]]:
    """By rating: whether more than means predicted it, the rating, and what each of `RATING_PREDICTORS` says."""
    for question in questions:
        rater = rater_for(engine, table, question.query)
        predictor = rater.at_best(engine)
        user_mean = rater.ratings.mean() if len(rater.ratings) else table.mean
        rows: list[tuple[float, ...]] = []
        for id_, rating in zip(question.items, question.ratings, strict=True):
            if rating is None:
                continue
            item = -1 if (place := engine.corpus.items.find(id_)) is None else place
            others = table.of(item)[1]
            item_mean = others.mean() if len(others) else table.mean
            predicted, near = predictor.rating(item)
            rows.append((len(near) > 0, rating, predicted, rater.from_means(item), user_mean, item_mean, table.mean))
        yield rows


def score_wins(model: Model, questions: Sequence[Question], seed: int, progress: Progress) -> Wins | None:
    if Performance.name not in model.engine.sources:
        return None
    predicted = Runner(model.engine, progress=progress).map(_chances, questions, "Predicting wins")
    rows = [(deal, *row) for deal, own in enumerate(predicted) for row in own]
    deals, outcomes, chances, usual = np.array(rows).T
    won = outcomes.astype(bool)
    predictors = {
        "win_chance": chances,
        "win rate in such deals": usual,
        "overall win rate": np.full(len(won), model.engine.corpus.deals.won.mean()),
    }
    bins = calibration(chances, won)
    errors = {name: chance_errors(own, won, deals, seed) for name, own in predictors.items()}
    return Wins(len(won), errors, bins, calibration_error(bins))


def _chances(engine: Engine, questions: Sequence[Question]) -> Iterator[list[tuple[bool, float, float]]]:
    for question in questions:
        chances = (win_chance(engine, partner, question.query) for partner in question.items)
        yield [(right, own.chance, own.baseline) for right, own in zip(question.right, chances, strict=True)]
