"""Fit: choose settings and weights on held-out data, then learn every source from all of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from whyrec.corpus.corpus import Corpus, Training
from whyrec.data.dataset import Dataset
from whyrec.data.indexing import Indexed, index, with_text_model
from whyrec.data.reading import Reading
from whyrec.errors import ConfigError, DataError, QueryError, suggestion
from whyrec.options import parse
from whyrec.query import Query
from whyrec.ranking.blend import Blend
from whyrec.ranking.chances import Chances
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Overlay
from whyrec.ranking.policy import policy_for
from whyrec.ranking.resolve import resolve
from whyrec.runtime.encoder import obtain
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.runtime.progress import Progress
from whyrec.sources.base import AnySource
from whyrec.sources.registry import source_kinds
from whyrec.training.calibrating import CalibrationData
from whyrec.training.chance_fitting import calibration_data, with_chances
from whyrec.training.config import Config
from whyrec.training.dae import check_dae, learn_sources, with_dae
from whyrec.training.exposure import demand_for_partners, exposure_of
from whyrec.training.line_values import LineValues, line_values
from whyrec.training.planning import Kinds, Planner
from whyrec.training.remotes import attach_services, check_remote_name
from whyrec.training.report import Report
from whyrec.training.stored_plan import StoredPlan, basis_of

DEFAULT = "default"  # in a list of sources, stands for those that are fitted without one
NEW_PLAN = "Settings and weights were chosen anew"
KEPT = "Kept the links of"
NOT_ASKED = "it was not among the sources asked for"


@dataclass(frozen=True)
class Material:
    """All that a fit needs of a dataset. The dataset is twice its size, and can be let go."""

    indexed: Indexed
    line_values: LineValues
    reading: Reading


def material_of(dataset: Dataset, config: Config, progress: Progress) -> Material:
    _fixed_settings(config)  # a mistake there should not wait for the indexing
    progress("Indexing", 0, 1)
    indexed = index(dataset, config.signals, config.words, config.same_ids)
    if config.text_model:
        progress("Loading the text model", 0, 1)
        indexed = with_text_model(indexed, dataset, obtain(config.text_model))
    return Material(indexed, line_values(dataset, indexed.blank), dataset.reading)


def fit_engine(dataset: Dataset, config: Config, progress: Progress, ablate: bool = False) -> tuple[Engine, Report]:
    return fit_material(material_of(dataset, config, progress), config, progress, ablate)


def fit_material(
    material: Material,
    config: Config,
    progress: Progress,
    ablate: bool = False,
    stored: StoredPlan | None = None,
    check: Callable[[Corpus], None] | None = None,
) -> tuple[Engine, Report]:
    """A `stored` plan takes the place of the search while it suits the data. `check` may raise before the long work."""
    indexed, fixed = material.indexed, _fixed_settings(config)
    basis = basis_of(indexed, material.reading, config)
    with single_threaded_blas():
        everything = indexed.training()
        if check:
            check(everything.corpus)
        kinds, unfitted = _usable(everything, config)
        notes = indexed.notes + _check_steering(everything, kinds, unfitted, config)
        if config.experiment:
            notes.append("The model does not hold the experiment. To run it, give `whyrec serve` this --config too.")
        check_dae(everything, kinds, config)
        outcomes: CalibrationData | Chances | str
        kept: dict[str, AnySource] = {}
        if stored and not (objection := stored.objection(basis, kinds)):
            kept, drift = stored.lasting(everything.corpus)
            plan, outcomes, basis = stored.plan(kinds), stored.engine.chances, replace(stored.report.basis, drift=drift)
            if kept:
                notes.append(f"{KEPT} {', '.join(kept)}, since only {drift:.1%} of the pairs have changed.")
        else:
            if stored:
                notes.append(f"{NEW_PLAN}, since {objection}.")
            planner = Planner(indexed, everything, kinds, fixed, progress, ablate)
            del everything  # it is quick to make again, and beside the earlier data it would nearly double the memory
            plan = planner.decide(config)
            outcomes = calibration_data(planner, config)
            del planner
            everything = indexed.training()
        others = {name: kind for name, kind in kinds.items() if name not in kept}
        learned, joint = learn_sources(everything, others, plan.settings, config, progress)
        sources = {name: kept[name] if name in kept else learned[name] for name in kinds}
        scales = {name: plan.scale(source, config) for name, source in sources.items()}
        blend = Blend(scales, plan.weights, averaged=config.blend == "equal", usual_length=plan.usual_length)
        engine = Engine(everything.corpus, sources, unfitted, blend)
        blend = replace(engine.blend, demand=demand_for_partners(engine), dials={"exposure": exposure_of(engine)})
        engine = with_chances(engine, material.line_values, outcomes, progress)
        engine = replace(engine, blend=blend, rules=config.rules, factors=config.weights)
        engine = with_dae(engine, config.dae, config.dae_settings, joint, progress)
    engine = attach_services(engine, config.remotes)  # last, so that no step of the fit calls them
    accounts = " ".join(plan.accounts)
    return engine, Report(material.reading, accounts, notes, plan.without, hit_rates=plan.hit_rates, basis=basis)


def _fixed_settings(config: Config) -> dict[str, dict[str, object]]:
    kinds = source_kinds()
    for name in config.remotes:
        check_remote_name(name)
        if name in (config.sources or ()) or name in config.settings:
            raise ConfigError(f"{name} is a remote, and is not fitted. Leave it out of sources and settings.")
    for name in (*(name for name in config.sources or () if name != DEFAULT), *config.settings, *config.weights):
        if name not in kinds and name not in config.remotes:
            raise ConfigError(f"There is no source {name!r}. {suggestion(name, list(kinds))}")
    return {
        name: parse(kinds[name].Settings, stated, ConfigError, f"In settings.{name}: ").model_dump(exclude_unset=True)
        for name, stated in config.settings.items()
    }


def _usable(data: Training, config: Config) -> tuple[Kinds, dict[str, str]]:
    kinds, unfitted = {}, {}
    asked = (DEFAULT,) if config.sources is None else config.sources
    for name, kind in source_kinds().items():
        lack = kind.missing(data)
        if lack and name in asked:
            raise DataError(f"The source {name} needs {lack}. Add that to the data, or leave the source out.")
        if lack:
            unfitted[name] = f"it needs {lack}"
        elif name in asked or (DEFAULT in asked and kind.suits(data)):
            kind.check_installed()
            kinds[name] = kind
        elif DEFAULT in asked:
            when = "only on request" if kind.opt_in else "for this data only on request"
            unfitted[name] = f"it is fitted {when}, as in --sources {DEFAULT},{name}"
        else:
            unfitted[name] = NOT_ASKED
    if config.sources == ():
        raise ConfigError("The list of sources is empty. Name at least one, or leave the setting out.")
    if not kinds:
        raise DataError("Nobody in the data took or liked anything, so there is nothing to learn. Add such events.")
    return kinds, unfitted


def _check_steering(data: Training, kinds: Kinds, unfitted: Mapping[str, str], config: Config) -> list[str]:
    """A rule or weight that would fail every request should fail now, before the long work."""
    for name, factor in config.weights.items():
        if factor and name not in kinds and name not in config.remotes:
            raise ConfigError(f"weights names {name}, which is not fitted: {unfitted[name]}. Remove that weight.")
    if all(config.weights.get(name) == 0 for name in (*kinds, *config.remotes)):
        raise ConfigError("weights turns every source off. Leave at least one on.")
    try:
        request = resolve(data.corpus, Query(), Overlay())
        rules = [rule for rule in config.rules if rule.rule != "share"]
        policy_for(data.corpus, request, config.rules)
        return policy_for(data.corpus, request, rules).notes
    except QueryError as error:
        raise ConfigError(f"In the config's rules: {error}") from None
