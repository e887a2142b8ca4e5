"""Tables from SQLite and PostgreSQL: the same rows as a file, nothing written, and no password shown."""

import traceback
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy

import whyrec
from tests.postgres import PASSWORD
from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset
from whyrec.data.read import read
from whyrec.errors import ConfigError, DataError
from whyrec.options import parse

QUERY = "SELECT * FROM sales WHERE sku NOT LIKE '%:fee' -- without fees"
ROWS = [
    ("17", "Crème", datetime(2026, 2, 3, 9), 2.0),
    ("9007199254740993", "007", datetime(2026, 1, 15, 8), 1.234),
]


def execute(url: str, *statements: str) -> list[tuple[object, ...]]:
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        results = [connection.execute(sqlalchemy.text(statement)) for statement in statements]
        return [tuple(row) for row in results[-1]] if results[-1].returns_rows else []


def with_sales(url: str) -> str:
    execute(
        url,
        "CREATE TABLE sales (customer bigint, sku text, order_date timestamptz, price numeric)",
        "INSERT INTO sales VALUES (9007199254740993, '007', '2026-01-15 10:00:00+02:00', 1.234),"
        "(17, 'Crème', '2026-02-03 09:00:00+00:00', 2), (17, 'post:fee', '2026-02-03 09:00:00+00:00', 5)",
    )
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request: pytest.FixtureRequest, tmp_path: Path) -> str:
    is_sqlite = request.param == "sqlite"
    return with_sales(f"sqlite:///{tmp_path}/my shop.db" if is_sqlite else request.getfixturevalue("postgres_url"))


def read_events(folder: Path, **section: object) -> Dataset:
    return read(folder, parse(DataConfig, {"events": section}, ConfigError))


def test_a_query_gives_exact_ids_numbers_and_times(url: str, tmp_path: Path) -> None:
    assert read_events(tmp_path, url=url, query=QUERY, decimal=",").events.rows() == ROWS


def test_a_sqlite_path_is_from_the_data_folder_and_is_never_created(tmp_path: Path) -> None:
    with_sales(f"sqlite:///{tmp_path}/shop.db")
    assert read_events(tmp_path, url="sqlite:///shop.db", query=QUERY).events.rows() == ROWS
    with pytest.raises(DataError, match="no database file"):
        read_events(tmp_path, url="sqlite:///shopp.db", query=QUERY)
    assert [path.name for path in tmp_path.iterdir()] == ["shop.db"]


def test_a_query_cannot_write(url: str, tmp_path: Path) -> None:
    for query in (
        "DELETE FROM sales",
        "WITH one AS (SELECT 1) DELETE FROM sales RETURNING *",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT 1; COMMIT; DELETE FROM sales; COMMIT",
    ):
        with pytest.raises(DataError, match=r"only read|failed"):
            read_events(tmp_path, url=url, query=query)
    assert execute(url, "SELECT count(*) FROM sales") == [(3,)]


def test_a_wrong_query_gets_the_databases_reason(url: str, tmp_path: Path) -> None:
    with pytest.raises(DataError, match=r"The query for events failed: .*salez"):
        read_events(tmp_path, url=url, query="SELECT * FROM salez")


def test_the_url_may_come_from_the_environment(url: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("SHOP_DB", raising=False)
    with pytest.raises(DataError, match="SHOP_DB is not set"):
        read_events(tmp_path, url_env="SHOP_DB", query=QUERY)
    monkeypatch.setenv("SHOP_DB", url)
    assert read_events(tmp_path, url_env="SHOP_DB", query=QUERY).events.rows() == ROWS


def test_no_error_shows_the_password(postgres_url: str, tmp_path: Path) -> None:
    for section in (
        {"url": postgres_url.replace(PASSWORD, PASSWORD + "x"), "query": QUERY},
        {"url": postgres_url.replace("://", ":"), "query": QUERY},
        {"url": postgres_url.replace("postgresql+psycopg", "nosuchsql"), "query": QUERY},
        {"url": postgres_url, "query": f"SELECT '{PASSWORD}'::int"},
        {"url": [postgres_url], "query": QUERY},
        {"url": postgres_url},
        {"url_env": postgres_url, "query": QUERY},
        {"file": postgres_url},
    ):
        with pytest.raises(whyrec.WhyrecError) as caught:
            read_events(tmp_path, **section)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_bare_at_sign_in_a_password_is_refused(tmp_path: Path) -> None:
    with pytest.raises(DataError, match="%40") as caught:
        read_events(tmp_path, url="nosuchsql://ann:first@second@127.0.0.1/shop", query=QUERY)
    assert "second" not in str(caught.value)


def test_the_model_does_not_hold_the_password(postgres_url: str, tmp_path: Path) -> None:
    section = {"url": with_sales(postgres_url), "query": QUERY}
    assert PASSWORD not in repr(read_events(tmp_path, **section)) + repr(DataConfig(events=section))
    (tmp_path / "whyrec.toml").write_text(f'[events]\nurl = "{postgres_url}"\nquery = "{QUERY}"\n')
    whyrec.fit(tmp_path, sources=["popular"]).save(tmp_path / "shop.whyrec")
    saved = (tmp_path / "shop.whyrec").read_bytes()
    assert b"9007199254740993" in saved
    assert PASSWORD.encode() not in saved


def test_init_copies_no_password(postgres_url: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    config = tmp_path / "whyrec.toml"
    config.write_text(f'[events]\nurl = "{with_sales(postgres_url)}"\nquery = "{QUERY}"\n')
    written = whyrec.init(tmp_path, output=tmp_path / "copy.toml")
    assert PASSWORD not in written.config.read_text() + repr(written)
    monkeypatch.setenv(*written.variables, postgres_url)
    assert whyrec.inspect(written.config).tables[0].rows_kept == len(ROWS)
    assert postgres_url in whyrec.init(tmp_path, force=True).config.read_text()


def test_the_report_does_not_hold_the_password(postgres_url: str, tmp_path: Path) -> None:
    query = "SELECT n / 8 AS customer, n * n / 3 % 31 AS item FROM generate_series(1, 800) AS n"
    report = whyrec.evaluate(tmp_path, config={"events": {"url": postgres_url, "query": query}}, sources=["popular"])
    report.write_report(tmp_path / "report.html")
    shown = (tmp_path / "report.html").read_text() + repr(report) + repr(report.to_dict())
    assert "popular" in shown
    assert PASSWORD not in shown
