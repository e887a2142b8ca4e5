"""The forms that a reason's sentence can take, each with a check of its figures against the input tables."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from benchmarks.raw_counts import TOP, Counts, having
from whyrec.reason import Entry

AGAINST = "Against it: "
DAYS = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}
# What a sentence's form may hold, as {name}. Only names and values, which are checked apart, may have other digits.
SLOTS = {
    "n": r"([\d,.]+)",
    "some": r"(?:[Aa]ll|([\d,]+) of the) ([\d,]+)",
    "span": r"(today|yesterday|(?:\d+ )?(?:day|week|month|year)s?)(?: ago)?",
    "you": r"(?:[Yy]ou|[Tt]hey|[Tt]he customer)",
    "w": r"[a-z ]+?",
    "this": r"this(?: [a-z]+){,2}?",
    "any": r"(.+?)",
}
FORMS: list[tuple[str, re.Pattern, Callable]] = []


class MiscountError(Exception):
    pass


def expect(holds: object, what: str) -> None:
    if not holds:
        raise MiscountError(what)


def same(quoted: str, counted: float) -> None:
    """To the last digit shown."""
    half = 10 ** -len(quoted.partition(".")[2]) / 2
    expect(abs(float(quoted.replace(",", "")) - counted) <= half + 1e-4, f"{quoted} should be {counted:g}")


def days_in(span: str) -> tuple[float, float]:
    """And the length of its unit."""
    count, _, unit = {"today": "0 day", "yesterday": "1 day"}.get(span, span).removesuffix("s").rpartition(" ")
    return int(count or 1) * DAYS[unit], DAYS[unit]


def window(span: str) -> int:
    days, unit = days_in(span)
    return round(days / unit) * int(unit)


def same_span(span: str, days: float) -> None:
    quoted, unit = days_in(span)
    expect(abs(quoted - days) <= unit / 2 + 1e-4, f"{span} should be {days:g} days")


def form(kinds: str, pattern: str) -> Callable:
    """Register the check of one form of sentence. It gets the claim, then the pattern's groups."""

    def register(check: Callable) -> Callable:
        FORMS.append((kinds, re.compile(re.sub(r"{([a-z]+)}", lambda slot: SLOTS[slot[1]], pattern)), check))
        return check

    return register


@dataclass(frozen=True)
class Claim:
    counts: Counts
    settings: Mapping[str, Mapping]
    user: str | None
    item: str
    entry: Entry
    shown: Callable[[], Sequence[Mapping]] = tuple  # the rows that `why` gives as the entry's evidence

    def check(self) -> None:
        expect(self.entry.text.startswith(AGAINST) == (self.entry.value < 0), "its side is not its value's")
        self.check_clause(self.entry.kind, self.entry.text.removeprefix(AGAINST))

    def check_clause(self, kind: str, text: str, *subjects: str) -> None:
        for kinds, pattern, check in FORMS:
            if kind in kinds.split() and (found := pattern.fullmatch(text)):
                return check(self, *subjects, *found.groups())
        raise MiscountError(f"no form accounts for {text!r}")

    def speaks(self, side: int) -> None:
        expect(side * self.entry.value > 0, "it points against its value")

    def name_of(self, item: str, text: str) -> str:
        """How the text names an item: by its title, or by its id and maybe one of its attributes."""
        row = next(iter(self.counts.items.filter(item=item).to_dicts()), {})
        names = [row["title"]] if row.get("title") else [*(f"{own} ({item})" for own in row.values()), item]
        name = next((name for name in names if name in text), None)
        expect(name, f"{item} is not named")
        return name

    def without(self, text: str, names: list[str]) -> str:
        """The text less these names, which it must have, and beside which it may have no figure."""
        for name in sorted(set(names), key=len, reverse=True):
            expect(name in text, f"{name} is not named")
            text = text.replace(name, "")
        expect(not re.search(r"\d", text), f"a figure in {text!r} is not accounted for")
        return text

    def values(self) -> list[tuple[str, str]]:
        return [tuple(ref.split("=", 1)) for ref in self.entry.refs]


