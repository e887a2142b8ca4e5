"""The public names of the library."""

import ast
import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from textwrap import dedent, fill
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

import whyrec
from manual.markup import classes_in, codes, fields_table, own_doc, prose
from whyrec.query import Query

# What is public beside `whyrec.__all__`. `Class.member` makes that member public, and no others.
MODULES = {
    "whyrec.feedback": """Interaction Retraction Dismissal Hiding Profile OfferForm Connection Erasure LogPlace""",
    "whyrec.rules": "Exclude Only Boost Pin Promote Share Cap Range",
    "whyrec.sample": "marketplace write",
    "whyrec.options": "Options",
    "whyrec.sources.base": "Source Terms Said",
    "whyrec.sources.block": "RequestBlock",
    "whyrec.sources.evidence": "Factors SparseFactors",
    "whyrec.sources.item_vector": "ItemVector.figures ItemVector.phrase",
    "whyrec.sources.item_links": "Neighbours. DenseHead. ItemLinks.terms HistorySettings",
    "whyrec.sources.needs_base": "NeedSource.score_need",
    "whyrec.testing": "SourceConformance.",
    "whyrec.explain.surrogate": "lime",
    "whyrec.service.app": "create_app",
    "whyrec.service.console.setup": "add_console",
    "whyrec.service.limits": "Limits",
    "whyrec.service.access": "needs authenticate Calling",
    "whyrec.service.desk": "AtDesk",
    "whyrec.service.store": "Store.of",
    "whyrec.service.store_models": "with_log",
}
# The modules whose records are shown, if a public name returns them.
ANSWERS = ("explain.", "packages.", "evaluation.", "lifecycle.", "dialogue.", "result", "model.inspection")
ANSWERS += ("model.starter", "service.freshness", "service.versions")
# Their fields are public, and their methods are not.
PLAIN_DATA = ("Overlay", "Event", "RequestBlock", "Factors", "SparseFactors")
FIRST = ("fit", "load", "Model", "Result", "Pick", "Entry", "Reason")


def page() -> Iterator[str]:
    yield "# Python"
    yield "Only the names on this page are public. `import whyrec` gives those of the first section."
    yield "## whyrec"
    public = {name: getattr(whyrec, name) for name in dict.fromkeys([*FIRST, *whyrec.__all__])}
    for name, thing in public.items():
        yield from _described(name, thing)
    for module, paths in MODULES.items():
        yield f"## {module}"
        members: dict[str, list[str] | None] = {}
        for name, dot, member in (path.partition(".") for path in paths.split()):
            members[name] = [*(members.get(name) or ()), member] if dot else None
        for name, only in members.items():
            public[name] = getattr(import_module(module), name)
            yield from _described(name, public[name], only, module)
    yield "## Answers and their parts"
    yield "The methods above return these. The answer to a question also has `to_dict`, `to_frame` and `to_pandas`."
    for kind in _answers(public.values()):
        yield f"### {kind.__name__}"
        yield prose(own_doc(kind)) if own_doc(kind) else ""
        yield _fields(kind)
        derived = [name for name, member in _public_members(kind).items() if isinstance(member, property)]
        yield f"It also has {codes(derived)}." * bool(derived)


def _described(name: str, thing: Any, only: list[str] | None = None, module: str = "") -> Iterator[str]:
    yield f"### {name}"
    if inspect.isfunction(thing):
        yield from _callable(name, thing)
    elif not isinstance(thing, type):
        yield prose(_comment_on(name, inspect.getsource(import_module(module))))
    elif issubclass(thing, BaseModel):
        yield prose(own_doc(thing))
        if issubclass(thing, Query):
            yield "It takes the [fields of a query](queries.md)" + ("." if thing is Query else ", and these:")
        yield fields_table(thing, Query.model_fields if issubclass(thing, Query) else ())
        yield from _members(thing, [key for key, own in vars(thing).items() if isinstance(own, classmethod)])
    else:
        if "__init__" in vars(thing) and not dataclasses.is_dataclass(thing) and only is None:
            yield _signature(name, thing.__init__)
        yield prose(own_doc(thing))
        yield _fields(thing) if only is None else ""
        yield from _members(thing, [] if name in PLAIN_DATA else only)


def _ancestry(kind: type) -> list[type]:
    return [base for base in reversed(kind.__mro__) if base.__module__.startswith("whyrec")]


def _public_members(kind: type) -> dict[str, Any]:
    members = {name: own for base in _ancestry(kind) for name, own in vars(base).items() if name[0] != "_"}
    shown = (property, cached_property, classmethod, staticmethod)
    return {name: own for name, own in members.items() if inspect.isfunction(own) or isinstance(own, shown)}


def _members(kind: type, only: list[str] | None) -> Iterator[str]:
    for name, member in _public_members(kind).items():
        if only is None or name in only:
            yield f"#### {kind.__name__}.{name}"
            if isinstance(member, property | cached_property):
                yield prose(inspect.getdoc(member))
            else:
                yield from _callable(name, getattr(kind, name))


def _callable(name: str, function: Any) -> Iterator[str]:
    yield _signature(name, function)
    yield prose(inspect.getdoc(function))


def _signature(name: str, function: Any) -> str:
    """As it is written, since the running program has lost the names of type aliases."""
    (node,) = ast.parse(dedent(inspect.getsource(function))).body
    arguments = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args))
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    text = f"{name}({arguments}){returns}".replace("'", '"')
    return "```python\n{}\n```".format(fill(text, 90, subsequent_indent="    "))


def _comment_on(name: str, source: str) -> str | None:
    """The string under an assignment."""
    found = re.search(rf'^{name} = .*\n"""(.*?)"""', source, re.MULTILINE)
    return found and found[1]


def _fields(kind: type) -> str:
    """As they are declared, with their comments."""
    lines = {}
    for base in _ancestry(kind):
        source = inspect.getsource(base)
        for name, hint in inspect.get_annotations(base).items():
            if name[0] != "_" and (found := re.search(rf"^(?:    #.*\n)*    {name}: .*", source, re.MULTILINE)):
                lines[name] = re.sub(r"^    | = field\(.*\)", "", found[0], flags=re.MULTILINE)
                if get_origin(hint) is Literal and "Literal" not in found[0]:  # an alias hides its values
                    lines[name] += f"  # one of {', '.join(map(str, get_args(hint)))}"
    return "```python\n{}\n```".format("\n".join(lines.values())) if lines else ""


def _answers(public: Iterable[Any]) -> list[type]:
    """The records that the public names give back, and those that they hold."""
    found, known = [], list(public)
    for thing in known:
        if isinstance(thing, type):
            methods = filter(inspect.isfunction, _public_members(thing).values())
            hints = [inspect.get_annotations(one).get("return") for one in methods]
            hints += [field.type for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        else:
            hints = [inspect.get_annotations(thing).get("return")] if inspect.isfunction(thing) else []
        for kind in (kind for hint in hints for kind in classes_in(hint)):
            is_answer = dataclasses.is_dataclass(kind) and kind.__module__.removeprefix("whyrec.").startswith(ANSWERS)
            if is_answer and kind not in known:
                known.append(kind)
                found.append(kind)
    return sorted(found, key=lambda kind: kind.__name__)
