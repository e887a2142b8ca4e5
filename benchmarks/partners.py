"""Partner matching: accuracy and win chances on real bids, the time of a request, and real shortlists."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy.sparse import csr_array

import whyrec
from benchmarks import common, deal_tasks
from benchmarks.data_sets import texts
from benchmarks.generated_deals import generate
from benchmarks.scoring import by_user
from tests.dialogue.labelled import conditions_heard
from whyrec.batch.askers_file import read_requests

CONFIGS = Path(__file__).with_name("configs")
PARTS = (
    "accuracy",
    "awards",
    "others",
    "first-wins",
    "sentences",
    "utterances",
    "chances",
    "speed",
    "scale",
    "shortlists",
)
TIMED, WARM_UP = 200, 20  # requests
SHORTLISTS = {
    "caltrans-bids": [
        ("--user", "00105709", "--need", "county=HUM", "--need", "estimate=2000000"),
        ("--user", "00769989", "--need", "county=MEN"),
    ],
    "crm-sales": [("--need", "sector=medical"), ("--need", "sector=retail", "--need", "product=GTX Pro")],
}
Needs = dict[str, object]


@dataclass
class Bids:
    """The prepared task, and one default fit for all the parts that need it."""

    sets: Path
    scratch: Path

    @cached_property
    def folder(self) -> Path:
        return common.prepare(self.sets, "bids")

    @cached_property
    def model(self) -> Path:
        common.fit("bids", self.folder, self.scratch / "bids.whyrec")
        return self.scratch / "bids.whyrec"

    @cached_property
    def deals(self) -> pl.DataFrame:
        return pl.read_csv(self.folder / "data" / "deals.csv", infer_schema_length=None)


def accuracy(bids: Bids) -> None:
    alone, lists = bids.scratch / "expertise.whyrec", bids.scratch / "lists.csv"
    untuned = ("--sources", "expertise", "--config", CONFIGS / "expertise-alone.toml")
    common.run_whyrec("fit", bids.folder / "data", "-o", alone, *untuned)
    rows = []
    for name, model in (("whyrec, no flags", bids.model), ("`expertise` alone, untuned", alone)):
        common.run_whyrec("batch", model, "--requests", bids.folder / "requests.csv", "-o", lists)
        listed = texts(lists)
        measures = by_user(texts(bids.folder / "truth.csv"), listed)
        shares = [f"{measures[measure].mean():.4f}" for measure in ("ndcg", "hit_ratio")]
        rows.append([name, *shares, f"{listed['item'].n_unique():,}", f"{len(measures['ndcg']):,}"])
    common.print_table(("method", "NDCG@10", "hit rate@10", "distinct partners", "requests"), rows)


def awards(sets: Path, scratch: Path, text_model: str | None) -> None:
    folder, model, lists, rows = common.prepare(sets, "awards"), scratch / "awards.whyrec", scratch / "lists.csv", []
    for options in [(), *[("--text-model", text_model)] * bool(text_model)]:
        common.run_whyrec("fit", folder / "data", "-o", model, *options)
        common.run_whyrec("batch", model, "--requests", folder / "requests.csv", "-o", lists)
        measures = by_user(texts(folder / "truth.csv"), texts(lists))
        rows.append(
            [" ".join(options) or "no flags", *(f"{measures[own].mean():.4f}" for own in ("ndcg", "hit_ratio"))]
        )
    common.print_table(("on awards", "NDCG@10", "hit rate@10"), rows)


def others(sets: Path) -> None:
    rows = []
    for name, tasks in deal_tasks.tasks(sets):
        common.log(f"Fitting {name}")
        ours = np.concatenate([task.ndcg(deal_tasks.lister(whyrec.fit(deals=task.deals))) for task in tasks])
        plain = np.concatenate([task.ndcg(deal_tasks.log_shares(task.deals)) for task in tasks])
        rows.append([name, f"{len(ours):,}", f"{plain.mean():.3f}", f"{ours.mean():.3f}"])
    common.print_table(("earlier splits of", "requests", "log shares", "whyrec"), rows)


def first_wins(bids: Bids) -> None:
    """`bids` has no forms, so each firm gets one from its first five bids; but not from the one that it first won."""
    deals = pl.concat([texts(bids.folder / "data" / "deals.csv"), texts(bids.folder / "later_deals.csv")]).sort(
        "time", "deal"
    )
    firsts = deals.filter(won="1").unique("item", keep="first", maintain_order=True)
    stated = deals.join(firsts, on=["deal", "item"], how="anti").group_by("item", maintain_order=True).head(5)
    forms = stated.group_by("item").agg(pl.col("county", "work").drop_nulls().str.join(";"))
    shown: dict[str, list[bool]] = {}
    for year in range(2018, 2025, 2):
        common.log(f"Fitting the bids before {year}")
        earlier, time = deals.filter(pl.col("time") < str(year)), pl.col("time")
        asked = firsts.filter(time >= str(year), time < str(year + 2)).to_dicts()
        joined = forms.join(deals.filter(time < str(year + 2)), on="item", how="semi")
        for name, model in (("none", whyrec.fit(deals=earlier)), ("made up", whyrec.fit(deals=earlier, items=joined))):
            for win in asked:
                result = model.recommend(needs={key: own for key, own in deal_tasks.fields_of(win).items() if own})
                apart = [pick.item for pick in getattr(result, "newcomers", ())]  # an older whyrec has none
                shown.setdefault(name, []).append(win["item"] in (*result.items, *apart))
    rows = [(name, len(own), f"{np.mean(own):.1%}") for name, own in shown.items()]
    common.print_table(("forms", "first wins", "winner shown"), rows)


def sentences(bids: Bids, path: Path) -> None:
    """The file has the columns `request` and `text`: some of the task's requests, in words."""
    worded, lists = texts(path).select("request", "text"), bids.scratch / "lists.csv"
    truth, rows = texts(bids.folder / "truth.csv").filter(pl.col("user").is_in(worded["request"].implode())), []
    fields = texts(bids.folder / "requests.csv").join(worded, on="request", how="semi")
    for name, requests in (("fields", fields), ("sentences", worded)):
        requests.write_csv(file := bids.scratch / "requests.csv")
        common.run_whyrec("batch", bids.model, "--requests", file, "-o", lists)
        rows.append([name, len(requests), f"{by_user(truth, texts(lists))['ndcg'].mean():.4f}"])
    common.print_table(("requests as", "requests", "NDCG@10"), rows)