@form("items", r"{you} {any}, and ((?:[\d,]+ of the|all \d|this) ?.+?)(?:; {you} also {any})?")
def _items(claim: Claim, did: str, link: str, others: str | None) -> None:
    lead = str(claim.entry.facts["item"])
    own, rest = claim.counts.pair(claim.user, lead), [ref for ref in claim.entry.refs if ref != lead]
    _did(own, did.replace(claim.name_of(lead, did), "it", 1))
    claim.speaks(own["strength"])
    claim.check_clause("link", link, lead)
    pairs, others = [claim.counts.pair(claim.user, item) for item in rest], others or ""
    for pair in pairs:
        claim.speaks(pair["strength"])
    if pairs and pairs[0]["rating"] is not None:
        others, low, high = re.fullmatch(r"(.+) (?:at|from) ([\d.]+)(?: to ([\d.]+))?", others).groups()
        same(low, min(pair["rating"] for pair in pairs))
        same(high or low, max(pair["rating"] for pair in pairs))
    claim.without(others, [claim.name_of(item, others) for item in rest])


def _did(pair: dict, text: str) -> None:
    found = re.fullmatch(r"[a-z ]+?(?: ([\d.]+) of (\d+)| (twice)| ([\d,]+) times)?", text)
    expect(found, f"no form accounts for {text!r}")
    rating, top, twice, times = found.groups()
    expect(rating is None or (float(rating), int(top)) == (pair["rating"], TOP), "the rating differs")
    same(times or ("2" if twice else "1"), pair["times"])


@form("before orders", r"{you} ({w} {this}(?: twice| [\d,]+ times)?) before")
def _before(claim: Claim, did: str) -> None:
    pair = claim.counts.pair(claim.user, claim.item)
    if not did.endswith("this"):  # which gives no count
        _did(pair, did)


@form("link", r"{some} {w} who {w} also {w} {this}(?:, {n} times the usual rate)?")
def _both(claim: Claim, own: str, both: str | None, of: str, ratio: str | None) -> None:
    _rate(claim, claim.counts.takers(own), both or of, of, ratio)


def _rate(claim: Claim, group: pl.DataFrame, took: str, of: str, ratio: str | None) -> None:
    takers = claim.counts.takers(claim.item)
    both = group.join(takers, on="user").height
    counted = both / group.height / (takers.height / claim.counts.active)
    same(took, both)
    same(of, group.height)
    expect(counted >= 1 and both >= 3, "they are too few, or took it less than others did")
    if ratio:
        same(ratio, counted)


@form("link", r"{this} shares {any} with (?:it|them)")
def _shared(claim: Claim, own: str, shared: str) -> None:
    rows = claim.counts.items.filter(pl.col("item").is_in([own, claim.item])).drop("item").to_dicts()
    for row in rows:
        described = " ".join(f"{name.replace('_', ' ')} {value}" for name, value in row.items()).lower()
        words = re.findall(r"\w+", re.sub(r"\b(and|its)\b", "", shared.lower()))
        expect(all(word in described for word in words), "unshared")


@form("link", r"{this} (?:tends to suit the same|is similar to|is a little like) {w}")
def _unquoted(claim: Claim, own: str) -> None:
    """It quotes no figure."""


@form("families", r"This {w} {any}, like (?:{n} other|another) {w}(?:,(?: such as)? {any})?(?:; {any})?")
def _own_family(claim: Claim, name: str, count: str | None, example: str | None, rest: str | None) -> None:
    (field, value), *others = claim.values()
    family, item = having(claim.counts.items, field, value), str(claim.entry.facts.get("item"))
    had = family.join(claim.counts.taken.filter(user=claim.user), on="item", how="semi").remove(item=claim.item)
    expect(name.endswith(value) and claim.item in family["item"], "the pick is not in that family")
    same(count or "1", had.height)
    if example:
        expect(item in had["item"], "the example is not one of them")
        expect(example.removesuffix(f" ({item})") in had.filter(item=item).row(0), "the example is misnamed")
    claim.speaks(1)
    if others:
        claim.check_clause("others", rest or "", others)
    elif rest:
        claim.check_clause("link", rest, item)


@form("families", r"{you} .+")
def _no_own_family(claim: Claim) -> None:
    claim.check_clause("others", claim.entry.text, claim.values())


