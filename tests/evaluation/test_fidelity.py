import numpy as np
import pytest

import whyrec
from whyrec.evaluation.fidelity import ASKERS, Case, by_ledger, measure
from whyrec.validation.fidelity_metrics import removal_metrics


def test_the_metrics_on_a_worked_case():
    weights = np.array([[0.5, 0.3, 0.1], [0.1, 0.2, 0.3]])
    scores = [weights @ history for history in ([1, 1, 1], [0, 1, 1], [1, 0, 0])]
    expected = {"pos": 0, "cdcg": 0.6309, "deletion": 0.4444, "insertion": 0.5556}
    assert removal_metrics(*scores, item=0, k=1) == pytest.approx(expected, abs=5e-5)
    assert removal_metrics(*scores, item=0, k=1, rivals=np.array([True, False]))["pos"] == 1


def test_deletion_is_what_asking_without_the_named_items_gives(apps):
    history = apps.items[:6]
    case = Case(apps.engine, apps.engine.rank(whyrec.Query(history=history)))
    first = case.ranking.listed[:1]
    shares, item = by_ledger(case, first), apps.items[first[0]]
    named = [history[at] for at in np.argsort(-shares[:, 0])[:3]]
    whole, (measured,) = apps.why(item, history=history).score, measure(case, first, shares)
    assert measured["deletion"] == pytest.approx(apps.why(item, history=history, without=named).score / whole, abs=1e-4)
    assert measured["insertion"] == pytest.approx(apps.why(item, history=named).score / whole, abs=1e-4)


@pytest.mark.parametrize(("name", "causes"), [("evaluated_apps", "history"), ("evaluated_partners", "needs")])
def test_an_evaluation_finds_the_ledger_more_faithful_than_chance(request, name, causes):
    evaluation = request.getfixturevalue(name)
    fidelity = evaluation.fidelity
    ledger, chance = fidelity.explainers["ledger"], fidelity.explainers["chance"]
    assert fidelity.causes == causes and fidelity.askers <= ASKERS
    assert ledger["deletion"].value < chance["deletion"].value
    assert all(ledger[metric].value > chance[metric].value for metric in ("soundness", "completeness", "insertion"))
    assert fidelity.counterfactuals.found and fidelity.counterfactuals.median_size >= 1
    assert evaluation.to_dict()["fidelity"]["picks"] == fidelity.picks
    assert "POS@10" in evaluation.to_html()
