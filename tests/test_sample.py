"""The sample marketplace repeats, joins up, and holds the patterns that the demo relies on."""

import polars as pl
import pytest

from whyrec import sample
from whyrec.errors import ConfigError, DataError
from whyrec.sample.period import END, START


@pytest.fixture(scope="module", params=[0, 1])
def market(request):
    return sample.marketplace(seed=request.param)


@pytest.fixture(scope="module")
def installs(market):
    apps = market["apps"]
    return apps["events"].filter(kind="install").join(apps["users"], on="user").sort("time")


@pytest.fixture(scope="module")
def pursuits(market):
    """Deals beside their partner's offer form, whose columns end in `_offered`."""
    return market["partners"]["deals"].join(market["partners"]["items"], on="item", suffix="_offered")


def share(rows, item):
    return (rows["item"] == item).mean()


def as_csv(market):
    return [table.write_csv() for tables in market.values() for table in tables.values()]


def test_the_seed_decides_the_tables():
    assert as_csv(sample.marketplace(3)) == as_csv(sample.marketplace(3))
    assert as_csv(sample.marketplace(3)) != as_csv(sample.marketplace(4))


@pytest.mark.parametrize("accounts", [10, 1500])
def test_there_are_as_many_accounts_as_asked_for(accounts):
    assert sample.marketplace(accounts=accounts)["apps"]["users"]["user"].n_unique() == accounts


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"accounts": 0}])
def test_impossible_arguments_are_refused(arguments):
    with pytest.raises(ConfigError):
        sample.marketplace(**arguments)


def test_ids_join_and_times_lie_in_the_period(market):
    for tables in market.values():
        users, items = tables["users"]["user"], tables["items"]["item"]
        assert users.is_unique().all() and items.is_unique().all()
        for table in tables.values():
            for column, known in {"user": users, "contact": users, "item": items}.items():
                assert column not in table.columns or set(table[column].drop_nulls()) <= set(known)
            assert "time" not in table.columns or table["time"].is_between(START, END).all()


def test_acme_has_crm_and_has_yet_to_meet_backup_and_e_sign(market):
    seen = set(market["apps"]["events"].filter(user="acme")["item"])
    assert "crm" in seen and 6 <= len(seen) <= 8
    assert {"backup", "e-sign"} <= set(market["apps"]["items"]["item"]) - seen


@pytest.mark.parametrize(
    ("kind_of_account", "app"),
    [
        (pl.col("industry") == "retail", "storefront"),
        (pl.col("region") == "Europe", "privacy-desk"),
        (pl.col("employees") >= 500, "single-sign-on"),
    ],
)
def test_tastes_follow_the_kind_of_account(installs, kind_of_account, app):
    assert share(installs.filter(kind_of_account), app) > 1.5 * share(installs.filter(~kind_of_account), app)


def test_companions_are_installed_together(installs):
    has_payroll = (pl.col("item") == "payroll").any().over("user")
    with_it, without = installs.filter(has_payroll), installs.filter(~has_payroll)
    assert share(with_it, "time-off") > 1.5 * share(without, "time-off")


def test_e_sign_tends_to_follow_quotes(installs):
    after_quotes = installs.filter(pl.col("item").shift().over("user") == "quotes")
    assert share(after_quotes, "e-sign") > 5 * share(installs, "e-sign")


def test_some_apps_are_rising(installs):
    assert share(installs.tail(800), "meeting-notes") > 5 * share(installs.head(3000), "meeting-notes")


def test_popularity_has_a_long_tail(installs):
    counts = installs["item"].value_counts()["count"]
    assert counts.max() > 6 * counts.median()


def test_apps_differ_in_quality_and_reviews_agree_with_ratings(installs):
    rated = installs.drop_nulls("rating")
    means = rated.filter(pl.len().over("item") >= 10).group_by("item").agg(pl.mean("rating"))["rating"]
    assert means.max() - means.min() > 1
    praised, faulted = (
        rated.filter(pl.col("review").str.contains(words))["rating"].mean()
        for words in ("Excellent support", "Poor support")
    )
    assert praised > faulted + 0.5


def test_a_deal_has_a_few_pursuers_and_at_most_one_winner(market):
    deals = market["partners"]["deals"]
    per_deal = deals.group_by("deal").agg(pursuers=pl.len(), winners=pl.sum("won"))
    assert 3500 < deals.height < 4500
    assert set(per_deal["pursuers"]) == {1, 2, 3, 4}
    assert set(per_deal["winners"]) == {0, 1}


def test_partners_pursue_and_win_where_they_work(pursuits):
    at_home = pl.col("country_offered").str.contains(pl.col("country"))
    assert pursuits.filter(at_home).height > 0.5 * pursuits.height
    assert pursuits.filter(at_home)["won"].mean() > pursuits.filter(~at_home)["won"].mean()


def test_a_skilled_specialist_wins_more_than_most(pursuits):
    arden = pursuits.filter(item="arden")
    assert arden["technology"].str.contains("cloud|security").mean() > 0.7
    assert arden["won"].mean() > pursuits["won"].mean() + 0.1


def test_partners_also_ask_but_never_themselves_and_a_few_are_new(market):
    tables = market["partners"]
    partners, experienced = set(tables["items"]["item"]), set(tables["deals"]["item"])
    assert {"arden", "tessel", "nordlicht"} <= experienced & set(tables["deals"]["user"])
    assert 2 <= len(partners - experienced) <= 6
    for name in ("deals", "events"):
        assert (tables[name]["user"] != tables[name]["item"]).all()


def test_every_dealing_starts_with_the_askers_request(market):
    events = market["partners"]["events"]
    stories = events.group_by("user", "item").agg(pl.col("kind").str.join(" "))["kind"]
    assert set(stories) - {"requested"} == {"requested declined", "requested accepted", "requested accepted rated"}
    assert (events["rating"].is_not_null() == (events["kind"] == "rated")).all()


def test_written_files_read_back_and_can_be_written_again(tmp_path):
    sample.write(tmp_path)
    sample.write(tmp_path)
    assert "generated" in (tmp_path / "README.txt").read_text()
    for data_set, tables in sample.marketplace().items():
        for name, table in tables.items():
            assert pl.read_csv(tmp_path / data_set / f"{name}.csv", schema=table.schema).equals(table)


def test_nothing_is_written_beside_someones_own_data(tmp_path):
    own = tmp_path / "partners" / "deals.csv"
    own.parent.mkdir()
    own.write_text("item,won\n")
    with pytest.raises(DataError, match=r"deals\.csv exists and differs"):
        sample.write(tmp_path)
    assert own.read_text() == "item,won\n"
    assert set(tmp_path.rglob("*")) == {own.parent, own}


def test_a_file_in_place_of_the_folder_is_a_clear_error(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(DataError, match="Choose another folder"):
        sample.write(tmp_path / "taken")