def utterances(bids: Bids) -> None:
    heard = list(conditions_heard("bids", whyrec.load(bids.model)))
    for missed in (outcome for outcome in heard if not outcome.right):
        common.log(f"{missed.text!r} left {missed.found[1]}, not {missed.expected[1]}")
    common.print_table(("utterances", "right"), [(len(heard), f"{np.mean([one.right for one in heard]):.1%}")])


def chances(bids: Bids) -> None:
    def written(table: Path) -> pl.DataFrame:
        common.run_whyrec("chances", bids.model, table, "-o", output := bids.scratch / "chances.csv")
        return pl.read_csv(output, infer_schema_length=None)

    texts(bids.folder / "later_deals.csv").drop("deal").write_csv(apart := bids.scratch / "apart.csv")
    scored = written(bids.folder / "later_deals.csv")
    won = scored["won"].to_numpy() == 1
    guesses = {
        "`whyrec chances`, rivals known": scored["win_chance"].to_numpy(),
        "equal shares of each deal": scored.select(1 / pl.len().over("deal")).to_numpy()[:, 0],
        "`whyrec chances`, rivals unknown": written(apart)["win_chance"].to_numpy(),
        "the earlier deals' win rate, for every row": np.full(len(won), bids.deals["won"].mean()),
    }
    rows = [
        (name, f"{log_loss(guess, won):.4f}", f"{auc(guess, won):.4f}", f"{guess.mean():.3f}")
        for name, guess in guesses.items()
    ]
    common.print_table(("guess", "log loss", "AUC", f"mean ({won.mean():.3f} of {len(won):,} won)"), rows)


def log_loss(guess: np.ndarray, won: np.ndarray) -> float:
    return float(-np.log(np.where(won, guess, 1 - guess).clip(1e-6)).mean())


def auc(guess: np.ndarray, won: np.ndarray) -> float:
    """The share of (won, lost) pairs in the right order; a tie counts half."""
    ranks = pl.Series(guess).rank("average").to_numpy()
    return float((ranks[won].mean() - (won.sum() + 1) / 2) / (~won).sum())


def plain_search(deals: pl.DataFrame, fields: list[str]) -> Callable[[Needs], object]:
    """The unit of time: the top ten of a SciPy TF-IDF query, with no blend, rules or reasons."""
    terms = pl.concat(
        deals.select("item", term=pl.col(name).cast(pl.String).str.split(";"))
        .explode("term")
        .drop_nulls()
        .with_columns(term=f"{name}=" + pl.col("term"))
        for name in fields
    )
    counts = terms.group_by("term", "item").len()
    rows, columns = (counts[name].rank("dense").to_numpy().astype(int) - 1 for name in ("term", "item"))
    places = dict(zip(counts["term"], rows.tolist(), strict=True))
    idf = 1 + np.log((columns.max() + 1) / (np.bincount(rows) + 1))
    index = csr_array((np.sqrt(counts["len"].to_numpy()) * idf[rows], (rows, columns)))

    def search(needs: Needs) -> object:
        wanted = (f"{name}={value}" for name in fields for value in str(needs.get(name)).split(";"))
        scores = index[[places[term] for term in wanted if term in places]].sum(axis=0)
        best = np.argpartition(-scores, min(10, len(scores) - 1))[:10]
        return best[np.argsort(-scores[best])]

    return search


