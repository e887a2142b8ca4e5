"""The experiment that a service runs: whose request is answered how, and from which model."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from whyrec.corpus.id_forms import without_number_format
from whyrec.errors import ConfigError, QueryError
from whyrec.experiment import RANKING_FIELDS, Experiment, group_of
from whyrec.model.model import Model
from whyrec.options import Options, parse
from whyrec.query import Query
from whyrec.service.live import Live
from whyrec.training.config import load_config

BEST_SELLERS = "popular"


def experiment_in(config: Path) -> Experiment:
    """With the whole path of each model."""
    if (experiment := load_config(config, {}).experiment) is None:
        raise ConfigError(f"{config} has no [experiment], which is all that the service reads of it. Add one.")
    variants = {
        group: own.model_copy(update={"model": own.model and (config.parent / own.model).absolute()})
        for group, own in experiment.variants.items()
    }
    return experiment.model_copy(update={"variants": variants})


def has_history(model: Model, user: str) -> bool:
    corpus = model.engine.corpus
    place = corpus.users.find(user)
    return place is not None and bool(corpus.histories.starts[place + 1] > corpus.histories.starts[place])


class Variants:
    def __init__(self, experiment: Experiment, main: Live, store: str | None) -> None:
        """A variant's model shares the main one's store, so feedback and erasures count in both."""
        self.experiment, self._shares = experiment, experiment.planned
        self.models: dict[str, Live] = {}  # by group, if it is not the main one
        with ExitStack() as on_failure:
            for group, own in experiment.variants.items():
                if own.model:
                    live = Live(own.model, store or main.store.database.file)
                    self.models[group] = on_failure.enter_context(closing(live))
                self._try(group, self.models.get(group, main).current().model)
            main.store.experiments.begin(experiment)
            on_failure.pop_all()

    def group_of(self, user: str) -> str:
        """A newcomer who asks as `17850.0` is `17850` once a fit has read them, and must keep their group."""
        return group_of(without_number_format(user), self.experiment.name, self._shares)

    def applied(self, group: str, asked: Options) -> Options:
        """The variant's fields replace the request's, but its rules are added."""
        variant, fields = self.experiment.variants[group], asked.stated()
        if not (variant.query or variant.best_sellers):
            return asked
        if variant.best_sellers:
            fields = {name: own for name, own in fields.items() if name not in RANKING_FIELDS}
            fields |= {"rank_by": BEST_SELLERS}
        rules: dict[str, Any] = {"rules": (*fields.get("rules", ()), *variant.query.get("rules", ()))}
        return parse(type(asked), fields | variant.query | rules, QueryError)

    def _try(self, group: str, model: Model) -> None:
        """A variant that would fail every request should fail now."""
        try:
            model.recommend(**self.applied(group, Query(user=next(iter(model.users), None))).stated())
        except QueryError as error:
            raise ConfigError(f"In the variant {group}: {error}") from None
