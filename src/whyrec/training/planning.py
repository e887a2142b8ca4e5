"""Decide each source's settings, scale and weight, on quizzes made of held-out data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.data.indexing import Indexed
from whyrec.options import Options
from whyrec.ranking.blend import DUE, ON_TOP, SHORT, Scale
from whyrec.ranking.columns import has_columns
from whyrec.runtime.progress import Progress
from whyrec.sources.base import AnySource
from whyrec.training.config import Config
from whyrec.training.context_weight import context_quiz
from whyrec.training.overview import Overview
from whyrec.training.quiz import Quiz, deals_quiz, events_quiz
from whyrec.training.reorder_quiz import reorder_quiz, reorder_tuner
from whyrec.training.short_quiz import short_tuner, usual_length
from whyrec.training.shortlists import scale_of, shortlist
from whyrec.training.tuning import Tuner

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
    usual_length: int = 0  # see `Blend`
    context: dict[str, float] = field(default_factory=dict)  # by situation, the weight that a stated context earned
    # The data before a holdout by time, and those of its sources that chances are calibrated with.
    earlier: tuple[Corpus, dict[str, AnySource]] | None = None

    def scale(self, source: AnySource, config: Config) -> Scale:
        return Scale("top") if config.blend == "equal" else scale_of(source, self.knees.get(source.name, 1.0))


def can_answer(kind: type[AnySource], situation: str) -> bool:
    return kind.serves_newcomers or kind.reads in READABLE[situation]


def feeds_chances(kind: type[AnySource], weights: Mapping[str, float]) -> bool:
    return bool(weights.get(kind.name)) and has_columns(kind)


def learn_all(
    data: Training, kinds: Kinds, settings: Mapping[str, Options], progress: Progress, task: str
) -> dict[str, AnySource]:
    sources: dict[str, AnySource] = {}
    for name, kind in kinds.items():
        progress(f"{task}: {name}", len(sources), len(kinds))
        sources[name] = kind.learn_aloud(data, settings[name], progress)
    return sources


@dataclass(frozen=True)
class Planner:
    indexed: Indexed
    overview: Overview
    kinds: Kinds
    fixed: Fixed
    progress: Progress
    ablate: bool = False  # also learn the weights without each source

    def plan(self, config: Config) -> Plan:
        plan = self._without_context(config)
        if ON_TOP in self.kinds:
            usual = 1.0 if config.blend == "equal" else plan.context.get("history", self.kinds[ON_TOP].default_weight)
            for situation, weights in plan.weights.items():
                if weights or situation == "history":
                    weights[ON_TOP] = plan.context.get(situation, usual)
            if not plan.context and config.blend != "equal":
                plan.accounts.append("The weight of context is the default.")
        return plan

    def _without_context(self, config: Config) -> Plan:
        plan = Plan({name: self._starting(name) for name in self.kinds}, {})
        if config.blend == "equal":
            situations = [situation for situation in READABLE if situation != "reorder" or DUE in self.kinds]
            plan.weights = {situation: dict.fromkeys(self._readable(situation), 1.0) for situation in situations}
            plan.accounts.append("Every source has the same weight, as the config asks.")
            return plan

        for situation in ("history", "newcomer"):
            plan.weights[situation] = {name: kind.default_weight for name, kind in self._readable(situation).items()}
        if (
            self.indexed.events.height
            and plan.weights["history"]
            and not self._examine(plan, events_quiz(self.indexed, config.holdout), "history", "newcomer")
        ):
            plan.accounts.append("There are too few events to hold some out, so their weights are the defaults.")
        if DUE in self.kinds and "reorder" not in plan.weights:
            plan.weights["reorder"] = {DUE: self.kinds[DUE].default_weight}

        share = BESIDE_DEALS if len(self.indexed.blank.deals) else 1.0
        answering = {name: kind.default_weight for name, kind in self.kinds.items() if kind.reads == "needs"}
        if answering:
            general = {name: round(share * weight, 3) for name, weight in plan.weights["history"].items()}
            plan.weights["request"] = general | answering
            if len(self.indexed.blank.deals) and not self._examine(plan, deals_quiz(self.indexed), "request"):
                plan.accounts.append("There are too few deals to replay, so their weights are the defaults.")
        return plan

    def _readable(self, situation: str) -> Kinds:
        return {name: kind for name, kind in self.kinds.items() if can_answer(kind, situation)}

    def _starting(self, name: str) -> Options:
        kind = self.kinds[name]
        starts = {setting: start for setting, (start, _) in self.overview.choices[name].items()}
        return kind.Settings(**{**starts, **self.fixed.get(name, {})})

    def _examine(self, plan: Plan, quiz: Quiz | None, *situations: str) -> bool:
        """Improve the plan on one quiz, if it has enough questions."""
        if not quiz:
            return False
        kinds = {name: kind for name, kind in self._readable(situations[0]).items() if not kind.missing(quiz.training)}
        for name in kinds:
            ladder = self.overview.choices[name].get("half_life_days", (0, ()))[1]
            if quiz.timeless and ladder and "half_life_days" not in self.fixed.get(name, {}):
                plan.settings[name] = plan.settings[name].model_copy(update={"half_life_days": ladder[-1]})
        sources = learn_all(quiz.training, kinds, plan.settings, self.progress, "Learning from the earlier data")
        self.progress("Gathering candidates", 0, 1)
        if not (shortlists := shortlist(quiz, sources)):
            return False
        tuner = Tuner(quiz, shortlists, sources, plan.knees)
        untuned = [name for name in kinds if name not in plan.knees]
        for done, name in enumerate(untuned):
            self.progress(f"Choosing settings: {name}", done, len(untuned))
            ladders = {setting: ladder for setting, (_, ladder) in self.overview.choices[name].items()}
            tuner.tune(name, {key: ladder for key, ladder in ladders.items() if key not in self.fixed.get(name, {})})
            chosen = tuner.entrants[name].source.settings
            plan.settings[name] = plan.settings[name].model_copy(update={key: getattr(chosen, key) for key in ladders})
            plan.knees[name] = tuner.entrants[name].scale.knee

        in_context = None
        if ON_TOP in self.kinds and not quiz.askers.needs and not self.kinds[ON_TOP].missing(quiz.training):
            source = self.kinds[ON_TOP].learn(quiz.training, plan.settings[ON_TOP])
            in_context = context_quiz(source, shortlists, self.overview.takings)
        for situation in situations:
            if situation == "newcomer":
                tuner.forget_histories()
            plan.weights[situation] = self._weights(tuner, situation, plan.weights[situation])
            if in_context:
                plan.context[situation] = in_context.weight(tuner, plan.weights[situation])
            for name in self.kinds if self.ablate else ():
                others = self._weights(tuner, situation, plan.weights[situation], absent=name)
                plan.without.setdefault(name, {})[situation] = others
        subject, method = ("requests" if quiz.askers.needs else "lists", quiz.method.format(len(shortlists.askers)))
        plan.accounts.append(f"Weights for {subject} were learned by {method}.")
        if "history" in situations:
            self._examine_short(plan, quiz, tuner)
        if not (quiz.timeless or quiz.askers.needs):
            sources = {name: one.source for name, one in tuner.entrants.items()}
            kept = {name: sources[name] for name, kind in kinds.items() if feeds_chances(kind, plan.weights["history"])}
            if DUE in self.kinds and not self.kinds[DUE].missing(quiz.training):
                kept[DUE] = self._examine_reorders(plan, quiz, sources)
            plan.earlier = quiz.corpus, kept
        return True

    def _examine_short(self, plan: Plan, quiz: Quiz, usual: Tuner) -> None:
        self.progress("Learning the weights for short histories", 0, 1)
        if not (tuner := short_tuner(quiz, usual, plan.knees)):
            return
        plan.weights[SHORT] = self._weights(tuner, "history", plan.weights["history"])
        plan.usual_length = usual_length(quiz)
        for name in self.kinds if self.ablate else ():
            plan.without[name][SHORT] = self._weights(tuner, "history", plan.weights[SHORT], absent=name)
        plan.accounts.append(f"A history moves from the short weights to the usual ones by {plan.usual_length} items.")

    def _examine_reorders(self, plan: Plan, quiz: Quiz, sources: Mapping[str, AnySource]) -> AnySource:
        """Gives the source of reorders, tuned. The others keep the settings and scales that suit new items."""
        kind = self.kinds[DUE]
        self.progress("Learning the weights for reorders", 0, 1)
        due, again = kind.learn(quiz.training, plan.settings[DUE]), reorder_quiz(quiz, self.overview.repeats)
        if not (again and (tuner := reorder_tuner(again, {**sources, DUE: due}, plan.knees))):
            return due
        ladders = {setting: ladder for setting, (_, ladder) in self.overview.choices[DUE].items()}
        tuner.tune(DUE, {key: ladder for key, ladder in ladders.items() if key not in self.fixed.get(DUE, {})})
        plan.settings[DUE], plan.knees[DUE] = tuner.entrants[DUE].source.settings, tuner.entrants[DUE].scale.knee
        plan.weights["reorder"] = self._weights(tuner, "reorder", {DUE: kind.default_weight})
        method = again.method.format(len(tuner.shortlists.askers))
        plan.accounts.append(f"Weights for reorders were learned by {method}.")
        return tuner.entrants[DUE].source

    def _weights(self, tuner: Tuner, situation: str, usual: Mapping[str, float], absent: str = "") -> dict[str, float]:
        usual = {name: weight for name, weight in usual.items() if name != absent}
        tested = [name for name in self._readable(situation) if tuner.can_judge(name) and name != absent]
        if not (learned := tuner.learned_weights(tested)):
            return usual
        # Past deals may never have stated the needs that a source answers.
        untested = {name: usual[name] for name in usual if name not in tested and self.kinds[name].reads == "needs"}
        return untested | {name: max(learned.get(name, 0.0), self.kinds[name].least_weight) for name in tested}
