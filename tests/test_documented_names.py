"""What the manual of the last release told programs to import and read is still there."""

from functools import reduce
from importlib import import_module

import pytest

import whyrec
from tests.helpers import asker_for

IMPORTS = {
    "whyrec": """AudienceQuery BundleQuery CallList CallQuery Changes ClusterError ConfigError Conversation DataError
        Evaluation Event GroupQuery Inspection LeadersQuery Model ModelFileError OpenDealsQuery Overlay Package People
        Pick Query QueryError Reason Result SequenceQuery Slot TeamQuery TogetherQuery WhyrecError evaluate fit init
        inspect load on_cluster""",
    "whyrec.explain.surrogate": "lime",
    "whyrec.feedback": "Connection Dismissal Erasure Erasure.hashed Hiding Interaction LogPlace OfferForm Profile",
    "whyrec.options": "Options",
    "whyrec.rules": "Boost Cap Exclude Only Pin Share",
    "whyrec.service.access": "Calling authenticate needs",
    "whyrec.service.app": "create_app",
    "whyrec.service.console.setup": "add_console",
    "whyrec.service.desk": "AtDesk",
    "whyrec.service.limits": "Limits",
    "whyrec.service.store": "Store Store.of",
    "whyrec.service.store_models": "with_log",
    "whyrec.sources.base": "Said Source Terms",
    "whyrec.sources.item_links": "ItemLinks Neighbours",
    "whyrec.sources.needs_base": "NeedSource",
}
MODEL = """answer ask_about audience batch bundle call_list check_feedback compare counterfactual describe folded
    for_group items leaders open_deals predict_rating recommend report save sequence settings team together users
    weights what_if why why_not win_chance with_feedback with_overlay with_remote with_workers without_users
    engine.sources"""
SOURCE = """name heading reads missing learn learn_aloud opt_in check_installed serves_newcomers reading begin score
    spreads explain Settings choices query_settings per_person settings corpus.items corpus.words.count_users
    corpus.histories.item corpus.histories.times corpus.histories.strength"""
PICK = """item title rank score reason chance chance_days expected_value to_dict why.kind why.ref why.value why.text
    why.parts why.facts why.approximate why.lines why.retelling why.walk"""


def lacking(owner, names):
    absent = object()

    def follow(path):
        return reduce(lambda part, name: getattr(part, name, absent), path.split("."), owner)

    return [path for path in names.split() if follow(path) is absent]


@pytest.mark.parametrize("module", IMPORTS)
def test_imports(module):
    assert lacking(import_module(module), IMPORTS[module]) == []


def test_a_model_and_its_answers(shop):
    result = shop.recommend(user="ann")
    assert isinstance(result[0], whyrec.Pick)
    assert lacking(shop, MODEL) == []
    assert lacking(result, "picks items notes actions to_dict") == []
    assert lacking(result[0], PICK) == []


def test_what_a_source_of_ones_own_may_use(shop):
    source = shop.engine.sources["popular"]
    assert lacking(source, SOURCE) == []
    assert lacking(asker_for(source, user="ann"), "histories features erased begun") == []
