"""What the sources that are networks share: training with JAX, and scoring with NumPy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.neural.examples import Batch, Examples, examples_of
from whyrec.neural.inputs import Encoder, recent
from whyrec.neural.layers import Params, sigmoid
from whyrec.neural.networks import Network
from whyrec.neural.settings import TrainingSettings
from whyrec.neural.training import Array, Namespace, SideLoss, Trained, require_jax, train_network
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.parallel import spans
from whyrec.runtime.progress import Progress, silent
from whyrec.sources.base import Reads, Said, Source, Terms, lacks_likes
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import listed

ITEMS_AT_ONCE = 512  # so that the layers stay in the processor's cache
LARGEST_LOGIT = 15
S = TypeVar("S", bound=TrainingSettings)


@dataclass(frozen=True)
class TrainedSource(Source[S]):
    """The score is the odds that the asker takes the item. It does not split, so its line has no parts."""

    params: Params
    losses: list[float]  # on held-out examples: before training, then after each pass

    Architecture: ClassVar[type[Network[Any]]]
    reads = "history"
    serves_newcomers = True
    opt_in = True
    is_network = True
    anonymity = "never"
    axes: ClassVar = {}
    grows = False  # a network has weights for each item, which only training can give

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_likes(data)

    @classmethod
    def check_installed(cls) -> None:
        require_jax(cls.name)

    @classmethod
    def learn(cls, data: Training, settings: S) -> Self:
        return cls.learn_aloud(data, settings, silent)

    @classmethod
    def learn_aloud(cls, data: Training, settings: S, progress: Progress) -> Self:
        examples = examples_of(data.corpus, settings.history, settings.negatives)
        trained = cls.train(data.corpus, examples, settings, progress)
        return cls(data.corpus, settings, trained.params["network"], trained.losses)

    @classmethod
    def train(
        cls,
        corpus: Corpus,
        examples: Examples,
        settings: S,
        progress: Progress,
        sides: dict[str, SideLoss] | None = None,
    ) -> Trained:
        network = cls._network(corpus, settings)
        params = network.start(np.random.default_rng(settings.seed))
        params["base"] -= np.float32(np.log(settings.negatives))
        params["appeal"] += examples.offsets

        def logits(xp: Namespace, own: Params, batch: Batch) -> Array:
            return network.logits(xp, network.prepare(xp, own), batch.profiles, batch.recent, batch.items)

        return train_network(cls.name, params, logits, examples, settings, progress, sides)

    @classmethod
    def _network(cls, corpus: Corpus, settings: S) -> Network[S]:
        return cls.Architecture(settings, Encoder(corpus.users.attributes), corpus.items.titles)

    @cached_property
    def network(self) -> Network[S]:
        return self._network(self.corpus, self.settings)

    @cached_property
    def _prepared(self) -> Params:
        """In double precision, so that BLAS's rounding, which varies with its thread count, does not show."""
        return self.network.prepare(np, {name: array.astype(np.float64) for name, array in self.params.items()})

    def reading(self, block: RequestBlock) -> Reads:
        if block.about_item:  # it would answer with bestsellers, as it knows what people take and not what is alike
            return "asker"
        if self.settings.history and block.histories.strength.any():
            return "history"
        return "attributes" if block.features.nnz else "nothing"

    def logits(self, block: RequestBlock, items: Ints | None = None) -> Floats:
        """Rows × these items, by default all."""
        items = np.arange(len(self.corpus.items)) if items is None else items
        profiles = self.network.encoder.profiles(block.features, block.users, block.stated_attributes)
        logits = np.empty((len(block), len(items)), np.float32)
        for row in range(len(block)):
            profile = profiles.take(slice(row, row + 1))
            past = recent(block.histories.take(np.array([row])), self.settings.history)
            for first, last in spans(len(items), ITEMS_AT_ONCE):
                logits[row, first:last] = self.network.logits(
                    np, self._prepared, profile, past, items[None, first:last]
                )
        return logits

    def probabilities(self, block: RequestBlock, items: Ints | None = None) -> Floats:
        """Of an item's being taken and not sampled, in training. They rank items, and are not rates of uptake."""
        chances: Floats = sigmoid(np, self.logits(block, items))
        return chances

    def score(self, block: RequestBlock) -> Floats:
        odds: Floats = np.exp(self.logits(block).clip(-LARGEST_LOGIT, LARGEST_LOGIT)) * ~self.corpus.sensitive
        return odds

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        said = Said(None, f"{self.heading}, {self._grounds(block)}")
        return [Terms("feature", np.zeros(0), lambda _: said, headline=said) for _ in items]

    def _grounds(self, block: RequestBlock) -> str:
        """What the network was given. Which part of that counted is more than the line can know."""
        corpus, read = self.corpus, self.reading(block)
        past = block.histories
        history = (
            f"what {block.voice.you} {corpus.words.took}"
            if (past.held & (past.strength > 0)).any()
            else f"{block.voice.your} history"
        )
        given = [history] * (read == "history") + [f"{block.voice.your} profile"] * bool(block.features.nnz)
        return f"given {listed(given)}" if given else f"for a new {corpus.words.user}"
