"""How often the conversation reads an utterance's intent and every slot right."""

import argparse

from benchmarks.common import log, print_table
from tests.dialogue.labelled import demo_models, outcomes


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    models, rows = demo_models(), []
    for name in ("tuning", "fresh"):
        heard = list(outcomes(name, models))
        for missed in (outcome for outcome in heard if not outcome.right):
            log(f"{missed.text!r} was read as {missed.found}, not {missed.expected}")
        intents, right = sum(one.found[0] == one.expected[0] for one in heard), sum(one.right for one in heard)
        rows.append((name, len(heard), f"{intents / len(heard):.1%}", f"{right / len(heard):.1%}"))
    print_table(("set", "utterances", "intent right", "intent and slots right"), rows)


if __name__ == "__main__":
    main()
