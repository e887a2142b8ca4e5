"""Models that the last release saved give the items, order, ledgers and notes that it gave."""

import json
import lzma
from functools import cache

import pytest

from tests.model.released_answers import RECORDING, answer

RECORDED = json.loads(lzma.decompress(RECORDING.read_bytes()))
del RECORDED["apps: feedback"]  # it has a repeat purchase, which then replaced the pair's history and now extends it
WORDING = {"text", "reason", "notes", "facts"}
FORECASTS = {"chance", "chance_days", "expected_value"}


@cache
def today(name):
    return answer(RECORDED[name]["model"], RECORDED[name]["question"])


def figures(tree):
    """Without the words. A ledger's lines go by subject, as the order of two near ties means nothing."""
    if isinstance(tree, list):
        return [figures(part) for part in tree]
    if not isinstance(tree, dict):
        return tree
    kept = {key: figures(part) for key, part in tree.items() if key not in WORDING}
    kept |= {key: figure for key, figure in tree.get("facts", {}).items() if key in FORECASTS}
    kept.get("parts", []).sort(key=lambda line: (line["kind"], line["ref"] or "", line["value"]))
    return kept


def without_reasons(tree):
    """Reasons have been worded anew since, and so have the verdicts that quote them."""
    if isinstance(tree, list):
        return [without_reasons(part) for part in tree]
    if not isinstance(tree, dict):
        return tree
    reworded = {"reason", "parts"} | ({"text"} if tree.keys() & {"gap", "rival"} else set())
    return {key: without_reasons(part) for key, part in tree.items() if key not in reworded}


def differences(now, then, path=""):
    """Keys that an answer has gained since do not count."""
    if isinstance(now, dict) and isinstance(then, dict):
        path += f"({then['ref']})" if then.get("ref") else ""
        for key, part in then.items():
            yield from differences(now.get(key), part, f"{path}.{key}")
    elif isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        for at, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{path}[{at}]")
    elif isinstance(now, float | int) and isinstance(then, float | int):
        if not abs(now - then) <= 1.1e-5 * max(1, abs(then)):  # a score may round the other way
            yield f"{path} is {now}, and was {then}"
    elif now != then:
        yield f"{path} is {now!r:.300}, and was {then!r:.300}"


@pytest.mark.parametrize("name", RECORDED)
def test_the_items_their_order_and_their_ledgers_stay(name):
    changed = list(differences(figures(today(name)), figures(RECORDED[name]["answer"])))
    assert not changed, "\n".join(changed[:8])


@pytest.mark.parametrize("name", RECORDED)
def test_the_titles_the_notes_and_what_rules_did_stay(name):
    changed = list(differences(without_reasons(today(name)), without_reasons(RECORDED[name]["answer"])))
    assert not changed, "\n".join(changed[:8])


def test_a_swap_or_a_small_change_deep_in_a_ledger_is_seen():
    then = RECORDED["apps: user"]["answer"]
    swapped, nudged = json.loads(json.dumps([then, then]))
    swapped["picks"][:2] = reversed(swapped["picks"][:2])
    nudged["picks"][0]["why"]["parts"][0]["parts"][0]["value"] += 1e-4
    assert all(any(differences(figures(now), figures(then))) for now in (swapped, nudged))
