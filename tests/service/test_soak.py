"""`python -m benchmarks.soak`, in brief."""

import pytest

from benchmarks.soak import Soak, Trial


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_nothing_fails_or_is_lost_through_a_killed_refresh_a_refresh_and_a_rollback(tmp_path, url):
    trial = Trial(seconds=0, refreshes=1, kills=1, workers=2, writes=10, erasures=0.5, sources=("popular",))
    found = Soak(tmp_path, url, trial).run()
    assert found.faults == []
    assert all(found.counts[kind] for kind in ("lists", "writes", "erasures", "rollbacks", "histories checked"))
    assert '"event": "refresh", "status": "refreshed"' in (tmp_path / "log").read_text()
