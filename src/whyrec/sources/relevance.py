"""A neural network's view of how well an item suits the asker, and the models that it is measured against."""

from dataclasses import dataclass

from whyrec.neural.baselines import DinNetwork, WideAndDeepNetwork
from whyrec.neural.networks import Linear
from whyrec.neural.relevance import RelevanceNetwork
from whyrec.neural.settings import DeepSettings, DinSettings, LogisticSettings, RelevanceSettings
from whyrec.sources.trained import TrainedSource


@dataclass(frozen=True)
class Relevance(TrainedSource[RelevanceSettings]):
    name = "relevance"
    Settings = RelevanceSettings
    Architecture = RelevanceNetwork
    heading = "The relevance model's estimate"
    default_weight = 0.5


@dataclass(frozen=True)
class Logistic(TrainedSource[LogisticSettings]):
    name = "logistic"
    Settings = LogisticSettings
    Architecture = Linear
    heading = "A logistic regression's estimate"


@dataclass(frozen=True)
class WideAndDeep(TrainedSource[DeepSettings]):
    name = "wide_and_deep"
    Settings = DeepSettings
    Architecture = WideAndDeepNetwork
    heading = "A Wide & Deep network's estimate"


@dataclass(frozen=True)
class Din(TrainedSource[DinSettings]):
    name = "din"
    Settings = DinSettings
    Architecture = DinNetwork
    heading = "A Deep Interest Network's estimate"
