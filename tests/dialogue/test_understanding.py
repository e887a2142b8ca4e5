import random

import pytest

from tests.dialogue.labelled import conditions_heard, demo_models, outcomes
from whyrec import Conversation, QueryError
from whyrec.language.tokens import number_at, phrase_of


@pytest.fixture(scope="module")
def models():
    return demo_models()


def test_every_tuning_utterance_is_read_right(models):
    heard = list(outcomes("tuning", models))
    assert len(heard) >= 100
    assert [outcome for outcome in heard if not outcome.right] == []


def test_negations_limits_and_corrections_leave_the_right_request(models):
    assert [outcome for outcome in conditions_heard("conditions", models["partners"]) if not outcome.right] == []


def test_nine_in_ten_fresh_utterances_are_read_right(models):
    fresh, tuning = list(outcomes("fresh", models)), list(outcomes("tuning", models))
    assert not {one.text for one in fresh} & {one.text for one in tuning}
    assert 2 * len(fresh) >= len(tuning)
    assert sum(one.right for one in fresh) >= 0.9 * len(fresh)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$2.5M", 2.5e6),
        ("250,000", 250e3),
        ("2.000.000", 2e6),
        ("2 000 000", 2e6),
        ("1,5 million", 1.5e6),
        ("two and a half million", 2.5e6),
        ("twenty five grand", 25e3),
        ("couple of million", 2e6),
    ],
)
def test_amounts(text, number):
    figure, scale, _ = number_at(phrase_of(text), 0)
    assert figure * scale == number


def test_any_text_gets_a_reply_and_a_state_that_can_come_back(partners, apps):
    words = "why not the second 0 99 #1 2m 1e9 top more undo if what Arden backup Acme only forms DE bank <b> é , ? and"
    draw = random.Random(0)
    for model in (partners, apps):
        state = None
        for _ in range(100):
            turn = Conversation(model, state=state).say(" ".join(draw.choices(words.split(), k=draw.randint(0, 5))))
            state = turn.to_dict()["state"]
            assert turn.reply
            assert Conversation(model, state=state).state.to_dict() == state


def test_outsize_text_is_refused(apps):
    with pytest.raises(QueryError, match="at most 10,000"):
        Conversation(apps).say("cloud " * 1700)
