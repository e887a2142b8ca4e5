"""Fit: choose settings and weights on held-out data, then learn every source from all of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from whyrec.data.corpus import Training
from whyrec.data.dataset import Dataset
from whyrec.data.indexing import Indexed, index
from whyrec.errors import ConfigError, DataError, QueryError, suggestion
from whyrec.model.config import Config
from whyrec.model.quiz import floor_of, set_quiz, shortlist
from whyrec.model.report import Report
from whyrec.model.tuning import Tuner
from whyrec.options import Options, parse
from whyrec.parallel import single_threaded_blas
from whyrec.progress import Progress
from whyrec.query import Query
from whyrec.ranking.blend import Blend, Scale
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.policy import policy_for
from whyrec.ranking.resolve import resolve
from whyrec.sources.base import AnySource
from whyrec.sources.registry import source_kinds

Kinds = Mapping[str, type[AnySource]]
READABLE = {"history": ("nothing", "attributes", "history"), "newcomer": ("nothing", "attributes")}


@dataclass(frozen=True)
class Plan:
    settings: dict[str, Options]
    knees: dict[str, float]
    weights: dict[str, dict[str, float]]
    validation: str


def fit_engine(dataset: Dataset, config: Config, progress: Progress) -> tuple[Engine, Report]:
    fixed = _fixed_settings(config)
    with single_threaded_blas():
        progress("Indexing", 0, 1)
        indexed = index(dataset, config.signals, config.words)
        everything = indexed.training()
        kinds, unfitted = _usable(everything, config)
        notes = indexed.notes + _check_steering(everything, kinds, unfitted, config)
        plan = _plan(indexed, everything, kinds, fixed, config, progress)
        sources = _learn(everything, kinds, plan.settings, progress, "Learning from all the data")
        scales = {
            name: Scale(floor_of(source), plan.knees.get(name, 1.0)) for name, source in sources.items()
        }
    engine = Engine(
        everything.corpus, sources, unfitted, Blend(scales, plan.weights), config.rules, config.weights
    )
    return engine, Report(dataset.reading, plan.validation, notes)


def _fixed_settings(config: Config) -> dict[str, dict[str, object]]:
    kinds = source_kinds()
    for name in (*(config.sources or ()), *config.settings, *config.weights):
        if name not in kinds:
            raise ConfigError(f"There is no source {name!r}. {suggestion(name, list(kinds))}")
    return {
        name: parse(kinds[name].Settings, stated, ConfigError, f"In settings.{name}: ").model_dump(
            exclude_unset=True
        )
        for name, stated in config.settings.items()
    }


def _usable(data: Training, config: Config) -> tuple[Kinds, dict[str, str]]:
    kinds, unfitted = {}, {}
    for name, kind in source_kinds().items():
        lack = kind.missing(data)
        if lack and name in (config.sources or ()):
            raise DataError(f"The source {name} needs {lack}. Add that to the data, or leave the source out.")
        if lack:
            unfitted[name] = f"it needs {lack}"
        elif config.sources is not None and name not in config.sources:
            unfitted[name] = "it was not among the sources asked for"
        else:
            kinds[name] = kind
    if config.sources == ():
        raise ConfigError("The list of sources is empty. Name at least one, or leave the setting out.")
    if not kinds:
        raise DataError(
            "Nobody in the data took or liked anything, so there is nothing to learn. Add such events."
        )
    return kinds, unfitted


def _check_steering(data: Training, kinds: Kinds, unfitted: Mapping[str, str], config: Config) -> list[str]:
    """A rule or weight that would fail every request should fail now, before the long work."""
    for name, factor in config.weights.items():
        if factor and name not in kinds:
            raise ConfigError(
                f"weights names {name}, which is not fitted: {unfitted[name]}. Remove that weight."
            )
    if all(config.weights.get(name) == 0 for name in kinds):
        raise ConfigError("weights turns every source off. Leave at least one on.")
    try:
        request = resolve(data.corpus, Query(), Overlay())
        rules = [rule for rule in config.rules if rule.rule != "share"]
        policy_for(data.corpus, request, config.rules)
        return policy_for(data.corpus, request, rules).notes
    except QueryError as error:
        raise ConfigError(f"In the config's rules: {error}") from None


def _starting(data: Training, kinds: Kinds, fixed: Mapping[str, Mapping[str, object]]) -> dict[str, Options]:
    starts = {
        name: {key: start for key, (start, _) in kind.choices(data).items()} for name, kind in kinds.items()
    }
    return {name: kind.Settings(**{**starts[name], **fixed.get(name, {})}) for name, kind in kinds.items()}


def _learn(
    data: Training, kinds: Kinds, settings: Mapping[str, Options], progress: Progress, task: str
) -> dict[str, AnySource]:
    sources: dict[str, AnySource] = {}
    for name, kind in kinds.items():
        progress(f"{task}: {name}", len(sources), len(kinds))
        sources[name] = kind.learn(data, settings[name])
    return sources


def _plan(
    indexed: Indexed,
    everything: Training,
    kinds: Kinds,
    fixed: Mapping[str, Mapping[str, object]],
    config: Config,
    progress: Progress,
) -> Plan:
    settings = _starting(everything, kinds, fixed)
    defaults = {
        situation: {name: kind.default_weight for name, kind in kinds.items() if kind.reads in reads}
        for situation, reads in READABLE.items()
    }
    quiz = set_quiz(indexed, config.holdout)
    if quiz:
        testable = {name: kind for name, kind in kinds.items() if not kind.missing(quiz.training)}
        sources = _learn(quiz.training, testable, settings, progress, "Learning from the earlier data")
    if not quiz or not (shortlists := shortlist(quiz, sources)):
        return Plan(
            settings,
            {},
            defaults,
            "There is too little data to hold some out, so the weights are the defaults.",
        )

    tuner = Tuner(quiz.training, shortlists, sources)
    for done, (name, kind) in enumerate(testable.items()):
        progress(f"Choosing settings: {name}", done, len(testable))
        tuner.tune_knee(name)
        for setting, (_, ladder) in kind.choices(everything).items():
            if setting not in fixed.get(name, {}):
                tuner.tune_setting(name, setting, ladder)
    weights = {
        situation: tuner.learned_weights([name for name in usual if name in testable]) or usual
        for situation, usual in defaults.items()
    }
    held = "the latest events" if quiz.holdout == "time" else "each user's latest items"
    return Plan(
        settings | {name: entrant.source.settings for name, entrant in tuner.entrants.items()},
        {name: entrant.scale.knee for name, entrant in tuner.entrants.items()},
        weights,
        f"Settings and weights were chosen by predicting {held} for {len(shortlists.askers):,} users.",
    )
