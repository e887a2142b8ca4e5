"""Decide each source's settings, scale and weight, on held-out data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.data.indexing import Indexed
from whyrec.options import Options
from whyrec.ranking.blend import DUE, ON_TOP, SHORT
from whyrec.ranking.combine import Scale
from whyrec.runtime.progress import Progress
from whyrec.sources.base import AnySource
from whyrec.training.candidates import scale_of
from whyrec.training.config import Config
from whyrec.training.context_weight import context_weigher
from whyrec.training.hit_rates import hit_rates
from whyrec.training.tuning import Tuner
from whyrec.training.validation_sets import (
    ValidationSet,
    cut_short,
    held_out_deals,
    held_out_events,
    repeats_of,
    taken_again,
)

Kinds = Mapping[str, type[AnySource]]
Fixed = Mapping[str, Mapping[str, object]]
_NEWCOMER = ("nothing", "attributes", "asker")
READABLE = {
    "history": (*_NEWCOMER, "history"),
    "newcomer": _NEWCOMER,
    "request": (*_NEWCOMER, "history", "needs"),
    "reorder": (*_NEWCOMER, "history", "orders"),
}
BESIDE_DEALS = 0.25  # by default, what a request needs matters more than what its asker did before


@dataclass
class Plan:
    settings: dict[str, Options]
    weights: dict[str, dict[str, float]]
    knees: dict[str, float] = field(default_factory=dict)
    without: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    accounts: list[str] = field(default_factory=list)
    hit_rates: dict[str, dict[str, float]] = field(default_factory=dict)  # see `Report`
    usual_length: int = 0  # see `Blend`
    context: dict[str, float] = field(default_factory=dict)  # by situation, the weight that a stated context earned
    # The data before a holdout by time, and those of its sources that chances are calibrated with.
    earlier: tuple[Corpus, dict[str, AnySource]] | None = None

    def scale(self, source: AnySource, config: Config) -> Scale:
        return Scale("top") if config.blend == "equal" else scale_of(source, self.knees.get(source.name, 1.0))


def can_answer(kind: type[AnySource], situation: str) -> bool:
    return kind.serves_newcomers or kind.reads in READABLE[situation]


def feeds_chances(kind: type[AnySource], weights: Mapping[str, float]) -> bool:
    return bool(weights.get(kind.name)) and (kind.reads == "nothing" or kind.scores_users)


def learn_all(
    data: Training, kinds: Kinds, settings: Mapping[str, Options], progress: Progress, task: str
) -> dict[str, AnySource]:
    sources: dict[str, AnySource] = {}
    for name, kind in kinds.items():
        progress(f"{task}: {name}", len(sources), len(kinds))
        sources[name] = kind.learn_aloud(data, settings[name], progress)
    return sources


class Planner:
    """It keeps little of all the data, so that the earlier data can take its place in memory.

    `fixed` holds the settings that may not be chosen. `ablate` also learns the weights without each source.
    """

    def __init__(
        self, indexed: Indexed, whole: Training, kinds: Kinds, fixed: Fixed, progress: Progress, ablate: bool
    ) -> None:
        self.indexed, self.kinds, self.fixed, self.progress, self.ablate = indexed, kinds, fixed, progress, ablate
        self.now, self.span_days = whole.corpus.now, whole.corpus.span_days
        self.takings, self.repeats = whole.takings, repeats_of(whole.corpus.histories)
        self.plan = Plan({}, {})
        self.ladders: dict[str, Mapping[str, Sequence[float]]] = {}  # by source, of the settings that are free
        for name, kind in kinds.items():
            free = {key: choice for key, choice in kind.choices(whole).items() if key not in fixed.get(name, {})}
            self.ladders[name] = {key: ladder for key, (_, ladder) in free.items()}
            self.plan.settings[name] = kind.Settings(**{key: free[key][0] for key in free}, **fixed.get(name, {}))

    def decide(self, config: Config) -> Plan:
        plan, is_equal = self.plan, config.blend == "equal"
        if is_equal:
            situations = [situation for situation in READABLE if situation != "reorder" or DUE in self.kinds]
            plan.weights = {situation: dict.fromkeys(self._readable(situation), 1.0) for situation in situations}
            plan.accounts.append("Every source has the same weight, as the config asks.")
        else:
            self._plan_lists(config)
            self._plan_requests()
        if ON_TOP in self.kinds:
            usual = 1.0 if is_equal else plan.context.get("history", self.kinds[ON_TOP].default_weight)
            for situation, weights in plan.weights.items():
                if weights or situation == "history":
                    weights[ON_TOP] = plan.context.get(situation, usual)
            if not plan.context and not is_equal:
                plan.accounts.append("The weight of context is the default.")
        return plan

    def _plan_lists(self, config: Config) -> None:
        plan, situations = self.plan, ("history", "newcomer")
        for situation in situations:
            plan.weights[situation] = {name: kind.default_weight for name, kind in self._readable(situation).items()}
        if self.indexed.events.height and plan.weights["history"]:
            if tuner := self._learn(held_out_events(self.indexed, config.holdout), "lists", situations):
                self._learn_short(tuner)
                if not tuner.held_out.timeless:
                    kept = {n: s for n, s in tuner.sources.items() if feeds_chances(type(s), plan.weights["history"])}
                    plan.earlier = tuner.held_out.corpus, kept | self._learn_reorders(tuner)
            else:
                plan.accounts.append("There are too few events to hold some out, so their weights are the defaults.")
        if DUE in self.kinds:
            plan.weights.setdefault("reorder", {DUE: self.kinds[DUE].default_weight})

    def _plan_requests(self) -> None:
        plan, has_deals = self.plan, len(self.indexed.blank.deals) > 0
        if answering := {name: kind.default_weight for name, kind in self.kinds.items() if kind.reads == "needs"}:
            share = BESIDE_DEALS if has_deals else 1.0
            general = {name: round(share * weight, 3) for name, weight in plan.weights["history"].items()}
            plan.weights["request"] = general | answering
            if has_deals and not self._learn(held_out_deals(self.indexed), "requests", ["request"]):
                plan.accounts.append("There are too few deals to replay, so their weights are the defaults.")

    def _readable(self, situation: str) -> Kinds:
        return {name: kind for name, kind in self.kinds.items() if can_answer(kind, situation)}

    def _set(self, name: str, **settings: object) -> None:
        self.plan.settings[name] = self.plan.settings[name].model_copy(update=settings)

    def _learn(self, held_out: ValidationSet | None, subject: str, situations: Sequence[str]) -> Tuner | None:
        """Settings, then the situations' weights. None if there are too few questions."""
        if not held_out:
            return None
        plan, data = self.plan, held_out.training
        kinds = {name: kind for name, kind in self._readable(situations[0]).items() if not kind.missing(data)}
        for name in kinds if held_out.timeless else ():
            if ladder := self.ladders[name].get("half_life_days"):
                self._set(name, half_life_days=ladder[-1])
        sources = learn_all(data, kinds, plan.settings, self.progress, "Learning from the earlier data")
        self.progress("Gathering candidates", 0, 1)
        if not (tuner := Tuner.on(held_out, sources, plan.knees)):
            return None
        untuned = [name for name in kinds if name not in plan.knees]
        for done, name in enumerate(untuned):
            self.progress(f"Choosing settings: {name}", done, len(untuned))
            self._tune(tuner, name)
        for name in untuned:
            if "weights" not in self.fixed.get(name, {}):
                tuner.mix(name)
                plan.settings[name], plan.knees[name] = tuner.sources[name].settings, tuner.trials[name].scale.knee
        if rates := hit_rates(tuner):
            plan.hit_rates[subject] = rates
        context = None if held_out.block.needs else self._extra(ON_TOP, data)
        weigher = context and context_weigher(context, tuner, self.takings)
        for situation in situations:
            if situation == "newcomer":
                tuner.forget_histories()
            self._weigh(tuner, situation, situation)
            if weigher:
                plan.context[situation] = weigher(plan.weights[situation])
        plan.accounts.append(f"Weights for {subject} were learned by {tuner.method}.")
        return tuner

    def _extra(self, name: str, data: Training) -> AnySource | None:
        """A source that the usual lists do without, if it is to be fitted and this data can feed it."""
        kind = self.kinds.get(name)
        return kind.learn(data, self.plan.settings[name]) if kind and not kind.missing(data) else None

    def _learn_short(self, usual: Tuner) -> None:
        self.progress("Learning the weights for short histories", 0, 1)
        if (short := cut_short(usual.held_out)) and (tuner := Tuner.on(short, usual.sources, self.plan.knees)):
            self._weigh(tuner, SHORT, "history")
            self.plan.usual_length = length = usual.held_out.usual_length
            self.plan.accounts.append(f"A history moves from the short weights to the usual ones by {length} items.")

    def _learn_reorders(self, usual: Tuner) -> dict[str, AnySource]:
        """Gives the source of reorders, tuned. The others keep the settings and scales that suit new items."""
        if not (due := self._extra(DUE, usual.held_out.training)):
            return {}
        self.progress("Learning the weights for reorders", 0, 1)
        plan, again = self.plan, taken_again(usual.held_out, self.repeats)
        if not (again and (tuner := Tuner.on(again, usual.sources | {DUE: due}, plan.knees))):
            return {DUE: due}
        self._tune(tuner, DUE)
        plan.weights["reorder"] = self._weights(tuner, "reorder", {DUE: due.default_weight})
        plan.accounts.append(f"Weights for reorders were learned by {tuner.method}.")
        return {DUE: tuner.sources[DUE]}

    def _tune(self, tuner: Tuner, name: str) -> None:
        tuner.tune(name, self.ladders[name])
        self._set(name, **{key: getattr(tuner.sources[name].settings, key) for key in self.ladders[name]})
        self.plan.knees[name] = tuner.trials[name].scale.knee

    def _weigh(self, tuner: Tuner, situation: str, like: str) -> None:
        """The situation reads what `like` does, and falls back on its weights."""
        self.plan.weights[situation] = weights = self._weights(tuner, like, self.plan.weights[like])
        for name in self.kinds if self.ablate else ():
            self.plan.without.setdefault(name, {})[situation] = self._weights(tuner, like, weights, absent=name)

    def _weights(self, tuner: Tuner, situation: str, usual: Mapping[str, float], absent: str = "") -> dict[str, float]:
        usual = {name: weight for name, weight in usual.items() if name != absent}
        tested = [name for name in self._readable(situation) if tuner.can_judge(name) and name != absent]
        if not (learned := tuner.learned_weights(tested)):
            return usual
        # Past deals may never have stated the needs that a source answers.
        untested = {name: usual[name] for name in usual if name not in tested and self.kinds[name].reads == "needs"}
        return untested | {name: max(learned.get(name, 0.0), self.kinds[name].least_weight) for name in tested}
