"""Attach remote sources to a fitted engine."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import partial
from typing import cast

from whyrec.errors import ConfigError
from whyrec.ranking.combine import Scale
from whyrec.ranking.engine import Engine
from whyrec.sources.registry import source_kinds
from whyrec.sources.remote import Remote
from whyrec.sources.remote_calls import Caller
from whyrec.sources.remote_http import post
from whyrec.sources.remote_messages import Recommender
from whyrec.sources.remote_settings import HttpSettings, RemoteSettings


def check_remote_name(name: str, taken: Container[str] = ()) -> None:
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ConfigError(
            f"A remote cannot be called {name!r:.60}. Use up to 40 letters, digits, _ and -, starting with a letter."
        )
    if name in taken or name in source_kinds():
        raise ConfigError(f"There is already a source {name!r}. Give the remote another name.")


def attach(engine: Engine, name: str, recommender: Recommender, settings: RemoteSettings) -> Engine:
    check_remote_name(name, engine.sources)
    remote = Remote(engine.corpus, settings, name=name, recommender=recommender, caller=Caller(settings.timeout))
    # A situation with no weights of its own borrows those of "history", and must go on doing so.
    weights = {
        situation: own | {name: settings.weight} if own or situation == "history" else own
        for situation, own in engine.blend.weights.items()
    }
    blend = replace(engine.blend, scales=engine.blend.scales | {name: Scale("top")}, weights=weights)
    return replace(engine, sources={**engine.sources, name: remote}, blend=blend)


def attach_services(engine: Engine, services: Mapping[str, HttpSettings]) -> Engine:
    for name in sorted(services):
        engine = attach(engine, name, partial(post, services[name]), services[name])
    return engine


def asking_once(engine: Engine) -> Engine:
    """For a question that ranks more than once: each ranking must see the same remote answers."""
    keeping = {name: replace(cast(Remote, engine.sources[name]), kept={}) for name in engine.remotes}
    return replace(engine, sources={**engine.sources, **keeping}) if keeping else engine