@form("others", r"{you} {any}, and so did {some} {w} {this}(?:, {n} times the usual rate)?")
def _other_families(claim: Claim, values: list, named: str, both: str | None, of: str, ratio: str | None) -> None:
    counts, alike = claim.counts, claim.counts.taken.select(pl.col("user").unique())
    claim.without(named, [value for _, value in values])
    claim.speaks(1)
    for field, value in values:
        in_family = counts.taken.join(having(counts.items, field, value), on="item", how="semi")
        alike = alike.join(in_family, on="user", how="semi")
    expect(claim.user in alike["user"], "the asker lacks one of them")
    same(of, counts.takers(claim.item).height)
    _rate(claim, alike, both or of, str(alike.height), ratio)


@form("crowd", r"{some} {w} most like {w} {this}")
def _crowd(claim: Claim, took: str | None, of: str) -> None:
    settings = claim.settings["similar_users"]
    near = claim.counts.closeness(claim.user, settings["emphasis"], settings["memory"])
    same(of, size := min(settings["neighbours"], near.height))
    edge = near["near"][size - 1]
    votes = claim.counts.pairs.filter(pl.col("strength") * claim.entry.value > 0, item=claim.item)
    voters = near.join(votes, on="user")["near"]
    # Users who tie for the last places may be in or out.
    sure = (voters > edge * (1 + 1e-5)).sum()
    tied, places = (voters >= edge * (1 - 1e-5)).sum() - sure, size - (near["near"] > edge * (1 + 1e-5)).sum()
    others = (near["near"] >= edge * (1 - 1e-5)).sum() - (size - places) - tied
    least, most = sure + max(places - others, 0), sure + min(tied, places)
    expect(least <= int((took or of).replace(",", "")) <= most, f"{took or of} should be {least} to {most}")


@form("profile", r"{some} {any} [a-z ]+? {this}, {n} times the usual rate(?:; {any})?")
def _profile(claim: Claim, took: str | None, of: str, who: str, ratio: str, others: str | None) -> None:
    counts, values = claim.counts, claim.values()
    groups = [having(counts.users, *value).join(counts.taken, on="user", how="semi") for value in values]
    _rate(claim, groups[0], took or of, of, ratio)
    claim.speaks(1)
    takers = counts.takers(claim.item)
    for group in groups:
        expect(group.join(takers, on="user").height / group.height > takers.height / counts.active, "no higher")
    claim.without(claim.entry.text.partition(f" {of} ")[2].replace(f", {ratio} times", ""), [own for _, own in values])


_STANDING = r"(?:, {n} times its usual share|, which makes (?:it|them) one of the {n} most popular {w})?"


@form("demand", rf"{{n}} {{w}} {{this}}( for the first time)?(?: in the last {{span}})?{_STANDING}")
def _demand(claim: Claim, count: str, first: str | None, span: str | None, ratio: str | None, top: str | None) -> None:
    counts, takers = claim.counts, claim.counts.takers(claim.item)
    recent = counts.lately(takers, window(span), "first" if first else "last") if span else takers
    same(count, recent.height)
    claim.speaks(1)
    if ratio:
        same(ratio, _pace(claim, span))
    if top:
        sizes = counts.lately(counts.taken, window(span)).group_by("item").len()
        expect(sizes.filter(pl.col("len") >= recent.height).height <= int(top), "more items are as popular")


def _pace(claim: Claim, span: str) -> float:
    """Its share of recent takers, over its share of all."""
    every, own = claim.counts.taken, claim.counts.takers(claim.item)
    recent, own_recent = (claim.counts.lately(pairs, window(span)).height for pairs in (every, own))
    return own_recent / recent / (own.height / every.height)


@form("demand", r"Fewer {w} than usual {w} {this} in the last {span}")
def _fading(claim: Claim, span: str) -> None:
    claim.speaks(-1)
    expect(_pace(claim, span) < 1, "it is not fading")


@form("demand", r"(?:{n}|Fewer) {w} {this} in the last {span}(?:, more than for| than {w}) most {w}")
def _against_most(claim: Claim, count: str | None, span: str) -> None:
    recent = claim.counts.lately(claim.counts.takers(claim.item), window(span)).height
    claim.speaks(recent - claim.counts.median_takers(window(span)))
    claim.speaks(1 if count else -1)
    if count:
        same(count, recent)


