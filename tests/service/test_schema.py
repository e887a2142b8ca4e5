"""No input gives a 500. Schemathesis writes requests from the OpenAPI description."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.service.serving import bearer, client_of, saved
from whyrec.service.app import create_app

EXAMPLES = int(os.environ.get("WHYREC_FUZZ_EXAMPLES", "4"))  # for each route; raise it for a deeper search
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
KNOWN = {"user": "acme", "item": "arden", "a": "arden", "b": "tessel", "field": "country"}


@pytest.fixture(scope="module")
def api(partners, tmp_path_factory):
    app = create_app(saved(partners, tmp_path_factory.mktemp("schema")))
    with client_of(app) as client:
        client.headers.update(bearer(app, "read write admin"))
        yield client


def test_no_generated_request_gives_a_server_error(api):
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    operations, answered = [result.ok() for result in schema.get_all_operations()], []

    @settings(
        max_examples=EXAMPLES,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data())
    def exercise(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        for part in (case.body, case.query):  # random ids would all stop at "There is no such user"
            if isinstance(part, dict) and "erasures" not in operation.path:
                part |= {name: KNOWN[name] for name in part.keys() & KNOWN.keys()}
        key = {"Authorization": api.headers["Authorization"]}
        answered.append(case.call_and_validate(base_url=str(api.base_url), headers=key, checks=CHECKS).status_code)

    for operation in operations:
        exercise(operation, GenerationMode.POSITIVE)
        if operation.body:
            exercise(operation, GenerationMode.NEGATIVE)
    assert answered.count(200) > len(operations)
