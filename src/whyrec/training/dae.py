"""Train the DAE models: jointly with a network, or afterwards against one source or the whole blend."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast, get_args

from whyrec.corpus.corpus import Corpus, Training
from whyrec.errors import ConfigError, DataError, suggestion
from whyrec.neural import dae
from whyrec.neural.dae_lessons import distil
from whyrec.neural.dae_settings import DaeSettings, Part
from whyrec.neural.examples import examples_of
from whyrec.neural.inputs import Encoder
from whyrec.neural.training import require_jax
from whyrec.ranking.dae import NAME, Dae
from whyrec.ranking.engine import Engine
from whyrec.runtime.progress import Progress, silent
from whyrec.sources.base import AnySource, lacks_likes
from whyrec.sources.trained import TrainedSource
from whyrec.training.config import Config
from whyrec.training.dae_sampling import lessons_from, unit_of
from whyrec.training.planning import Kinds, learn_all

BLEND, JOINT = "blend", "joint"
EMBEDDING, JOINT_EMBEDDING = 128, 32  # a network has short vectors itself, so there is less to match
MOST_FOR_EACH_USER = 200  # requests; more would only repeat themselves
NEEDS = {"features": "users with categories, lists or text", "continuous": "users with numbers"}


def check_dae(data: Training, kinds: Kinds, config: Config) -> None:
    """What would stop the training should stop the fit now, before the long work."""
    if config.dae is None:
        if config.dae_settings.model_fields_set:
            raise ConfigError('dae_settings has no effect without dae. Set dae = "blend", or remove them.')
        return
    if config.dae not in (choices := [BLEND, JOINT, *kinds]):
        raise ConfigError(
            f"dae is blend, joint or a fitted source, not {config.dae!r}. {suggestion(config.dae, choices)}"
        )
    if lacks_likes(data):
        raise DataError("The DAE models learn from users' events, and the data has none. Leave dae out.")
    if config.dae == JOINT:
        _host(kinds)
    elif config.dae != BLEND and kinds[config.dae].reads == "needs":
        raise ConfigError(f"The DAE models cannot see the needs that {config.dae} reads. Set dae to blend.")
    _parts(data.corpus, config.dae_settings)
    require_jax("the DAE models")


def learn_sources(
    data: Training, kinds: Kinds, settings: Mapping[str, Any], config: Config, progress: Progress
) -> tuple[dict[str, AnySource], Dae | None]:
    """Every source from all the data and, if they train jointly with one, the DAE models."""
    task = "Learning from all the data"
    if config.dae != JOINT:
        return learn_all(data, kinds, settings, progress, task), None
    host, corpus = _host(kinds), data.corpus
    sources = learn_all(
        data, {name: kind for name, kind in kinds.items() if kind is not host}, settings, progress, task
    )
    sources[host.name], models = train_jointly(corpus, host, settings[host.name], config.dae_settings, progress)
    return {name: sources[name] for name in kinds}, models


def train_jointly(
    corpus: Corpus, host: type[TrainedSource[Any]], own: Any, settings: DaeSettings, progress: Progress = silent
) -> tuple[AnySource, Dae]:
    """`own` holds the network's settings. The models get their unit from `with_dae`."""
    encoder = Encoder(corpus.users.attributes)
    parts = [part for part in _parts(corpus, settings) if own.history or part != "history"] or _parts(corpus, settings)
    first = dae.start(parts, encoder, len(corpus.items), settings.embedding or JOINT_EMBEDDING, settings.seed)
    side = dae.side_loss(first, dae.bin_columns(encoder), settings)
    trained = host.train(corpus, examples_of(corpus, own.history, own.negatives), own, progress, {NAME: side})
    source = host(corpus, own, trained.params["network"], trained.losses)
    return source, Dae(trained.params[NAME], host.name, own.history, unit=1.0)


def with_dae(
    engine: Engine, against: str | None, settings: DaeSettings, joint: Dae | None = None, progress: Progress = silent
) -> Engine:
    """The engine with DAE models: those already trained jointly, or new ones trained `against` a scorer."""
    if against is None:
        return engine
    models = joint or _train_afterwards(engine, against, settings, progress)
    if models.against != BLEND:  # the dial moves the blend's scores, whichever scorer the models learned
        models = replace(models, unit=unit_of(engine))
    return replace(engine, blend=replace(engine.blend, dials={**engine.blend.dials, NAME: models}))


def _train_afterwards(engine: Engine, against: str, settings: DaeSettings, progress: Progress) -> Dae:
    corpus, encoder = engine.corpus, Encoder(engine.corpus.users.attributes)
    if against != BLEND:
        engine = replace(engine, factors={name: float(name == against) for name in engine.sources})
    unit, samples = unit_of(engine), min(settings.samples, MOST_FOR_EACH_USER * len(corpus.users))
    lessons = lessons_from(engine, unit, samples, settings.seed, progress)
    size = settings.embedding or EMBEDDING
    first = dae.start(_parts(corpus, settings), encoder, len(corpus.items), size, settings.seed)
    return Dae(distil(first, lessons, dae.bin_columns(encoder), settings, progress), against, len(corpus.items), unit)


def _host(kinds: Kinds) -> type[TrainedSource[Any]]:
    for kind in kinds.values():
        if kind.is_network:
            return cast(type[TrainedSource[Any]], kind)
    raise ConfigError(
        "Joint training needs a network among the sources. Add one, as in --sources default,relevance, "
        "or set dae to blend."
    )


def _parts(corpus: Corpus, settings: DaeSettings) -> list[Part]:
    encoder = Encoder(corpus.users.attributes)
    fed = {"hot": True, "history": True, "features": encoder.categorical, "continuous": encoder.continuous}
    for part in settings.models or ():
        if not fed[part]:
            raise DataError(
                f"The DAE model {part} needs {NEEDS[part]}. Add them, or leave it out of dae_settings.models."
            )
    return [part for part in get_args(Part) if fed[part] and part in (settings.models or fed)]
