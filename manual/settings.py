"""What a config and a query can say, and the sources and styles that they name."""

from collections import Counter
from collections.abc import Iterator

from manual.markup import classes_in, codes, fields_table, module_doc, own_doc, prose
from whyrec import sample
from whyrec.corpus.corpus import Training
from whyrec.data.indexing import index
from whyrec.data.read import read
from whyrec.explain.styled import EXPLAINERS
from whyrec.options import Options
from whyrec.query import Query
from whyrec.rules import Range, Rule
from whyrec.sources.item_links import HistorySettings
from whyrec.sources.registry import BUILT_IN
from whyrec.training.config import Config

RULES = list(classes_in(Rule))


def config_page() -> Iterator[str]:
    yield "# Config"
    yield prose(own_doc(Config))
    yield "## Top level"
    yield fields_table(Config)
    yield "Each source's `settings` are under [Sources](sources.md), and `rules` under [Queries](queries.md#rules)."
    groups: dict[type[Options], list[str]] = {}
    for path, kind in _sections("", Config):
        groups.setdefault(kind, []).append(path)
    for kind, paths in groups.items():
        yield f"## {paths[0]}"
        yield prose(own_doc(kind)) if own_doc(kind) else ""
        yield f"`{kind.__name__}`: the keys of {codes(f'[{path}]' for path in paths)}."
        parent = next((base for base in kind.__mro__[1:] if base in groups), None)
        yield f"It takes those of `[{groups[parent][0]}]` too." if parent else ""
        yield fields_table(kind, parent.model_fields if parent else ())


def _sections(path: str, kind: type[Options]) -> Iterator[tuple[str, type[Options]]]:
    for name, field in kind.model_fields.items():
        named = ".NAME" * (getattr(field.annotation, "__origin__", None) is dict)
        for inner in classes_in(field.annotation):
            if issubclass(inner, Options) and inner not in (*RULES, Range, Query):
                yield f"{path}{name}{named}", inner
                yield from _sections(f"{path}{name}{named}.", inner)


def queries_page() -> Iterator[str]:
    yield "# Queries and rules"
    yield prose(own_doc(Query))
    yield "## Fields"
    yield fields_table(Query)
    yield "## Rules"
    yield "A rule goes in a query's `rules`, or under `[[rules]]` in the config. The classes are in `whyrec.rules`."
    for kind in RULES:
        yield f"### {kind.model_fields['rule'].default}"
        yield prose(own_doc(kind))
        yield fields_table(kind, ["rule"])
    yield "## Ranges"
    yield prose(own_doc(Range))
    yield fields_table(Range)


def sources_page() -> Iterator[str]:
    yield "# Sources"
    yield (
        "Each formula gives a raw score, which is then [scaled and weighted](../concepts.md#sources-and-weights). "
        "State a setting under `[settings.NAME]`, and `fit` leaves it alone. `model.settings` has those in use."
    )
    yield prose(own_doc(HistorySettings))
    samples, sharing = _samples(), Counter(kind.__module__ for kind in BUILT_IN)
    for kind in BUILT_IN:
        choices = {key: own for data in samples if not kind.missing(data) for key, own in kind.choices(data).items()}
        chosen = {key: "tuned" if len(ladder) > 1 else "set by `fit`" for key, (_, ladder) in choices.items()}
        yield f"## {kind.name}"
        yield prose(module_doc(kind)) if sharing[kind.__module__] == 1 else ""
        yield prose(own_doc(kind))
        yield "It is fitted only if `sources` names it." * kind.opt_in
        yield fields_table(kind.Settings, defaults=chosen)


def _samples() -> list[Training]:
    """A source says which settings it chooses only when it is shown some data."""
    config, tables = Config(), sample.marketplace(accounts=60)
    datasets = [read(None, config, dict(tables[name])) for name in ("apps", "partners", "wholesale")]
    return [index(dataset, config.signals, config.words, config.same_ids).training() for dataset in datasets]


def styles_page() -> Iterator[str]:
    yield "# Styles"
    yield "A query's `style` [tells each pick a second way](../questions.md#tell-it-another-way)."
    for name, explainer in EXPLAINERS.items():
        yield f"## {name}"
        yield prose(module_doc(explainer))
