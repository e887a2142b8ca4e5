"""A neural network's view of how well an item suits the asker."""

from dataclasses import dataclass

from whyrec.neural.relevance import RelevanceNetwork
from whyrec.neural.settings import RelevanceSettings
from whyrec.sources.trained import TrainedSource


@dataclass(frozen=True)
class Relevance(TrainedSource[RelevanceSettings]):
    name = "relevance"
    Settings = RelevanceSettings
    Architecture = RelevanceNetwork
    heading = "The relevance model's estimate"
    default_weight = 0.5
