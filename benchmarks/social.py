"""On `music`: contacts' opinions beside user kNN and content, their worth to the blend, and the time of each answer."""

import gzip
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import whyrec
from benchmarks import common
from whyrec.runtime.arrays import Floats
from whyrec.validation.ranking_metrics import ranking_metrics

LENGTHS = (5, 10, 20)
METRICS = {"precision": "P", "recall": "R", "f1": "F1"}
TIMES = ("answer", "median time", "95th percentile", "÷ one recommendation")
WITH, WITHOUT = "the blend", "the blend, fitted without `social`"
WARM_UP = 5
Ask = Callable[..., whyrec.Result]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", choices=("accuracy", "speed"), action="append", help="default: both")
    parts = (given := parser.parse_args()).part or ("accuracy", "speed")
    folder = common.prepare(given.sets, "music")
    truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
    tags = artist_tags(given.sets, folder, truth)
    common.log("Fitting music")
    model = whyrec.fit(folder / "data")
    if "accuracy" in parts:
        answers = {user: set(items) for user, items in truth.group_by("user").agg("item").sort("user").iter_rows()}
        accuracy(rankers(model, folder / "data", tags), answers, len(model.items))
    if "speed" in parts:
        tagged = whyrec.fit(folder / "data", tags=tags, sources=["popular"])
        common.print_table(TIMES, speed(model, tagged, tags["tag"].mode().sort()[0]))


def artist_tags(sets: Path, folder: Path, truth: pl.DataFrame) -> pl.DataFrame:
    """The task has only artists' names. Tags that users gave to their hidden artists are left out."""
    text = gzip.decompress((sets / "lastfm-2k/user_taggedartists.dat.gz").read_bytes())
    tags = pl.read_csv(text, separator="\t", infer_schema=False).select(user="userID", item="artistID", tag="tagID")
    known = pl.read_csv(folder / "data/items.csv", infer_schema=False)
    return tags.join(truth, on=["user", "item"], how="anti").join(known, on="item", how="semi").select("item", "tag")


def rankers(model: whyrec.Model, data: Path, tags: pl.DataFrame) -> Iterator[tuple[str, Ask]]:
    """Each source is fitted alone, so that its settings are tuned for it."""
    social = whyrec.fit(data, sources=["social"])
    yield "the item score (`together`, `balance` 1)", partial(social.together, balance=1)
    yield "user kNN (`similar_users`)", whyrec.fit(data, sources=["similar_users"]).recommend
    yield "`content`, by artists' names", whyrec.fit(data, sources=["content"]).recommend
    yield "`content`, by names and tags", whyrec.fit(data, tags=tags, sources=["content"]).recommend
    yield WITH, model.recommend
    yield WITHOUT, whyrec.fit(data, sources=[name for name in model.engine.sources if name != "social"]).recommend
    for method in ("balanced", "equal", "item_first", "group_first"):
        yield f"`together`, `{method}`", partial(model.together, method=method)


def accuracy(contenders: Iterator[tuple[str, Ask]], answers: Mapping[str, set[str]], catalogue: int) -> None:
    rows = []
    f1: dict[str, Floats] = {}
    for name, ask in contenders:
        common.log(f"Listing by {name}")
        lists = [ask(user=user, k=max(LENGTHS), explain="score").items for user in answers]
        found = {k: ranking_metrics([own[:k] for own in lists], [*answers.values()], k, catalogue) for k in LENGTHS}
        rows.append([name, *(f"{found[k][metric].mean():.3f}" for k in LENGTHS for metric in METRICS)])
        f1[name] = found[10]["f1"]
    common.print_table(["list", *(f"{short}@{k}" for k in LENGTHS for short in METRICS.values())], rows)
    gains = f1[WITH] - f1[WITHOUT]
    margin = 1.96 * gains.std(ddof=1) / np.sqrt(len(gains))
    print(
        f"With `social`, the blend's F1@10 changes by {gains.mean():+.4f} ± {margin:.4f} (95%, {len(gains):,} users).\n"
    )


def speed(model: whyrec.Model, tagged: whyrec.Model, commonest_tag: str, users: int = 200) -> list[tuple[str, ...]]:
    dice, everyone = np.random.default_rng(0), model.users
    seconds: dict[str, list[float]] = defaultdict(list)
    for user in dice.permutation(everyone)[: users + WARM_UP].tolist():
        members = dice.choice(everyone, 4, replace=False).tolist()
        item = model.recommend(user=user, k=1).items
        asks: dict[str, Callable[[], object]] = {"`recommend`": partial(model.recommend, user=user)}
        for method in ("balanced", "equal", "item_first", "group_first"):
            asks[f"`together`, `{method}`"] = partial(model.together, user=user, method=method)
        for method in ("average", "least_misery"):
            asks[f"`group` of 4, `{method}`"] = partial(model.for_group, members=members, method=method)
        asks["`leaders`, an artist"] = partial(model.leaders, items=item or model.items[0])
        asks["`leaders`, the commonest tag"] = partial(tagged.leaders, where={"tag": commonest_tag})
        for name, ask in asks.items():
            started = time.process_time()
            ask()
            seconds[name].append(time.process_time() - started)
    rows: list[tuple[str, ...]] = []
    for name, times in seconds.items():
        middle, slow = np.percentile(times[WARM_UP:], [50, 95]) * 1000
        ratio = np.median(np.divide(times, seconds["`recommend`"])[WARM_UP:])
        rows.append((name, f"{middle:.1f} ms", f"{slow:.1f} ms", f"{ratio:.1f}"))
    return rows


if __name__ == "__main__":
    main()
