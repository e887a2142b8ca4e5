"""Whether the history items that reasons name drive a pick, beside those of LIME, cosine similarity and chance."""

import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import whyrec
from benchmarks import common
from whyrec.evaluation.fidelity import Case, by_chance, by_cosine, by_ledger, by_reasons, cases_for, measure
from whyrec.explain.surrogate import closeness, fit_surrogates, lime
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.validation.bootstrap import grouped_means, paired

TASKS = ("retail", "movies")
UNTIMED = ("chance",)
METRICS = ("deletion", "pos", "cdcg", "insertion")
HEADER = ("task", "explainer", "deletion", "POS@10", "CDCG", "insertion", "time")
LEADS = ("deletion less the reasons'", "POS@10 less the reasons'")


def by_lime(samples: int, case: Case, items: np.ndarray) -> np.ndarray:
    """One set of variants serves all the picks."""
    surrogates = lime(partial(case.pieces.scores, items=items), case.causes, samples=samples)
    return np.array([surrogate.weights for surrogate in surrogates]).T


def sample(model: whyrec.Model, users: int, longest: int) -> list[Case]:
    queries = (whyrec.Query(user=user) for user in np.random.default_rng(0).permutation(model.users).tolist())
    return list(islice((case for case in cases_for(model.engine, queries) if case.causes <= longest), users))


def compare(task: str, cases: list[Case], samples: int) -> list[list[str]]:
    explainers = {
        "reasons": by_reasons,
        "summed terms": by_ledger,
        "LIME": partial(by_lime, samples),
        "cosine": by_cosine,
        "chance": by_chance(0),
    }
    means, seconds = {}, dict.fromkeys(explainers, 0.0)
    for name, explainer in explainers.items():
        common.log(f"Explaining {task} by {name}")
        rows, users = [], []
        explainer(cases[0], cases[0].ranking.listed)  # kernels load on first use
        for at, case in enumerate(cases):
            started = time.process_time()
            importance = explainer(case, case.ranking.listed)
            seconds[name] += time.process_time() - started
            rows += measure(case, case.ranking.listed, importance)
            users += [at] * (len(rows) - len(users))
        # The same seed gives every explainer the same resamples.
        means[name] = grouped_means(np.array([[row[metric] for row in rows] for metric in METRICS]), np.array(users))
    table = []
    for name, own in means.items():
        gaps = [paired(own[at], means["reasons"][at]) for at in range(len(LEADS))]
        leads = [f"{gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})" * (name != "reasons") for gap in gaps]
        ratio = seconds[name] / seconds["reasons"]
        took = "" if name in UNTIMED else f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"
        table.append([task, name, *(f"{figure:.3f}" for figure in own[:, 0]), took, *leads])
    return table


def agreement(case: Case, samples: int = 5000) -> str:
    """Both explain one user's first pick. To the package, the history is a text with a word for each item."""
    from lime.lime_text import LimeTextExplainer

    scorer, words = partial(case.pieces.scores, items=case.ranking.listed[:1]), [f"w{n}" for n in range(case.causes)]
    seen = []

    def score_texts(texts: list[str]) -> np.ndarray:
        kept = np.array([np.isin(words, text.split()) for text in texts])
        seen.extend((kept, scorer(kept).astype(float)))
        return seen[1]

    told = LimeTextExplainer(random_state=0).explain_instance(
        " ".join(words), score_texts, labels=(0,), num_samples=samples
    )
    theirs = np.array([dict(told.as_list(0)).get(word, 0.0) for word in words])
    (same,) = fit_surrogates(*seen, closeness(seen[0], "set"), 10)
    (own,) = lime(scorer, case.causes, samples=samples)
    if not np.allclose(same.weights, theirs, atol=1e-6):
        raise SystemExit(f"On the same variants, our weights are {same.weights} and the lime package's {theirs}.")
    order = "the same" if np.array_equal(np.argsort(-own.weights)[:3], np.argsort(-theirs)[:3]) else "a different"
    return (
        f"On the lime package's own variants of a history of {case.causes}, the weights differ by at most "
        f"{np.abs(same.weights - theirs).max():.0e}. On ours they differ by at most "
        f"{np.abs(own.weights - theirs).max():.3f} (the largest is {theirs.max():.3f}), with {order} top three."
    )


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--task", action="append", choices=common.TASKS, help="repeatable; default: retail, movies")
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--longest", type=int, default=200, help="pass over users with a longer history")
    parser.add_argument("--samples", type=int, default=2500, help="LIME's variants of each history")
    parser.add_argument("--models", type=Path, help="a folder of TASK.whyrec files to use, instead of fitting")
    given = parser.parse_args()
    rows, agreed = [], None
    for task in given.task or TASKS:
        model = common.fitted(task, common.prepare(given.sets, task) / "data", given.models)
        cases = sample(model, given.users, given.longest)
        with single_threaded_blas():
            agreed = agreed or agreement(min(cases, key=lambda case: abs(case.causes - 20)))
            rows += compare(task, cases, given.samples)
    common.print_table((*HEADER, *LEADS), rows)
    print(agreed)


if __name__ == "__main__":
    main()
