"""Put the model's answers into words. Every figure is copied from a ledger or from the answer's own sentence."""

from collections.abc import Iterator, Sequence

from whyrec.corpus.attributes import spoken
from whyrec.explain.changes import Changes
from whyrec.language.vocabulary import Vocabulary
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.reason import Reason
from whyrec.result import WORTH_A_LOOK, Result
from whyrec.sources.wording import capital, listed


def leader(result: Result) -> str:
    if not result:
        return 'Nothing fits all of that. Say "undo" or "no filters", or ask for less.'
    best = result[0]
    said = f"{best.title} leads, with a score of {best.score:.2f}. {best.reason}{'.' * bool(best.reason)}".strip()
    new = [pick.title for pick in result.newcomers]
    return f"{said}\n{WORTH_A_LOOK}: {listed(new)}." if new else said


def alike(model: Model, item: str, k: int) -> tuple[str, str]:
    """What was asked, and the answer."""
    corpus = model.engine.corpus
    said = [f"{pick.rank}. {pick.title}: {pick.reason}" for pick in model.similar(item, k=k)]
    title = corpus.items.title(corpus.items.place(item))
    return f"{capital(corpus.words.items)} like {title}.", "\n".join(said) or "None is like it."


def why(model: Model, item: str, query: Query, detailed: bool) -> str:
    standing = model.why(item, query, explain="detailed" if detailed else "short")
    place = f"ranks {standing.rank:,}" if standing.rank else "is not listed"
    said = [f"{standing.title} {place}, with a score of {standing.score:.2f}{':' if standing.reasons else '.'}"]
    said += [f"{entry.value:+z.2f} {entry.text}" for entry in standing.reasons]
    if standing.reasons:
        said += (
            ["By source:", *_ledger(standing.why.lines, 2)] if detailed else ['Say "more detail" to see it by source.']
        )
    return "\n".join([*said, *standing.notes])


def why_not(model: Model, item: str, query: Query) -> str:
    answer = model.why_not(item, query, explain="short")
    if answer.cause == "listed":
        return f"{answer.text}\n{why(model, item, query, detailed=False)}"
    said = [answer.text]
    if answer.remedies:
        said += ["What would bring it in:", *(f"  {remedy.text}" for remedy in answer.remedies)]
    return "\n".join(said)


def compare(model: Model, a: str, b: str, query: Query) -> str:
    answer = model.compare(a, b, query, explain="short")
    return "\n".join([answer.text, *answer.notes])


def what_if(model: Model, query: Query, changed: Query) -> str:
    changes = _changes(query, changed)
    if changes is None:
        before, after = model.recommend(query), model.recommend(changed)
        ranks = {pick.item: pick.rank for pick in before}
        said = [
            f"{pick.rank}. {pick.title}: " + (f"was rank {ranks[pick.item]}" if pick.item in ranks else "enters")
            for pick in after
        ]
        said += [f"{pick.title}: leaves" for pick in before if pick.item not in after.items]
        return "\n".join([*said, *after.notes])
    answer = model.what_if(changes, query)
    said = [
        f"{'' if move.shift == 'leaves' else f'{move.after}. '}{move.title}: {move.text[0].lower()}{move.text[1:]}"
        for move in answer.moves
    ]
    return "\n".join([answer.text, *said, *answer.after.notes])


def audience(model: Model, item: str, k: int) -> str:
    answer = model.audience(item, k=k)
    return "\n".join([*(f"{pick.rank}. {pick.title}: {pick.reason}" for pick in answer), *answer.notes])


def missing(query: Query, vocabulary: Vocabulary, deal_fields: Sequence[str]) -> str:
    """A question about the next fields that the request leaves open."""
    stated = {one for field in query.needs for one in (field, *vocabulary.twins(field))}
    open_ = [field for field in deal_fields if field in vocabulary.targets and field not in stated]
    open_.sort(key=lambda field: field in vocabulary.numbers)
    asked = [
        spoken(field) + (f" (such as {examples[0]})" if (examples := vocabulary.examples.get(field)) else "")
        for field in open_[: 2 if query.needs else 4]
    ]
    if not query.needs:
        return f"What is the request about? Tell me any of these: {listed(asked)}." if asked else ""
    return f"To sharpen the list, tell me the {' or the '.join(asked)}." if asked else ""


def _changes(query: Query, changed: Query) -> Changes | None:
    """The difference as `what_if` takes it; None if it lies elsewhere, as in a filter or another user."""

    def new(name: str) -> dict[str, tuple[str, ...]]:
        was, now = getattr(query, name), getattr(changed, name)
        return {field: now.get(field, ()) for field in was | now if was.get(field) != now.get(field)}

    weights = {name: factor for name, factor in changed.weights.items() if query.weights.get(name) != factor}
    changes = Changes(
        history=tuple(item for item in changed.history if item not in query.history),
        without=tuple(item for item in changed.without if item not in query.without),
        attributes=new("attributes"),
        needs=new("needs"),
        context=new("context"),
        weights=weights,
        diversity=None if changed.diversity == query.diversity else changed.diversity,
    )
    return changes if dict(changes.applied_to(query)) == dict(changed) else None


def _ledger(lines: Sequence[Reason], depth: int, indent: str = "") -> Iterator[str]:
    for line in lines:
        yield f"{indent}{line.value:+.2f} {line.text}"
        if depth:
            yield from _ledger(line.lines, depth - 1, indent + "    ")