def time_requests(name: str, path: Path, deals: pl.DataFrame, requests: list[Needs]) -> None:
    model = whyrec.load(path)
    search = plain_search(deals, [field for field in requests[0] if deals[field].dtype == pl.String])
    ours, theirs, worded = [], [], []
    for needs in requests[: WARM_UP + TIMED]:
        started = time.perf_counter()
        model.recommend(needs=needs, explain="detailed")
        ours.append(1000 * (time.perf_counter() - started))
    for needs in requests[: WARM_UP + TIMED]:
        started = time.perf_counter()
        search(needs)
        theirs.append(1000 * (time.perf_counter() - started))
    for needs in requests[: WARM_UP + TIMED]:
        *values, size = (str(value).replace(";", " and ") for value in needs.values())
        started = time.perf_counter()
        model.recommend(text=f"We need someone for {', '.join(values)}. The estimate is ${size}.", explain="detailed")
        worded.append(1000 * (time.perf_counter() - started))
    usual, slow, unit = median(ours[WARM_UP:]), np.percentile(ours[WARM_UP:], 95), median(theirs[WARM_UP:])
    times = [f"{taken:.2f} ms" for taken in (usual, slow, ours[0], median(worded[WARM_UP:]), unit)]
    common.print_table(
        ("data", "partners", "rows", "median", "95th percentile", "first", "median as text", "plain TF-IDF", "ratio"),
        [(name, f"{len(model.items):,}", f"{len(deals):,}", *times, f"{usual / unit:.0f}")],
    )


def speed(bids: Bids) -> None:
    asked = read_requests(bids.folder / "requests.csv", whyrec.load(bids.model).engine.corpus, Counter())
    time_requests("bids", bids.model, bids.deals, [request["needs"] for request in asked.values()])


def scale(scratch: Path, partners: int, rows: int) -> None:
    forms, deals, requests = generate(partners, rows, WARM_UP + TIMED)
    folder, model = scratch / "generated", scratch / "generated.whyrec"
    folder.mkdir()
    forms.write_parquet(folder / "items.parquet")
    deals.write_parquet(folder / "deals.parquet")
    common.log("Fitting the generated deals")
    cost = common.run_whyrec("fit", folder, "-o", model)
    time_requests("generated", model, deals, requests)
    print(f"The fit took {cost.seconds:.0f} s.")


def with_proposed_aliases(data: Path, folder: Path) -> Path:
    """The config that `whyrec init` writes, with its alias table turned on and unedited."""
    config = whyrec.init(data, config=CONFIGS / f"{data.name}.toml", output=folder).config
    config.write_text(config.read_text("utf-8").replace("\n# aliases = ", "\naliases = "), "utf-8")
    return config


def shortlists(sets: Path, scratch: Path) -> None:
    for name, queries in SHORTLISTS.items():
        common.log(f"Fitting {name}")
        model = scratch / f"{name}.whyrec"
        data = sets / name
        common.run_whyrec("fit", data, "--config", with_proposed_aliases(data, scratch / name), "-o", model)
        for query in queries:
            print(f"{name}: {' '.join(query)}\n")
            print(common.run_whyrec("recommend", model, *query, "-k", "5").output)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--partners", type=int, default=10_000, help="for scale; default: 10000")
    parser.add_argument("--deals", type=int, default=1_000_000, help="rows, for scale; default: 1000000")
    parser.add_argument("--text-model", help="for awards, a model to fit with as well")
    parser.add_argument("--sentences", type=Path, help="for sentences; a CSV file of request and text")
    given = parser.parse_args()
    if min(given.partners, given.deals) < 100:
        parser.error("--partners and --deals must be at least 100.")
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        bids = Bids(given.sets, scratch)
        parts = {
            "accuracy": lambda: accuracy(bids),
            "awards": lambda: awards(given.sets, scratch, given.text_model),
            "others": lambda: others(given.sets),
            "first-wins": lambda: first_wins(bids),
            "sentences": lambda: given.sentences and sentences(bids, given.sentences),
            "utterances": lambda: utterances(bids),
            "chances": lambda: chances(bids),
            "speed": lambda: speed(bids),
            "scale": lambda: scale(scratch, given.partners, given.deals),
            "shortlists": lambda: shortlists(given.sets, scratch),
        }
        for part in dict.fromkeys(given.part or PARTS):
            parts[part]()
            print(flush=True)


if __name__ == "__main__":
    main()
