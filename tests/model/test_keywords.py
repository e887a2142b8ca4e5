"""The keywords that `Model`'s methods declare are the fields of the queries that they build."""

import inspect
from typing import get_args

import pytest

import whyrec
from whyrec.evaluation.settings import EvaluationSettings, SplitFields
from whyrec.model.given import NOT_SETTINGS
from whyrec.model.keywords import FitFields
from whyrec.packages.similar import SimilarQuery
from whyrec.training.config import Config

BUILDS = {
    "accounts": whyrec.AccountsQuery,
    "audience": whyrec.AudienceQuery,
    "bundle": whyrec.BundleQuery,
    "call_list": whyrec.CallQuery,
    "for_group": whyrec.GroupQuery,
    "leaders": whyrec.LeadersQuery,
    "open_deals": whyrec.OpenDealsQuery,
    "sequence": whyrec.SequenceQuery,
    "similar": SimilarQuery,
    "team": whyrec.TeamQuery,
    "together": whyrec.TogetherQuery,
}
KEYWORDS = {
    name: parameter.annotation
    for name, method in inspect.getmembers(whyrec.Model, inspect.isfunction)
    for parameter in inspect.signature(method).parameters.values()
    if parameter.kind is parameter.VAR_KEYWORD
}


@pytest.mark.parametrize("method", sorted({"recommend", *BUILDS, *KEYWORDS}))
def test_a_method_declares_each_field_and_no_other(method):
    (declared,) = get_args(KEYWORDS[method])
    assert declared.__optional_keys__ == BUILDS.get(method, whyrec.Query).model_fields.keys()


def test_fit_and_evaluate_declare_each_setting_and_no_other():
    assert FitFields.__optional_keys__ == {*Config.model_fields, *NOT_SETTINGS}
    assert SplitFields.__optional_keys__ - FitFields.__optional_keys__ == EvaluationSettings.model_fields.keys()
