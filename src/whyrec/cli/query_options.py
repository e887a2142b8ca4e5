"""The options that make up a query, declared once for every command that takes one."""

import inspect
import io
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from whyrec.errors import DataError, QueryError

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `whyrec fit` wrote.")]
AsJson = Annotated[bool, Option("--json", help="Print the answer as JSON.")]
Many = list[str] | None
Fields = dict[str, Any]
Command = Callable[..., None]

_STYLES = "neighbours, rules, tags, chain, precedents, opinions, lime, global or dae"
_PRECEDENTS = "eor, sim_miss, global_sim or attr_sim"
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|!=|<|>|=)\s*(.*)", re.DOTALL)
BOUNDS = {"<=": "at_most", ">=": "at_least", "<": "below", ">": "above"}


def query_fields(
    user: Annotated[str | None, Option(metavar="ID", help="A user that the model knows.")] = None,
    history: Annotated[Many, Option(metavar="ITEM", help="An item that the asker has. Repeatable.")] = None,
    dislike: Annotated[Many, Option(metavar="ITEM", help="An item that the asker dislikes. Repeatable.")] = None,
    rating: Annotated[Many, Option(metavar="ITEM=N", help="The asker's rating of an item. Repeatable.")] = None,
    attribute: Annotated[Many, Option(metavar="FIELD=VALUE", help="An attribute of the asker.")] = None,
    similar_to: Annotated[str | None, Option(metavar="ITEM", help="List items like this one.")] = None,
    without: Annotated[Many, Option(metavar="ITEM", help="Take an item out of the user's history.")] = None,
    need: Annotated[Many, Option(metavar="FIELD=VALUE", help="What is wanted of a partner. Repeatable.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="The request in free words.")] = None,
    text_file: Annotated[Path | None, Option(metavar="FILE", help="The same from a file; - is standard input.")] = None,
    rival: Annotated[Many, Option(metavar="ITEM", help="A partner that is bidding too. Repeatable.")] = None,
    buyer: Annotated[str | None, Option(metavar="NAME", help="Who asks, if the model does not know them.")] = None,
    context: Annotated[Many, Option(metavar="FIELD=VALUE", help="The situation, such as weekday=Saturday.")] = None,
    as_of: Annotated[str | None, Option(metavar="DATE", help="Count only deals before this date.")] = None,
    congestion: Annotated[float | None, Option(metavar="0..1", help="Move down partners in heavy demand.")] = None,
    diversity: Annotated[float | None, Option(metavar="0..1", help="Move down items shown to many others.")] = None,
    dial: Annotated[str | None, Option(metavar="METHOD", help="How to diversify. [default: exposure]")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="With --diversity, another seed explores.")] = None,
    spread: Annotated[str | None, Option(metavar="FIELD", help="Spread the list across a field's values.")] = None,
    spread_strength: Annotated[float | None, Option(metavar="0..1", help="How hard to spread. [default: 0.5]")] = None,
    k: Annotated[int | None, Option("-k", metavar="N", help="The longest list wanted. [default: 10]")] = None,
    min_score: Annotated[float | None, Option(metavar="SCORE", help="List all that score this or more.")] = None,
    weight: Annotated[Many, Option(metavar="SOURCE=W", help="Multiply a source's weight; 0 is off.")] = None,
    rank_by: Annotated[str | None, Option(metavar="SOURCE", help="Rank by this source alone.")] = None,
    where: Annotated[Many, Option(metavar="FIELD=VALUE", help="A condition on items; also != < <= > >=.")] = None,
    exclude: Annotated[Many, Option(metavar="ITEM", help="Never list this item. Repeatable.")] = None,
    only: Annotated[Many, Option(metavar="ITEM", help="Choose among these items. Repeatable.")] = None,
    rerank: Annotated[Many, Option(metavar="ITEM", help="Put these items in order, and list them all.")] = None,
    boost: Annotated[Many, Option(metavar="ITEM=AMOUNT", help="Add to an item's score.")] = None,
    pin: Annotated[Many, Option(metavar="ITEM", help="Put this item first. Repeatable.")] = None,
    promote: Annotated[Many, Option(metavar="ITEM", help="Put it first for the customers that it suits.")] = None,
    cap: Annotated[Many, Option(metavar="FIELD=N", help="At most N items for each value of a field.")] = None,
    share: Annotated[Many, Option(metavar="FIELD", help="Items must share this with the asker.")] = None,
    offer: Annotated[Literal["new", "reorders", "both"] | None, Option(help="What to list. [default: new]")] = None,
    worth: Annotated[bool | None, Option("--worth", help="Rank by expected value. It needs prices.")] = None,
    sensitive: Annotated[bool | None, Option("--sensitive", help="Allow items marked sensitive.")] = None,
    voice: Annotated[Literal["you", "they"] | None, Option(help="Speak to the asker, or of them.")] = None,
    explain: Annotated[Literal["score", "short", "detailed"] | None, Option(help="How much to show.")] = None,
    style: Annotated[str | None, Option(metavar="NAME", help=f"Also tell each pick by {_STYLES}.")] = None,
    precedent: Annotated[str | None, Option(metavar="METHOD", help=f"Choose precedents by {_PRECEDENTS}.")] = None,
) -> Fields:
    wanted, rules = conditions(where)
    rules += [{"rule": "boost", "items": item, "by": by} for item, by in pairs("--boost", boost, last=True)]
    rules += [{"rule": "pin", "items": item} for item in pin or ()]
    rules += [{"rule": "promote", "items": promote}] if promote else []
    rules += [{"rule": "cap", "field": field, "most": most} for field, most in pairs("--cap", cap)]
    rules += [{"rule": "share", "field": field} for field in share or ()]
    fields = {
        "user": user,
        "history": history or None,
        "dislikes": dislike or None,
        "ratings": dict(pairs("--rating", rating, last=True)) or None,
        "attributes": grouped("--attribute", attribute),
        "similar_to": similar_to,
        "without": without or None,
        "needs": grouped("--need", need),
        "text": text if text_file is None else _text_in(text_file, text),
        "rivals": rival or None,
        "buyer": buyer,
        "context": grouped("--context", context),
        "as_of": as_of,
        "congestion": congestion,
        "diversity": diversity,
        "dial": dial,
        "seed": seed,
        "spread": spread,
        "spread_strength": spread_strength,
        "k": k,
        "min_score": min_score,
        "weights": dict(pairs("--weight", weight)),
        "rank_by": rank_by,
        "where": wanted,
        "exclude": exclude or None,
        "only": only or None,
        "rerank": rerank or None,
        "rules": rules,
        "offer": offer,
        "worth": worth,
        "sensitive": sensitive,
        "voice": voice,
        "explain": explain,
        "style": style,
        "precedent": precedent,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _text_in(path: Path, stated: str | None) -> str:
    from whyrec.data.formats.text import decode
    from whyrec.query import LONGEST_TEXT

    if stated is not None:
        raise QueryError("There is both --text and --text-file. Give one of them.")
    most = 4 * LONGEST_TEXT + 4  # bytes, in any encoding
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            data = file.read(most + 1)
    except OSError as error:
        raise QueryError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > most:
        raise QueryError(f"{path} has more than the {LONGEST_TEXT:,} characters that are read. Cut it down.")
    if not data.startswith((b"%PDF", b"PK\x03\x04")):
        with suppress(DataError):
            return "".join(decode(io.BytesIO(data), str(path), None)[0])
    raise QueryError(f"{path} is not plain text. Save it as UTF-8 text, or paste its words after --text.")


def pairs(option: str, given: Many, last: bool = False) -> list[tuple[str, str]]:
    split = [pair.rpartition("=") if last else pair.partition("=") for pair in given or ()]
    for parts in split:
        if not all(parts):
            raise QueryError(
                f"{option} takes a name, = and a value, and {''.join(parts)!r} is not that. Add what lacks."
            )
    return [(name.strip(), value.strip()) for name, _, value in split]


def grouped(option: str, given: Many) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in pairs(option, given):
        values.setdefault(name, []).append(value)
    return values


def conditions(given: Many, option: str = "--where") -> tuple[Fields, list[Fields]]:
    """Several `=` on one field mean any of those values. Every other condition must hold as well."""
    wanted: Fields = {}
    rules = []
    for condition in given or ():
        if not (match := _CONDITION.fullmatch(condition)):
            raise QueryError(f"{option} cannot read {condition!r}. Write it like category=sales or 'price<=20'.")
        field, sign, value = match.groups()
        if sign == "=":
            wanted.setdefault(field, []).append(value)
        elif sign == "!=":
            rules.append({"rule": "exclude", "where": {field: value}})
        else:
            rules.append({"rule": "only", "where": {field: {BOUNDS[sign]: value}}})
    return wanted, rules


def customer_conditions(given: Many) -> Fields:
    """`--where` about customers, who have no rules: each field has some values, or a range."""
    wanted, rules = conditions(given)
    for rule in rules:
        ((field, condition),) = rule["where"].items()
        if rule["rule"] == "exclude" or isinstance(wanted.get(field), list):
            raise QueryError(f"--where takes either = or a range for the customers' {field}. List the values wanted.")
        wanted[field] = wanted.get(field, {}) | condition
    return wanted


def takes_only(*kept: str) -> Callable[[Command], Command]:
    """For a command that reads few of a query's options."""
    return takes_query(*(name for name in inspect.signature(query_fields).parameters if name not in kept))


def takes_query(*omitted: str) -> Callable[[Command], Command]:
    """Show Typer the query's options in place of a command's `query` parameter."""
    omitted += ("precedent",) * ("style" in omitted)
    options = {n: p for n, p in inspect.signature(query_fields).parameters.items() if n not in omitted}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            query = query_fields(**{name: given.pop(name) for name in options})
            command(query=query, **given)

        own = [p for name, p in inspect.signature(command).parameters.items() if name != "query"]
        merged = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *options.values())]
        vars(run)["__signature__"] = inspect.Signature(merged)
        run.__annotations__ = {p.name: p.annotation for p in merged}
        return run

    return decorate