@form("ratings", r"Rated {n} of {n} by {n} {w}, where the average is {n}")
def _ratings(claim: Claim, mean: str, top: str, count: str, average: str) -> None:
    every, own = claim.counts.pairs["rating"], claim.counts.pairs.filter(item=claim.item)["rating"]
    for quoted, counted in ((mean, own.mean()), (top, TOP), (count, own.count()), (average, every.mean())):
        same(quoted, counted)
    claim.speaks(float(mean) - float(average))


@form("activity", r"{you} (?:{w} {n} {w} in the last {span}, most recently|last {w} anything) {span}")
def _activity(claim: Claim, count: str | None, span: str | None, latest: str) -> None:
    own = claim.counts.taken.filter(user=claim.user)
    same_span(latest, own["idle"].min())
    claim.speaks(1 if count else -1)
    if count:
        same(count, claim.counts.lately(own, window(span)).height)


@form("orders", r"Ordered (?:twice|{n} times), (?:about every )?{span}(?: apart)?; last ordered {span}")
def _rhythm(claim: Claim, orders: str | None, gap: str, latest: str) -> None:
    pair = claim.counts.pair(claim.user, claim.item)
    same(orders or "2", pair["orders"])
    same_span(gap, pair["gap"])
    same_span(latest, pair["idle"])


@form("orders", r"Ordered once, {span}(?:; {n}% of its {w} came back for it, typically after {span})?")
def _once(claim: Claim, latest: str, share: str | None, gap: str | None) -> None:
    pair, takers = claim.counts.pair(claim.user, claim.item), claim.counts.takers(claim.item)
    same("1", pair["orders"])
    same_span(latest, pair["idle"])
    if share:
        back = takers.filter(pl.col("orders") > 1)
        same(share, 100 * back.height / takers.height)
        same_span(gap, back["gap"].median())


_TALLY = r"(?:Won {n}(?: of {n})?|Competed for {n}|Only {n}|No) {w}"
_RATE = r"(?: \((?:such {w} are )?{n}%( of their work)?, where {n}% is usual\))?"


@form("record", rf"{_TALLY} (?:in all|in the last {{span}}){_RATE}")
def _record(claim: Claim, *groups: str | None) -> None:
    deals, span = claim.counts.rows, groups[4]
    if span:
        deals = deals.filter(pl.col("time") > deals["time"].max() - timedelta(window(span)))
    _tally(claim, deals, *groups[:4], *groups[5:])


@form("deals", rf"{_TALLY} ((?:in|involving|mentioning|whose|with) .+?){_RATE}(?:; (the[yi].+))?")
def _deals(claim: Claim, *groups: str | None) -> None:
    which, others, values = groups[4], groups[-1] or "", claim.values()
    deals = [having(claim.counts.rows, *value, is_word=f"“{value[1]}”" in claim.entry.text) for value in values]
    _tally(claim, deals[0], *groups[:4], *groups[5:-1])
    claim.without(which, [values[0][1]])
    claim.without(which + others, [value for _, value in values])
    every = claim.counts.rows
    for rows in deals[1:]:
        own = rows.filter(item=claim.item)
        rarer = own.height / max(every.filter(item=claim.item).height, 1) < rows.height / every.height
        expect(own.height if claim.entry.value > 0 else rarer or own["won"].mean() < rows["won"].mean(), "a mention")


_CITED = r"(?::|, such as) (.+)"
_MOST_SIMILAR = r"(?:{n} of the {n}|(?:all|the) {n}|the) most similar|(?:at least )?{n} similar"


