"""Review text as a table of words, each with its sentence, its part of speech and its valence."""

import polars as pl

from whyrec.data.reviews.review_words import BEFORE_VERBS, CONTRASTS, NEGATIONS, OWNERS, SUPPOSING, lexicon

TOKEN = r"[^\W_]+(?:['’-][^\W_]+)*|[.!?;\n]+|[,:()]| - |--+"
LONGEST_SENTENCE = 80  # tokens; text without full stops must not pair every word with every other
NEGATION_REACH = 4
EXCESS = -0.5  # the valence of "too" before an adjective

_word, _tag = pl.col("word"), pl.col("tag")


def tokens_of(texts: pl.Series) -> pl.DataFrame:
    """One row for each token. `at` counts through all the texts, and `text` is a place in them."""
    found = texts.str.replace_all(r"<br\s*/?>", "\n").str.replace_all(r"&#?\w+;|https?://\S+", " ")
    capital = pl.col("given").str.contains(r"^\p{Lu}\p{Ll}") & ~pl.col("opens")
    return (
        pl.LazyFrame({"given": (found + "\n").str.extract_all(TOKEN)})  # the break keeps texts apart
        .with_row_index("text")
        .explode("given")
        .drop_nulls()
        .with_columns(word=pl.col("given").str.to_lowercase().str.replace_all("’", "'", literal=True))
        .join(lexicon().lazy(), on="word", how="left", maintain_order="left")
        .with_columns(at=pl.int_range(pl.len(), dtype=pl.Int32))
        .pipe(_divided)
        .with_columns(tag=_tag.fill_null(_guessed_tag()))
        .with_columns(tag=_tag_in_context())
        .with_columns(valence=_valence_in_context())
        .select("text", "at", "sentence", "clause", "turn", "word", "tag", "valence", capital=capital)
        .collect()
    )


def _divided(tokens: pl.LazyFrame) -> pl.LazyFrame:
    """Number the sentences, the turns that words such as "but" make in them, and the clauses."""
    opens = _word.str.contains(r"^[.!?;\n]").shift(fill_value=True)
    opens |= _since(opens) % LONGEST_SENTENCE == 0
    turns = pl.col("opens") | _word.is_in(CONTRASTS)
    pauses = turns | _word.is_in(["and", "because"]) | _word.str.contains(r"^\W")
    return tokens.with_columns(opens=opens).with_columns(
        sentence=pl.col("opens").cum_sum(), turn=turns.cum_sum(), clause=pauses.cum_sum(), pauses=pauses
    )


def _since(marked: pl.Expr) -> pl.Expr:
    """How many tokens ago the latest marked one was."""
    return pl.col("at") - pl.when(marked).then("at").forward_fill()


def _guessed_tag() -> pl.Expr:
    return (
        pl.when(_word.str.contains(r"^\W|\d|'"))
        .then(pl.lit("SYM"))
        .when(_word.str.ends_with("ly"))
        .then(pl.lit("RB"))
        .when(_word.str.contains(r"(?:ed|ing|able|ous|ful|less|ish|ive|est|y)$|-"))
        .then(pl.lit("JJ"))
        .otherwise(pl.lit("NN"))
    )


def _tag_in_context() -> pl.Expr:
    """Many words are both noun and verb: "the finish", but "they work"."""
    before, after = _word.shift(), _tag.shift(-1)
    described = before.is_in(["the", "a", "this", "its", "their", *OWNERS]) | (_tag.shift() == "JJ")
    return (
        pl.when(
            _word.str.contains(r"^\W|\d")
            | ((_word.str.len_chars() < 3) | _word.str.contains("'")) & _tag.str.starts_with("NN")
        )
        .then(pl.lit("SYM"))
        .when(_tag.is_in(["VB", "VBP"]) & described & ~_word.is_in(["be", "have", "do", "are", "am", "get"]))
        .then(pl.lit("NN"))
        .when((_tag == "VBZ") & ((before == "these") | before.is_in(OWNERS)))
        .then(pl.lit("NNS"))
        .when(_tag.is_in(["VBZ", "VBG"]) & (before == "the") & ~after.str.contains("^(?:NN|JJ)"))
        .then(pl.lit("NN"))
        .when(_tag.is_in(["NN", "NNS"]) & (before.is_in(BEFORE_VERBS) | _word.shift(-1).is_in(["me", "us"])))
        .then(pl.lit("VB"))
        .otherwise(_tag)
    )


def _valence_in_context() -> pl.Expr:
    before, plain = _word.shift(), pl.col("valence").fill_null(0.0)
    excessive = (before == "too") & _tag.is_in(["JJ", "RB"]) & ~pl.col("opens")
    liking = (_word == "like") & before.is_in(["i", "we", "really", "don't", "didn't", "not", "also", "do"])
    well = (_word == "well") & (before != "as") & ~pl.col("pauses").shift()
    valence = pl.when(excessive).then(EXCESS).when(liking | well).then(0.4).otherwise(plain)

    in_clause = _since(pl.col("pauses"))
    denies = (_word.is_in(NEGATIONS) | _word.str.ends_with("n't")) & ~_word.shift(-1).is_in(["only", "just"])
    denied = _since(denies).is_between(1, pl.min_horizontal(in_clause, NEGATION_REACH)).fill_null(False)
    # "It could not be better" is praise, and "it could be better" is not.
    compares = _tag.is_in(["JJR", "RBR"]) & before.is_in(["be", "been"]) & (plain > 0)
    supposed = (_since(_word.is_in(SUPPOSING)) <= in_clause).fill_null(False)
    return (
        pl.when(compares)
        .then(pl.when(denied).then(valence).otherwise(-valence))
        .when(supposed)
        .then(0.0)
        .when(denied)
        .then(-0.75 * valence)
        .when(denies & (_tag.shift(-1).str.starts_with("VB")))
        .then(-0.15)
        .otherwise(valence)
    )
