"""Find the features that reviews speak of, and what each mention says of its feature."""

import polars as pl

from whyrec.data.reviews.review_tokens import tokens_of
from whyrec.data.reviews.review_words import COPULAS, ITSELF, OWNERS, VAGUE

TEXTS_AT_ONCE = 5000
FADE = 0.93  # what is left of an opinion word's say with each token of distance
ACROSS_CLAUSES = 0.6
ACROSS_TURNS = 0.1
FAINT = 0.02  # a smaller sum is no verdict
LEAST_JUDGED = 0.1  # the share of a feature's mentions that must be judged outright
MOST_POINTED = 0.125  # the share that may be like "this pedal" or "my guitar"
MOST_CAPITALS = 0.3  # with more, it is a name

_word, _tag = pl.col("word"), pl.col("tag")


def mine(texts: pl.Series) -> pl.DataFrame:
    """Every noun phrase, with its `text` (a place), `name` and `polarity`. Each text is read on its own."""
    parts = []
    for start in range(0, max(len(texts), 1), TEXTS_AT_ONCE):
        tokens = tokens_of(texts.slice(start, TEXTS_AT_ONCE))
        parts.append(judge(tokens, noun_phrases(tokens)).with_columns(pl.col("text") + start))
    return pl.concat(parts).select("text", "feature", "name", "polarity", "judged", "pointed", "capital")


def noun_phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """Runs of nouns, from `first` to `last`, with the signs of whether each is a feature."""
    noun = _tag.is_in(["NN", "NNS"]) & (pl.col("valence").abs() < 0.3)
    modifier = _tag.str.contains("^(?:JJ|NN|RB|VBN|CD|SYM)") & _word.str.contains(r"^\w")
    same_sentence = pl.col("sentence") == pl.col("sentence").shift()
    leader = pl.when(~modifier | ~same_sentence).then(_word).forward_fill()
    praised = ((_tag == "JJ") & (pl.col("valence") != 0)).shift() & same_sentence
    runs = (
        tokens.lazy()
        .with_columns(
            noun=noun,
            run=(~(noun & noun.shift() & same_sentence).fill_null(False)).cum_sum(),
            leader=leader,
            praised=praised.fill_null(False),
            subject=_word.shift(-1).is_in(COPULAS).fill_null(False),
        )
        .filter("noun")
        .group_by("run", maintain_order=True)
        .agg(
            pl.col("text", "leader", "praised").first(),
            pl.col("subject").last(),
            pl.col("capital").any(),
            first=pl.col("at").first(),
            last=pl.col("at").last(),
            name=_word.str.join(" "),
            head=_word.last(),
        )
        .filter(
            ~pl.col("head").is_in(VAGUE) & ~_singular(pl.col("head")).is_in(VAGUE), pl.col("last") - pl.col("first") < 3
        )
    )
    pointed = pl.col("leader").is_in([*ITSELF, *OWNERS]).fill_null(False)
    return runs.select(
        "text",
        "first",
        "last",
        "name",
        "capital",
        feature=_singular(pl.col("name")),
        judged=(pl.col("praised") | pl.col("subject")) & ~pointed,
        pointed=pointed,
    ).collect()


def _singular(name: pl.Expr) -> pl.Expr:
    """Only a key that joins the spellings of a feature, so it need not be a word."""
    return name.str.replace(r"ies$", "y").str.replace(r"(ch|sh|x|ss)es$", "$1").str.replace(r"([^s])s$", "$1")


def judge(tokens: pl.DataFrame, phrases: pl.DataFrame) -> pl.DataFrame:
    """The phrases with a `polarity` of 1, −1 or 0: the sign of the sentence's opinion words, the nearest foremost."""
    places = tokens.lazy().select("sentence", first="at", own_clause="clause", own_turn="turn")
    opinions = tokens.lazy().filter(pl.col("valence") != 0).select("sentence", "at", "clause", "turn", "valence")
    distance = pl.max_horizontal(pl.col("first") - pl.col("at"), pl.col("at") - pl.col("last"), 0)
    barrier = (
        pl.when(pl.col("turn") != pl.col("own_turn"))
        .then(ACROSS_TURNS)
        .when(pl.col("clause") != pl.col("own_clause"))
        .then(ACROSS_CLAUSES)
        .otherwise(1.0)
    )
    numbered = phrases.lazy().with_row_index("phrase")
    sums = (
        numbered.select("phrase", "first", "last")
        .join(places, on="first")
        .join(opinions, on="sentence")
        .group_by("phrase")
        .agg(said=(pl.col("valence") * barrier * FADE ** distance.cast(pl.Float64)).sum().round(6))
    )
    polarity = pl.when(pl.col("said").abs() >= FAINT).then(pl.col("said").sign()).otherwise(0).cast(pl.Int8)
    judged = numbered.join(sums, on="phrase", how="left", maintain_order="left").with_columns(polarity=polarity)
    return judged.drop("phrase", "said").collect()


def of_features(mentions: pl.DataFrame) -> pl.DataFrame:
    """The mentions of phrases that behave like features across all these reviews.

    People judge a feature ("great tone", "the tone is"). They point at the item itself and at their own things.
    """
    judged, pointed, capitals = (pl.col(sign).mean().over("feature") for sign in ("judged", "pointed", "capital"))
    return mentions.filter(
        judged >= LEAST_JUDGED, pointed <= MOST_POINTED, capitals <= MOST_CAPITALS, ~pl.col("pointed")
    )
