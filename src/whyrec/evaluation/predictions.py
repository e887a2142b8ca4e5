"""Test predicted ratings and chances of winning, beside simple averages."""

from collections.abc import Sequence

import numpy as np

from whyrec.arrays import row_of
from whyrec.evaluation.questions import Question
from whyrec.evaluation.results import Ratings, Wins
from whyrec.explain.prediction import Predictor
from whyrec.explain.rating import RatingTable, rater_for
from whyrec.model.model import Model
from whyrec.progress import Progress
from whyrec.sources.performance import Performance
from whyrec.validation.forecasts import calibration, calibration_error, chance_errors, rating_errors

RATING_PREDICTORS = ("predict_rating", "damped means", "user's mean", "item's mean", "overall mean")


def score_ratings(model: Model, questions: Sequence[Question], seed: int, progress: Progress) -> Ratings | None:
    corpus = model.engine.corpus
    if not questions or np.isnan(corpus.histories.rating).all():
        return None
    table, rows, from_neighbours = RatingTable(corpus), [], 0
    for asker, question in enumerate(questions):
        progress("Predicting ratings", asker, len(questions))
        rater = rater_for(model.engine, table, question.query)
        predictor = Predictor(model.engine, rater)
        user_mean = rater.ratings.mean() if len(rater.ratings) else table.mean
        for id_, rating in zip(question.items, question.ratings, strict=True):
            if rating is None:
                continue
            item = -1 if (place := corpus.items.find(id_)) is None else place
            others = row_of(table.by_item, item)[1] if item >= 0 else np.zeros(0)
            item_mean = others.mean() if len(others) else table.mean
            predicted, basis = predictor.rating(item)
            from_neighbours += basis != "means"
            rows.append((asker, rating, predicted, rater.from_means(item), user_mean, item_mean, table.mean))
    askers, given, *guesses = np.array(rows).T
    errors = {
        name: rating_errors(own, given, askers, seed) for name, own in zip(RATING_PREDICTORS, guesses, strict=True)
    }
    return Ratings(len(given), from_neighbours, errors)


def score_wins(model: Model, questions: Sequence[Question], seed: int, progress: Progress) -> Wins | None:
    if Performance.name not in model.engine.sources:
        return None
    rows = []
    for deal, question in enumerate(questions):
        progress("Predicting wins", deal, len(questions))
        for partner, right in zip(question.items, question.right, strict=True):
            chance = model.win_chance(partner, question.query)
            rows.append((deal, right, chance.chance, chance.baseline))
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
