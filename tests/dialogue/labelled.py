"""The model-labelled utterances, and how a conversation does on them."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import whyrec
from whyrec import sample
from whyrec.dialogue.conversation import Conversation
from whyrec.model.model import Model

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
