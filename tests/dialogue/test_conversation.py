import re

import pytest

import whyrec
from tests.helpers import table
from whyrec import Conversation, Overlay, QueryError

NEEDS = {"technology": ("security",), "industry": ("banking",), "country": ("DE",), "size": ("2000000",)}
ASKED = {"needs": NEEDS, "exclude": ("tessel",), "k": 5}


@pytest.fixture
def chat(partners):
    chat = Conversation(partners)
    chat.say("a security partner for a bank in Germny, about 2 million, not Tessel")
    return chat


def test_a_request_gives_the_models_own_list(partners, chat):
    assert dict(chat.state.query) == dict(whyrec.Query(**ASKED))
    assert chat.say("show the list").result.to_dict() == partners.recommend(**ASKED).to_dict()


def test_an_unknown_name_is_answered_without_talk_of_ids(chat):
    assert chat.say("why not Zzyzx Quux?").reply == "I know no partner called “Zzyzx Quux”. Check the name."


def test_it_says_when_steering_moves_nothing(chat):
    assert "as it was" not in chat.say("I only care about track record").reply
    assert chat.say("ignore the forms").reply.startswith("That leaves the order as it was.")


def test_it_asks_for_what_is_missing(partners, apps):
    turn = Conversation(partners).say("find me a partner")
    assert turn.result is None
    assert "What is the request about?" in turn.reply
    assert "To sharpen the list" in Conversation(partners).say("cloud").reply
    assert "Which account is it for?" in Conversation(apps).say("what should I offer?").reply


def test_it_says_what_it_did_not_understand(chat):
    before = chat.state
    turn = chat.say("frobnicate the wibble")
    assert (turn.understood, turn.state) == (None, before)
    assert "“frobnicate” and “wibble”" in turn.reply
    assert chat.say("cloud in Narnia").understood == "Technology cloud. I did not understand “Narnia”."
    assert "No country is 'Spain'" in chat.say("in Spain").result.notes[0]


def test_steering_and_undoing(chat):
    first = chat.state.query
    only = chat.say("I only care about track record").result
    assert {line.ref for pick in only for line in pick.why.parts} == {"track_record"}
    assert chat.say("undo").state.query == first
    ignored = chat.say("ignore the forms").result
    assert "profile_match" not in {line.ref for pick in ignored for line in pick.why.parts}
    assert chat.say("something less obvious").state.query.diversity == 0.5
    assert not chat.say("start over").state.query.needs
    assert chat.say("undo").state.query.diversity == 0.5


def test_a_value_replaces_adds_or_goes(chat):
    assert chat.say("cloud").state.query.needs["technology"] == ("cloud",)
    assert chat.say("also mobile").state.query.needs["technology"] == ("cloud", "mobile")
    query = chat.say("France, not Germany").state.query
    assert (query.needs["country"], query.rules) == (("FR",), ())
    assert "size" not in chat.say("any size").state.query.needs


def test_figures_are_the_ledgers(partners, chat):
    second = partners.recommend(**ASKED)[1]
    ledger = partners.why(second.item, **ASKED).why
    short = chat.say("why the second?").reply
    assert short.startswith(f"{second.title} ranks 2, with a score of {second.score:.2f}")
    assert sum(map(float, re.findall(r"^[+-]\d+\.\d\d", short, re.M))) == pytest.approx(second.score, abs=0.03)
    lines = [line.strip() for line in chat.say("more detail").reply.splitlines()[1:]]
    at = lines.index("By source:")
    assert lines[:at] == [f"{entry.value:+z.2f} {entry.text}" for entry in second.reasons] and len(lines[at:]) > 5
    assert set(lines[at + 1 :]) <= {f"{line.value:+.2f} {line.text}" for line in ledger.walk()}


def test_questions_are_the_models_own(partners, chat):
    assert chat.say("why not Tessel?").reply == partners.why_not("tessel", **ASKED).text
    compared = partners.compare("arden", "nordlicht", **ASKED)
    assert chat.say("why Arden ahead of Nordlicht?").reply.startswith(compared.text)
    assert "The list has 5 partners" in chat.say("why the ninth?").reply


def test_a_what_if_changes_nothing_until_it_is_adopted(partners, chat):
    expected = partners.what_if({"needs": {"country": "FR"}}, **ASKED)
    turn = chat.say("what if it were France?")
    assert turn.reply.startswith(expected.text)
    assert turn.state.query.needs == NEEDS
    assert chat.say("yes").result.items == expected.after.items


@pytest.fixture(scope="module")
def builders():
    firms = ["Ash Paving, Inc.", "Ash Paving, Inc./Elm Bridges", "Elm Bridges LLC", "Elm Roads LLC"]
    works = ["HMA;Steel Bridge", "Timber Bridge"]
    deals = [
        (f"d{at}", firms[at % 4], at % 3 == 0, "St. Mary" if at % 5 else "Lake", works[at % 2]) for at in range(40)
    ]
    return whyrec.fit(deals=table("deal item won county work", *deals), sources=["track_record"])


