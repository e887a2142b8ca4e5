"""Review mining against SemEval-2014's labels; and pros and cons on `instruments`, with their cost."""

import time
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from whyrec.data.reviews.review_mining import judge, mine, of_features
from whyrec.data.reviews.review_tokens import TOKEN, tokens_of

LABELS = {"positive": 1, "negative": -1, "neutral": 0, "conflict": 2}
PARTS = {"train": "Train", "test": "Test_Gold"}
USERS = 200
ITEMS = 20


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=PARTS, default="test", help="of SemEval; develop on train. Default: test")
    parser.add_argument("--only", choices=("semeval", "instruments"), help="run one half")
    given = parser.parse_args()
    if given.only != "instruments":
        folder = given.sets / "semeval-2014-absa"
        columns = {domain: semeval(folder, domain, given.part) for domain in ("Restaurants", "Laptops")}
        rows = [(name, *(f"{own[name]:.3f}" for own in columns.values())) for name in columns["Restaurants"]]
        common.print_table(("measure", *map(str.lower, columns)), rows)
    if given.only != "semeval":
        instruments(common.prepare(given.sets, "instruments") / "data")


def labelled(path: Path) -> tuple[pl.Series, pl.DataFrame]:
    """The sentences, and their aspect terms."""
    sentences = ElementTree.parse(path).getroot()
    texts = [sentence.findtext("text", "") for sentence in sentences]
    terms = [
        (at, term.attrib["term"].lower(), texts[at][: int(term.attrib["from"])], LABELS[term.attrib["polarity"]])
        for at, sentence in enumerate(sentences)
        for term in sentence.iter("aspectTerm")
    ]
    schema = {"text": pl.UInt32, "name": pl.String, "before": pl.String, "label": pl.Int8}
    return pl.Series(texts), pl.DataFrame(terms, schema=schema, orient="row")


def semeval(folder: Path, domain: str, part: str) -> dict[str, float]:
    """Extraction is by exact match. Polarity is judged on the labelled terms, as in the task."""
    texts, terms = labelled(folder / f"{domain}_{PARTS[part]}.xml")
    phrases, measures = mine(texts), {}
    wanted = Counter(terms.select("text", "name").rows())
    for name, mentions in (("noun phrases", phrases), ("features", of_features(phrases))):
        found = Counter(mentions.select("text", "name").rows())
        right = (found & wanted).total()
        measures[f"{name}: precision"] = right / found.total()
        measures[f"{name}: recall"] = right / wanted.total()
        measures[f"{name}: F1"] = 2 * right / (found.total() + wanted.total())

    tokens = tokens_of(texts)
    starts = tokens.group_by("text").agg(start=pl.col("at").min())
    first = pl.col("start") + pl.col("before").str.count_matches(TOKEN)
    spans = terms.join(starts, on="text").with_columns(first=first.cast(pl.Int32))
    judged = judge(tokens, spans.with_columns(last=pl.col("first") + pl.col("name").str.count_matches(TOKEN) - 1))
    polar = judged.filter(pl.col("label").abs() == 1)
    for name, rows in (
        ("all four labels", judged),
        ("positive or negative, given a verdict", polar.filter(pl.col("polarity") != 0)),
    ):
        measures[f"polarity accuracy, {name}"] = (rows["polarity"] == rows["label"]).sum() / rows.height
        measures[f"majority class, {name}"] = Counter(rows["label"]).most_common(1)[0][1] / rows.height
    measures["positive or negative terms given a verdict"] = (polar["polarity"] != 0).sum() / polar.height
    return measures


def instruments(data: Path) -> None:
    reviews = pl.read_csv(data / "events.csv", infer_schema=False)
    started = time.process_time()
    model = whyrec.fit(data, holdout="tail")
    fitted = time.process_time()
    mine(reviews["review"])
    mining = (time.process_time() - fitted) / (fitted - started)

    busiest = reviews.group_by("item").len().sort("len", "item", descending=[True, False])["item"][:ITEMS]
    for item in busiest:
        parts = model.why(item, style="opinions").why.retelling.parts
        sides = {
            side: [
                p.ref.removeprefix("feature=") + "*" * p.facts["compelling"] for p in parts if p.facts["side"] == side
            ]
            for side in ("pro", "con")
        }
        print(f"{item}  pros: {', '.join(sides['pro']) or '-'}; cons: {', '.join(sides['con']) or '-'}")
    print(f"* compelling\n\nMining {reviews.height:,} reviews takes {mining:.0%} of the fit's CPU time.")

    queries = {"recommend": {}, "--style opinions": {"style": "opinions"}}
    queries["--rank-by opinions --style opinions"] = {"style": "opinions", "rank_by": "opinions"}
    seconds, told = np.zeros((USERS, len(queries))), []
    for row, user in enumerate(np.random.default_rng(0).permutation(model.users)[:USERS].tolist()):
        for column, fields in enumerate(queries.values()):
            started = time.process_time()
            result = model.recommend(user=user, **fields)
            seconds[row, column] = time.process_time() - started
            if column == 1:
                told += [bool(pick.why.retelling.parts) for pick in result]
    print(f"{np.mean(told):.0%} of the blend's picks have a pro or a con.")
    print(f"The source's learned weight is {model.weights['history']['opinions']:g}.\n")
    rows = [
        (
            f"`{name}`",
            *(f"{t * 1000:.1f} ms" for t in np.percentile(own, [50, 95])),
            f"{np.median(own / seconds[:, 0]):.1f}",
        )
        for name, own in zip(queries, seconds.T, strict=True)
    ]
    common.print_table(("query", "median", "95th percentile", "÷ one recommendation"), rows)


if __name__ == "__main__":
    main()
