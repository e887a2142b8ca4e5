"""The model-labelled utterances, and how a conversation does on them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import whyrec
from whyrec import sample
from whyrec.dialogue.conversation import Conversation
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.rules import Range

FOLDER = Path(__file__).parent / "utterances"


class Outcome(NamedTuple):
    text: str
    expected: tuple[str, list[str]]  # the intent and the slots
    found: tuple[str, list[str]]

    @property
    def right(self) -> bool:
        return self.expected == self.found


def demo_models() -> dict[str, Model]:
    """Understanding needs only the demo's names and values, so one source is enough."""
    tables: dict[str, dict[str, Any]] = sample.marketplace()
    return {name: whyrec.fit(**tables[name], sources=["popular"]) for name in ("partners", "apps")}


def outcomes(name: str, models: Mapping[str, Model]) -> Iterator[Outcome]:
    """Each utterance is heard alone. A question about a doubtful phrase counts as a wrong slot."""
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            conversation = Conversation(models[line.strip("[]")])
        elif "|" in line and not line.startswith("# "):
            text, intent, slots = (cell.strip() for cell in line.split("|"))
            meaning = conversation.understand(text)
            found = [*map(str, meaning.slots), *["doubt"] * bool(meaning.doubt)]
            yield Outcome(text, (intent, sorted(filter(None, slots.split(", ")))), (meaning.intent, sorted(found)))


def conditions_in(query: Query) -> list[str]:
    """What a request holds. A preference that only follows from a condition is left out."""
    held = [f"exclude:{item}" for item in query.exclude] + [f"rival:{item}" for item in query.rivals]
    for rule in query.all_rules():
        held += [f"only:{item}" for item in rule.items or () if rule.rule == "only"]
        for field, wanted in rule.where.items():
            if isinstance(wanted, Range):
                held += [f"{way}:{field}={limit:.15g}" for way, limit in wanted.model_dump(exclude_none=True).items()]
            else:
                held += [f"{'must' if rule.rule == 'only' else 'never'}:{field}={value}" for value in wanted]
    limits = {
        field: own.model_dump(exclude_none=True).values()
        for field, own in query.where.items()
        if isinstance(own, Range)
    }
    firm = [field for field, own in limits.items() if query.needs.get(field) == (f"{sum(own) / len(own):.15g}",)]
    firm.append("main_work")  # it follows from `work`
    needs = [f"{field}={value}" for field, values in query.needs.items() if field not in firm for value in values]
    return sorted(held + [f"prefer:{need}" for need in needs if f"must:{need}" not in held])


def conditions_heard(name: str, model: Model) -> Iterator[Outcome]:
    """Each line is a conversation of its own, and is judged by the request that it leaves."""
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("# "):
            text, _, held = (cell.strip() for cell in line.rpartition("|"))
            conversation = Conversation(model)
            for turn in text.split(">>"):
                conversation.say(turn.strip())
            yield Outcome(
                text, ("", sorted(filter(None, held.split(", ")))), ("", conditions_in(conversation.state.query))
            )
