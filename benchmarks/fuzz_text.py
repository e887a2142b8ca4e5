"""Feed the reader of requests and the conversation random text. Any error but a refusal, or a slow answer, fails."""

import argparse
import random
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import whyrec
from benchmarks.common import print_table
from whyrec.language.english import NOT, SHAPING
from whyrec.query import LONGEST_TEXT

SLOW = 5.0  # seconds of the processor
_CUES = f"{NOT}|only|must|or|and|but|under|at least|more than|sorry|I mean|instead of|against|wins|win rate|max|ideally"
_ODD = [*",.;:!?-–()%+<>&#@'’\"\\/$€ ́‮\0\t\n", "\n- ", ":\n* ", "²", "½", "٣", "ß", "İ", "ﬁ", "😀", "<b>", "{0}", "=1+1"]
_NUMBERS = [
    "0",
    "3",
    "9",
    "2nd",
    "250k",
    "1.2m",
    "1e999",
    "1,5m",
    "2.000.000",
    "9" * 40,
    "half a",
    "six hundred and",
    ".5",
]


def soup(dice: random.Random, own: Sequence[str], most: int) -> str:
    """The data's `own` words among cues, numbers and odd characters; now and then one short run, again and again."""
    kinds = (own, own, _CUES.split("|"), sorted(SHAPING), _ODD, _NUMBERS)
    words = [
        dice.choice(dice.choice(kinds)) + dice.choice("    ") * (dice.random() < 0.95)
        for _ in range(dice.randint(0, most))
    ]
    return "".join(words[: dice.randint(1, 4)] * 5000 if dice.random() < 0.01 else words)[:LONGEST_TEXT]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    dice, count, slowest = random.Random(given.seed), 0, 0.0
    for model in map(whyrec.load, given.models):
        corpus, chat = model.engine.corpus, whyrec.Conversation(model)
        own = [*corpus.deals.attributes.fields, *corpus.deals.attributes.values, *corpus.items.attributes.values]
        own, end = own + model.items[:100], time.monotonic() + given.seconds / len(given.models)
        while time.monotonic() < end:
            text, started = soup(dice, own, dice.choice((6, 6, 20, 20, 300))), time.process_time()
            try:
                model.recommend(text=text, explain="score")
                with suppress(whyrec.QueryError):
                    chat = whyrec.Conversation(model, state=chat.say(text).to_dict()["state"])
            except Exception as error:
                error.add_note(f"The text was {text!r:.2000}")
                raise
            count, slowest = count + 1, max(slowest, time.process_time() - started)
            if slowest > SLOW:
                raise SystemExit(f"{slowest:.0f} s for {text!r:.2000}")
    print_table(("texts", "slowest"), [(f"{count:,}", f"{slowest:.2f} s")])


if __name__ == "__main__":
    main()
