"""What is known of English words: their usual part of speech, and the opinion that they carry."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from xml.etree import ElementTree

import polars as pl


def _words(text: str) -> list[str]:
    return text.split()


NEGATIONS = _words("""no not never none nothing nor neither without hardly barely scarcely cannot zero
    dont doesnt didnt isnt wasnt arent werent cant couldnt wont wouldnt havent hasnt""")
CONTRASTS = _words("but however although though yet except while whereas despite")
COPULAS = _words("is are was were isn't aren't wasn't weren't seems seem seemed feels looks sounds")
ITSELF = _words("this these")  # before a noun: the item under review
OWNERS = _words("my your his her our")  # before a noun: something that is not the item's
BEFORE_VERBS = _words("i you we they it he she to will would can could should might may must don't doesn't didn't who")
SUPPOSING = _words("if wish unless hope hoping hoped expected expecting")
# Nouns that any review of anything may use, and that name no feature.
VAGUE = _words("""thing things stuff item items product products one ones lot lots bit bits way ways kind kinds sort
    type types something anything everything nothing someone anyone everyone everybody anybody nobody people person
    guy guys friend friends family wife husband son daughter kid kids time times day days week weeks month months
    year years hour hours minute minutes second seconds today tonight night moment while couple pair number part parts
    side end rest reason reasons fact point idea review reviews reviewer reviewers star stars rating purchase
    purchases job deal choice addition need needs use uses purpose place places experience difference issue issues
    complaint complaints result results amount plenty others half buck bucks dollar dollars world home course
    matter example opinion question chance luck thanks etc none mine yours bunch ton tons piece pieces unit units
    version brand brands model models buy try work works trick plus minus pros cons downside drawback line top bottom
    front back middle right left past future sense mind hand hands money order worth feature option tool
    spot change name word folk picture accessory replacement investment bargain alternative combination state
    manufacturer company user player owner buyer beginner answer claim concept function""")
# Words whose everyday sense is not the one that they have in a review, and words that the general lists lack.
_NO_OPINION = _words("""like no well pretty play played playing plays player want wanted please sure sound new old
    little small large big long short high low full more most much many few other same first last own real really
    whole live light heavy right left top main general usual usually normal average mean kind half down back
    previous past early late single extra close closed far minor major entire certain certainly definitely
    special support credit value share interest number party help hand save cut drop lower stop leave pay
    original originally actually mostly highly extremely very absolutely completely totally exactly simply
    clearly seriously truly honestly honest fairly especially particularly slightly quickly finally able
    black green cold hot hard soft dark raw thin thick sharp flat tight loose round wide deep natural classic
    free open alone matter yes yeah lol hope wish chance energy active straight typical common obvious
    cheap higher increase least filled feeling complimentary""")
_PRAISE = _words("""sturdy durable reliable affordable inexpensive reasonable reasonably accurate precise
    responsive prompt attentive courteous knowledgeable convenient versatile intuitive quick fast crisp spacious
    roomy portable lightweight flawless flawlessly consistent unbeatable superb stellar terrific top-notch
    well-made well-built worth solid seamless handy painless""")
_BLAME = _words("""flimsy overpriced pricey pricy expensive unreliable inaccurate inconsistent unresponsive
    unhelpful unfriendly inattentive slow sluggish noisy bulky clunky cramped cluttered outdated dated faulty
    defective mediocre bland stale lacking lacks lack cheaply fragile wobbly subpar underwhelming overrated
    tricky cumbersome buggy broke breaks lacked noise junk""")
_CLEAR = 0.5  # the valence of those words


@cache
def lexicon() -> pl.DataFrame:
    """By word: its likeliest Penn Treebank `tag`, and its `valence` from −1 to 1."""
    tags = _tags()
    adjectives = _adjectives().join(tags.filter(pl.col("tag") == "NN"), on="word", how="anti")
    valences = pl.concat([_vader(), adjectives]).group_by("word").agg(pl.col("valence").mean().round(3))
    own = dict.fromkeys(_NO_OPINION, 0.0) | dict.fromkeys(_PRAISE, _CLEAR) | dict.fromkeys(_BLAME, -_CLEAR)
    mended = pl.concat([pl.DataFrame({"word": list(own), "valence": list(own.values())}), valences])
    return tags.join(mended.unique("word", keep="first"), on="word", how="full", coalesce=True)


def _file(package: str, path: str) -> str:
    """Only the packages' word lists are read: importing TextBlob takes longer than mining does."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text(encoding="utf-8")


def _tags() -> pl.DataFrame:
    lines = pl.Series("line", _file("textblob", "en/en-lexicon.txt").splitlines())
    entries = lines.str.extract_groups(r"^(?<given>\S+) (?<tag>[A-Z$]+)").struct.unnest().drop_nulls()
    entries = entries.with_columns(word=pl.col("given").str.to_lowercase())
    lower_case_first = entries.sort(pl.col("word") != pl.col("given"), "given")
    return lower_case_first.unique("word", keep="first").select("word", "tag")


def _vader() -> pl.DataFrame:
    rows = [line.split("\t") for line in _file("vaderSentiment", "vader_lexicon.txt").splitlines() if line]
    return pl.DataFrame({"word": [row[0] for row in rows], "valence": [float(row[1]) / 4 for row in rows]})


def _adjectives() -> pl.DataFrame:
    """TextBlob scores each sense of a word. Faint scores mostly belong to words that only describe."""
    senses = ElementTree.fromstring(_file("textblob", "en/en-sentiment.xml"))
    rows = [(sense.attrib["form"], float(sense.attrib["polarity"])) for sense in senses]
    means = pl.DataFrame(rows, schema=["word", "valence"], orient="row").group_by("word").mean()
    return means.filter(pl.col("valence").abs() >= 0.2)
