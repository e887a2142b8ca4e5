from whyrec.reason import Reason
from whyrec.result import Pick


def crowd(source, users):
    term = Reason("users", None, 1, f"{users} by {source}", facts={"users": users, "days": 45.0})
    return Reason("source", source, 1, source, (term,))


def test_a_crowd_that_two_sources_count_is_quoted_once():
    def reason(*lines):
        return Pick("a", "A", 1, 2, Reason("total", None, 2, "A", lines)).reason

    assert reason(crowd("popular", 22), crowd("newly_taken", 22)) == "22 by popular"
    assert reason(crowd("popular", 22), crowd("newly_taken", 9)) == "22 by popular; 9 by newly_taken"
