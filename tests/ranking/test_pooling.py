from whyrec.ranking.pooling import Pool
from whyrec.sources.base import Said
from whyrec.sources.wording import percent


def pooled(*terms):
    pool = Pool()
    for value, said in terms:
        pool.add(value, said, "deals")
    return [(entry.text, entry.refs, entry.value) for entry in pool.entries()]


def deals(ref, opening="deals involving", **more):
    value = ref.partition("=")[2]
    return Said(ref, f"Won 3 {opening} {value}", mention=value, opening=opening, **more)


def test_further_subjects_share_their_opening_and_none_is_said_twice():
    refs = ("work=paving", "main_work=paving", "work=signs", "county=Kent", "work=walls")
    terms = [(5 - at, deals(ref, "deals in" if "county" in ref else "deals involving")) for at, ref in enumerate(refs)]
    text = "Won 3 deals involving paving; also deals involving signs and walls, and deals in Kent"
    assert pooled(*terms) == [(text, refs, 15)]


def test_a_weak_fact_leads_only_for_want_of_another():
    weak, strong = (4, deals("word=supply", leads=False)), (1, deals("word=toner"))
    assert pooled(weak, strong) == [("Won 3 deals involving toner", ("word=toner",), 1)]
    assert pooled(weak) == [("Won 3 deals involving supply", ("word=supply",), 4)]
    assert pooled(weak, (1, Said(None, "Won 9 deals in all", topic="record"))) == [("Won 9 deals in all", (), 1)]


def test_a_small_share_keeps_two_digits():
    assert [percent(share) for share in (1, 0.333, 0.0741, 0.00999, 0.00042)] == ["100%", "33%", "7.4%", "1%", "0.042%"]
