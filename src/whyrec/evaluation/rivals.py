"""Sources fitted as baselines: each on its own, and no part of the blend."""

from collections.abc import Sequence

from whyrec.data.dataset import Dataset
from whyrec.errors import ConfigError, suggestion
from whyrec.evaluation.contenders import Contender
from whyrec.runtime.progress import Progress
from whyrec.sources.registry import source_kinds
from whyrec.training.config import Config
from whyrec.training.fitting import fit_engine
from whyrec.training.planning import can_answer


def check_rivals(names: Sequence[str], situation: str) -> None:
    """Before the long work."""
    kinds = source_kinds()
    for name in names:
        if name not in kinds:
            raise ConfigError(f"baselines names {name!r}, which is not a source. {suggestion(name, list(kinds))}")
        if not can_answer(kinds[name], situation):
            raise ConfigError(f"The baseline {name} cannot answer this split's questions. Choose another of either.")
        kinds[name].check_installed()


def fit_rivals(names: Sequence[str], training: Dataset, config: Config, progress: Progress) -> list[Contender]:
    """A source alone needs no weight, so each learns once, with its starting settings or the config's."""

    def alone(name: str) -> Config:
        return config.model_copy(update={"sources": (name,), "blend": "equal", "weights": {}, "remotes": {}})

    return [
        Contender(name, "baseline", fit_engine(training, alone(name), progress)[0]) for name in dict.fromkeys(names)
    ]