@form("precedents", rf"(Won|Competed for) (?:{_MOST_SIMILAR}) [a-z]+{_CITED}")
def _precedents(claim: Claim, verb: str, *groups: str | None) -> None:
    """Which deals are the most similar is whyrec's to say, so it must show them, and they must be in the file."""
    some, of, every, alike, cited = groups
    own = claim.counts.rows.filter(item=claim.item)
    own, count = own.filter("won") if verb == "Won" else own, some or every or alike or "1"
    outcomes = Counter(row["text"][12:].partition(":")[0].lower() for row in claim.shown())
    same(count, outcomes["won"] + outcomes["not won"] * (verb != "Won"))
    expect(alike or int(of or count) == outcomes.total(), "it shows another number of deals")
    for row in claim.shown():
        rows = claim.counts.rows.filter(pl.col("time").dt.date() == date.fromisoformat(row["time"][:10]))
        if "Not pursued: " not in row["text"]:
            rows = rows.filter(item=claim.item, won=row["outcome"] == "won")
        expect(_is_among(rows, row["text"].partition(": ")[2]), f"there is no {row['text']}")
    _cited(claim, own, count, cited)


@form("precedents", rf"(Won|Competed for) (?:{{n}}|all) of the last {{n}} [a-z]+ like this one{_CITED}")
def _latest_precedents(claim: Claim, verb: str, some: str | None, of: str, cited: str) -> None:
    _precedents(claim, verb, some or of, of, None, None, cited)


@form("precedents", rf"{{n}} of the last {{n}} [a-z]+ like this one went to {{this}}{_CITED}")
def _share_of_latest(claim: Claim, some: str, of: str, cited: str) -> None:
    _latest_precedents(claim, "Won", some, of, cited)


@form("before", rf"{{you}} chose {{this}} for {{n}} [a-z]+{_CITED}")
def _won_for(claim: Claim, count: str, cited: str) -> None:
    own = claim.counts.rows.filter("won", item=claim.item, user=claim.user)
    same(count, own["deal"].n_unique() if "deal" in own.columns else own.height)
    _cited(claim, own, count, cited)


@form("closest", r"Has won other work, such as {any}")
def _closest(claim: Claim, cited: str) -> None:
    _cited(claim, claim.counts.rows.filter("won", item=claim.item), "1", cited)


def _cited(claim: Claim, own: pl.DataFrame, count: str, cited: str) -> None:
    found = list(re.finditer(r"(?:^| and )(.+?) \(([A-Z][a-z]+ \d{4})\)(?= and |$)", cited))
    expect(found and found[-1].end() == len(cited), f"no form accounts for {cited!r}")
    expect(len(found) <= int(count.replace(",", "")) <= own.height, "it cites or counts too many")
    for subject, month in (one.groups() for one in found):
        expect(_is_among(own.filter(pl.col("time").dt.strftime("%B %Y") == month), subject), f"there is no {subject}")
    claim.speaks(1)


def _is_among(rows: pl.DataFrame, subject: str) -> bool:
    """Whether some row has every word and figure of a deal's description."""
    wanted = set(re.findall(r"\w+", re.sub(r"(?<=\d),(?=\d{3})", "", subject.lower()))) - {
        "a",
        "deal",
        "in",
        "with",
        "and",
    }
    for row in rows.drop("time", "won").to_dicts():
        cells = [f"{name.replace('_', ' ')} {cell}" for name, cell in row.items()]
        cells += [
            f"{float(cell):.0f} {float(cell):g}" for cell in row.values() if re.fullmatch(r"\d+\.\d+", cell or "")
        ]
        if wanted <= set(re.findall(r"\w+", re.sub(r"(?<=\d),(?=\d{3})", "", " ".join(cells).lower()))):
            return True
    return False


@form("newcomer", r"New here, so given the record that is usual for new {w} with such a form")
def _newcomer(claim: Claim) -> None:
    expect(claim.counts.rows.filter(item=claim.item).height < 5, "it has a record of its own")
    claim.speaks(1)


def _tally(claim: Claim, deals: pl.DataFrame, *groups: str | None) -> None:
    won, of, competed, only, rate, is_share, usual = groups
    own, every = deals.filter(item=claim.item), claim.counts.rows
    if of or not won:
        same(of or competed or only or "0", own.height)
    if won:
        same(won, own["won"].sum())
    if not rate:
        claim.speaks(1 if own.height else -1)
        return
    shares = own["won"].mean(), deals["won"].mean()
    if is_share:
        shares = own.height / every.filter(item=claim.item).height, deals.height / every.height
    same(rate, 100 * shares[0])
    same(usual, 100 * shares[1])
    claim.speaks(shares[0] - shares[1])
