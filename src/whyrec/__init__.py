"""Recommendations that show their work."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whyrec.batch.calls.accounts import Accounts
    from whyrec.batch.calls.briefs import Briefs
    from whyrec.batch.calls.queries import AccountsQuery, CallQuery, OpenDealsQuery
    from whyrec.batch.calls.table import CallList
    from whyrec.cluster.connecting import on_cluster
    from whyrec.corpus.lines import Event
    from whyrec.dialogue.conversation import Conversation
    from whyrec.errors import ClusterError, ConfigError, DataError, ModelFileError, QueryError, WhyrecError
    from whyrec.evaluation.evaluate import evaluate
    from whyrec.evaluation.page import Evaluation
    from whyrec.evaluation.training_part import TrainingPart, training_part
    from whyrec.explain.changes import Changes
    from whyrec.lifecycle.planning import EffectPlan
    from whyrec.lifecycle.report import Effect
    from whyrec.model.fit import fit
    from whyrec.model.inspection import Inspection, inspect
    from whyrec.model.model import Model, load
    from whyrec.model.starter import init
    from whyrec.packages.group import GroupQuery
    from whyrec.packages.leaders import LeadersQuery
    from whyrec.packages.package import Package
    from whyrec.packages.package_queries import AudienceQuery, BundleQuery, SequenceQuery, Slot, TeamQuery
    from whyrec.packages.people import People
    from whyrec.packages.together import TogetherQuery
    from whyrec.query import Query
    from whyrec.ranking.overlay import Overlay
    from whyrec.reason import Entry, Reason
    from whyrec.result import Pick, Result
    from whyrec.service.effects import effect, plan_effect
    from whyrec.service.refreshing import refresh
    from whyrec.service.versions import rollback, versions

__all__ = [
    "Accounts",
    "AccountsQuery",
    "AudienceQuery",
    "Briefs",
    "BundleQuery",
    "CallList",
    "CallQuery",
    "Changes",
    "ClusterError",
    "ConfigError",
    "Conversation",
    "DataError",
    "Effect",
    "EffectPlan",
    "Entry",
    "Evaluation",
    "Event",
    "GroupQuery",
    "Inspection",
    "LeadersQuery",
    "Model",
    "ModelFileError",
    "OpenDealsQuery",
    "Overlay",
    "Package",
    "People",
    "Pick",
    "Query",
    "QueryError",
    "Reason",
    "Result",
    "SequenceQuery",
    "Slot",
    "TeamQuery",
    "TogetherQuery",
    "TrainingPart",
    "WhyrecError",
    "effect",
    "evaluate",
    "fit",
    "init",
    "inspect",
    "load",
    "on_cluster",
    "plan_effect",
    "refresh",
    "rollback",
    "training_part",
    "versions",
]

# Lightest first. Names load on first use, so that `whyrec --help` imports no numerical library.
_MODULES = (
    "errors",
    "reason",
    "result",
    "query",
    "cluster.connecting",
    "packages.people",
    "packages.package_queries",
    "ranking.overlay",
    "model.model",
    "model.fit",
    "model.inspection",
    "model.starter",
    "batch.calls.table",
    "batch.calls.briefs",
    "evaluation.evaluate",
    "evaluation.training_part",
    "dialogue.conversation",
    "service.versions",
    "service.refreshing",
    "service.effects",
)


def __getattr__(name: str) -> object:
    if name in __all__:
        for module in _MODULES:
            if hasattr(home := import_module(f"whyrec.{module}"), name):
                return getattr(home, name)
    raise AttributeError(f"module 'whyrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
