"""A neural network's view of how well an item suits the asker, and the models that it is measured against."""

from dataclasses import dataclass

from whyrec.neural.baselines import DinNetwork, WideAndDeepNetwork
from whyrec.neural.networks import Linear
from whyrec.neural.relevance import RelevanceNetwork
from whyrec.neural.settings import DeepSettings, DinSettings, LogisticSettings, RelevanceSettings
from whyrec.sources.trained import TrainedSource


@dataclass(frozen=True)
class Relevance(TrainedSource[RelevanceSettings]):
    """The odds of taking the item, by the neural network of Yang et al. (CIKM 2021). Training needs the extra `neural`.

    It reads the asker's attributes, their latest items under attention, and the item with the words of its title. No
    vector is stored for a user. Each item of a history is an example, against negatives drawn by popularity, so the
    odds are no rate of uptake. 5% are held out to stop the training, and `losses` has their loss by pass. The score
    does not split: it is one line.

    It uses a GPU if JAX has one. One `seed` gives one model on one machine's CPU. A loss that diverges stops the fit;
    lower `learning_rate`.
    """

    name = "relevance"
    Settings = RelevanceSettings
    Architecture = RelevanceNetwork
    heading = "The relevance model's estimate"
    default_weight = 0.5


@dataclass(frozen=True)
class Logistic(TrainedSource[LogisticSettings]):
    """A baseline for `relevance`: a weight for the item, and for its cross with each attribute and history item."""

    name = "logistic"
    Settings = LogisticSettings
    Architecture = Linear
    heading = "A logistic regression's estimate"


@dataclass(frozen=True)
class WideAndDeep(TrainedSource[DeepSettings]):
    """A baseline for `relevance`: `logistic`, plus hidden layers over the attributes, the item and the mean of the
    history (Cheng et al., 2016).
    """

    name = "wide_and_deep"
    Settings = DeepSettings
    Architecture = WideAndDeepNetwork
    heading = "A Wide & Deep network's estimate"


@dataclass(frozen=True)
class Din(TrainedSource[DinSettings]):
    """A baseline for `relevance`: the Deep Interest Network (Zhou et al., 2018), whose Dice here has no batch
    normalisation.
    """

    name = "din"
    Settings = DinSettings
    Architecture = DinNetwork
    heading = "A Deep Interest Network's estimate"
