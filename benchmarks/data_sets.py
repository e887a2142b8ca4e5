"""The public data sets as whole tables in whyrec's column names. Each function takes the folder of data sets."""

import gzip
import json
from pathlib import Path

import polars as pl


def texts(path: Path, **options: object) -> pl.DataFrame:
    """A delimited file with every cell as text, since ids only look like numbers."""
    return pl.read_csv(path, infer_schema=False, **options)


def retail_sales(sets: Path) -> pl.DataFrame:
    return retail_lines(sets).drop("quantity", "price")


def retail_lines(sets: Path) -> pl.DataFrame:
    """Known customers' invoice lines, without returns."""
    lines = texts(sets / "online-retail" / "online-retail.csv.gz").drop_nulls("CustomerID")
    return lines.filter(pl.col("Quantity").cast(int) > 0).select(
        pl.col("CustomerID").str.strip_suffix(".0").alias("user"),
        pl.col("StockCode").alias("item"),
        pl.col("InvoiceDate").str.to_datetime().alias("time"),
        pl.col("InvoiceNo").alias("basket"),
        pl.col("Description").str.strip_chars().alias("title"),
        pl.col("Country").alias("country"),
        pl.col("Quantity").cast(int).alias("quantity"),
        pl.col("UnitPrice").cast(float).alias("price"),
    )


def grocery_table(sets: Path, name: str) -> pl.DataFrame:
    ours = {"household_id": "user", "product_id": "item", "transaction_timestamp": "time", "basket_id": "basket"}
    table = pl.read_parquet(sets / "complete-journey" / f"{name}.parquet")
    codes = [column for column in table.columns if column.endswith("_id")]
    return table.cast(dict.fromkeys(codes, pl.String)).rename(ours, strict=False)


def grocery_sales(sets: Path) -> pl.DataFrame:
    return grocery_table(sets, "transactions").filter(pl.col("quantity") > 0)["user", "item", "time", "basket"]


def movielens_table(sets: Path, file: str) -> pl.DataFrame:
    return texts(sets / "movielens-small" / file).rename({"userId": "user", "movieId": "item"}, strict=False)


def film_ratings(sets: Path) -> pl.DataFrame:
    ratings = movielens_table(sets, "ratings.csv.gz").cast({"rating": pl.Float64, "timestamp": pl.Int64})
    return ratings.select("user", "item", "rating", time=pl.from_epoch("timestamp"))


def lastfm_table(sets: Path, file: str, **columns: str) -> pl.DataFrame:
    return texts(sets / "lastfm-2k" / file, separator="\t", quote_char=None, encoding="utf8-lossy").select(**columns)


def instrument_reviews(sets: Path) -> pl.DataFrame:
    reviews = pl.read_ndjson(sets / "amazon-musical-instruments" / "reviews_Musical_Instruments_5.json.gz")
    stars, when = pl.col("overall").cast(int), pl.from_epoch("unixReviewTime")
    return reviews.select(user="reviewerID", item="asin", rating=stars, time=when, review="reviewText")


def road_bids(sets: Path) -> pl.DataFrame:
    """A row for each bid, with what was known of its contract before the bids were opened."""
    deal = pl.format("{}_{}", "letting_date", "proposal_id")
    works = pl.concat_list("top_item_1", "top_item_2", "top_item_3").list.join(";")
    contracts = texts(sets / "mdot-bids" / "proposals.csv").select(
        deal=deal, time="letting_date", county="county", work=works, main_work="top_item_1", size="engineer_estimate"
    )
    bids = texts(sets / "mdot-bids" / "bids.csv").select(deal=deal, item="bidder", won="low_bid")
    described = bids.join(first_of_each(contracts, "deal"), on="deal", maintain_order="left")
    return described.sort("deal", "item", maintain_order=True)


def tender_awards(sets: Path) -> pl.DataFrame:
    """A row for each supplier of a tender. A tender is a title and a buyer, and has the day of its first award."""
    names = {"Tender Title": "description", "Procuring Entity": "user", "Supplier Name": "item", "Award Date": "time"}
    lots = texts(sets / "ghana-awards" / "awards.csv").select(*names).rename(names).drop_nulls()
    day = pl.col("time").str.head(10).str.to_date("%Y/%m/%d").min().over("description", "user")
    awards = lots.with_columns(day).unique().sort("time", "description", "user", "item")
    number = pl.struct("description", "user").is_first_distinct().cum_sum() - 1
    return awards.with_columns(deal="T" + number.cast(str), won=1)


def item_lists(path: Path) -> pl.DataFrame:
    """From the form that papers use: on each line a user and then their items, with spaces between."""
    words = pl.col("line").str.extract_all(r"\S+")
    lines = texts(path, has_header=False, new_columns=["line"])
    return lines.select(user=words.list.first(), item=words.list.slice(1)).explode("item").drop_nulls()


def tafeng_baskets(sets: Path, name: str) -> pl.DataFrame:
    """User, item, and how many of the user's baskets follow. Each user's list opens and ends with a marker."""
    with gzip.open(sets / "tafeng" / f"{name}.json.gz") as file:
        by_user = json.load(file)
    baskets = pl.DataFrame({"user": list(by_user), "item": [own[1:-1] for own in by_user.values()]}).explode("item")
    return baskets.with_columns(following=following()).explode("item").cast({"item": pl.String})


def following() -> pl.Expr:
    """How many of the user's rows come after this one."""
    return pl.col("user").cum_count(reverse=True).over("user").cast(int) - 1


def first_of_each(table: pl.DataFrame, key: str) -> pl.DataFrame:
    return table.filter(pl.col(key).is_first_distinct())