@pytest.mark.parametrize("answer", ["timber", "Timber Bridge", "2", "the second one"])
def test_a_doubtful_phrase_is_asked_about(builders, answer):
    chat = Conversation(builders)
    turn = chat.say("a bridge in st mary county, not Ash")
    assert (turn.choices, turn.result) == (("Steel Bridge", "Timber Bridge"), None)
    query = Conversation(builders, state=turn.to_dict()["state"]).say(answer).state.query
    assert query.needs == {"work": ("Timber Bridge",), "county": ("St. Mary",)}
    assert query.exclude == ("Ash Paving, Inc.",)


def test_initials_and_a_source_that_the_model_lacks(builders):
    chat = Conversation(builders)
    assert chat.say("hot mix asphalt").state.query.needs == {"work": ("HMA",)}
    assert "does not use profile match" in chat.say("ignore the forms").reply


def test_products(apps):
    chat = Conversation(apps)
    assert chat.say("what should I offer Acme?").result.items == apps.recommend(user="acme", k=5).items
    where = {"category": "security", "list_price": {"at_most": 50}}
    assert chat.say("security apps under $50").result.items == apps.recommend(user="acme", k=5, where=where).items
    assert chat.say("who should I offer Fraud Watch to?").reply.startswith(
        f"1. {apps.audience('fraud-watch')[0].title}"
    )


def test_a_bound_conversation_knows_no_other_user(apps):
    other = next(user for user in apps.users if user != "acme")
    title = apps.engine.corpus.users.title(apps.engine.corpus.users.place(other))
    chat = Conversation(apps, "acme", bound=True)
    for text in (f"what should I offer {title}?", f"what if it were for {title}?", f"for {title.split()[0]}"):
        turn = chat.say(text)
        assert (turn.understood, turn.choices, turn.state.query.user) == (None, (), "acme")
    assert "other users" in chat.say("who should I offer Fraud Watch to?").reply
    assert chat.say("what should I offer Acme?").result
    assert Conversation(apps, "acme", bound=True, state={"query": {"user": other}}).say("show the list").result is None


def test_hidden_items_and_erased_users_are_not_in_the_vocabulary(apps):
    assert Conversation(apps, "acme").understand("not Lumbry Backup").values("exclude") == ["backup"]
    quiet = apps.with_overlay(Overlay(hidden=frozenset({"backup"}), erased=frozenset({"acme"})))
    assert "backup" not in Conversation(quiet).understand("not Lumbry Backup").values("exclude")
    assert Conversation(quiet).say("what should I offer Acme?").understood is None
    with pytest.raises(QueryError, match="no user"):
        Conversation(quiet, "acme")


def test_filters_go_and_the_user_stays(apps):
    chat = Conversation(apps, "acme")
    assert chat.say("only backups").state.query.where == {"title": ("backup",)}
    chat.say("nothing from Halvo")
    assert dict(chat.say("clear the filters").state.query) == dict(whyrec.Query(user="acme", k=5))


def test_only_filters_and_never_excludes(partners, marketplace):
    forms = {form["item"]: form for form in marketplace["partners"]["items"].to_dicts()}
    listed = [forms[item] for item in Conversation(partners).say("cloud, only in Germany, not security").result.items]
    assert listed and all("DE" in form["country"] and "security" not in form["technology"] for form in listed)


def test_a_condition_that_is_not_understood_changes_nothing(chat):
    before = chat.state
    turn = chat.say("cloud, but only in Atlantis")
    assert (turn.understood, turn.state) == (None, before)
    assert turn.reply == "I did not understand “Atlantis”, so nothing has changed."


def test_undo_covers_an_edit_that_was_made_outside_the_conversation(partners, chat):
    first, state = chat.state.query, chat.state.to_dict()
    state["query"]["needs"]["country"] = ["FR"]
    edited = Conversation(partners, state=state)
    edited.say("top 3")
    assert edited.say("undo").state.query.needs["country"] == ("FR",)
    assert edited.say("undo").state.query == first


def test_a_paste_is_a_new_request_whatever_it_asks(chat):
    turn = chat.say("Hi Jo,\n\nWhy not go back to them? A French retailer wants ERP, about €1.2m.\n\nThanks")
    assert turn.state.query.needs == {
        "country": ("FR",),
        "industry": ("retail",),
        "technology": ("erp",),
        "size": ("1200000",),
    }
    assert dict(chat.say("undo").state.query) == dict(whyrec.Query(**ASKED))


@pytest.mark.parametrize("text", ["who is like Arden?", "similar to Arden", "Arden is busy, who else is like them?"])
def test_a_partners_like_are_named_and_the_request_stays(partners, chat, text):
    turn, nearest = chat.say(text), partners.similar("arden")[0]
    assert turn.understood == "Partners like Arden Consulting."
    assert turn.reply.startswith(f"1. {nearest.title}: {nearest.reason}\n")
    assert dict(chat.state.query) == dict(whyrec.Query(**ASKED))
