"""From a Dataset to the Corpus that sources learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from whyrec.corpus import words
from whyrec.corpus.attributes import Attributes, plain, text_fields
from whyrec.corpus.bulk import is_run, period_of, strays
from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.entities import Entities
from whyrec.corpus.histories import DAY, Histories
from whyrec.corpus.own_model import OwnModel
from whyrec.corpus.signals import Signals, SignalSettings
from whyrec.corpus.trade_fields import trade_role
from whyrec.corpus.user_blocks import in_user_order
from whyrec.corpus.words import Words
from whyrec.data.aliases import Aliases, aliases_of
from whyrec.data.context_indexing import contexts_of, takings_of
from whyrec.data.dataset import Dataset
from whyrec.data.deal_indexing import connections_of, deals_of, with_won_deals
from whyrec.data.events import has, kinds_in, seconds, weigh
from whyrec.data.features import encode
from whyrec.data.identity import on_both_sides
from whyrec.data.line_costs import item_costs
from whyrec.data.open_deals import for_model
from whyrec.data.opinions import Voices, voices_of
from whyrec.data.order_lines import order_lines
from whyrec.data.pairs import histories_of, lapsed_of, lines_of, net_of_returns, occasions_of, outlasts_returns
from whyrec.data.values.cells import distinct_ids, places_in
from whyrec.data.vocabulary import meanings
from whyrec.runtime import encoder
from whyrec.runtime.arrays import Sparse, sparse


@dataclass(frozen=True)
class Indexed:
    """A dataset whose ids have become places. Its events can still be split before anything is learned."""

    blank: Corpus  # everything that does not depend on which events are used
    events: pl.DataFrame  # without those of sensitive items; in order of user, and numbered by `row`
    notes: list[str]
    voices: Voices
    context_features: Sparse  # a row for each value of the events' `context`
    receipts: pl.DataFrame  # like events, the lines of baskets with no user
    item_texts: Sequence[str] = ()
    own_model: OwnModel | None = None

    def training(self, events: pl.DataFrame | None = None) -> Training:
        """What sources may learn from these events; by default from all."""
        voices, blank, whole = self.voices.within(events), self.blank, events is None
        events = net_of_returns(self.events if events is None else events)
        item_count, times = len(blank.items), events["time"].to_numpy()
        start, now = np.clip([times.min(), times.max()], blank.start, blank.now).tolist() if len(times) else (0.0, 0.0)
        histories = histories_of(events, len(blank.users))
        lapsed = lapsed_of(events, histories, item_count) if whole else blank.lapsed
        corpus = replace(blank, start=start, now=now, lapsed=lapsed).with_histories(histories)
        occasions, takings = occasions_of(events, item_count), takings_of(events, self.events, self.context_features)
        connections = connections_of(events if blank.two_sided else events.clear(), corpus.signals)
        earlier = self.receipts.filter(pl.col("time") <= (np.inf if whole else now))
        receipts = occasions_of(earlier, item_count) if len(earlier) else None
        own_model = self.own_model if whole else self.own_model and self.own_model.for_a_part()
        return Training(corpus, occasions, connections, takings, voices, receipts, self.item_texts, own_model)


def is_two_sided(dataset: Dataset) -> bool:
    kinds = kinds_in(dataset.events)
    return bool(dataset.deals.height) or kinds["accepted"] + kinds["requested"] > strays(dataset.events.height)


def index(dataset: Dataset, settings: SignalSettings, chosen: Words, same_ids: bool | None = None) -> Indexed:
    two_sided = is_two_sided(dataset)
    item_table, item_kinds = described_items(dataset)
    sensitive = item_table["item"].is_in(dataset.marks.items).to_numpy()
    user_table = _everyone(dataset, "user", dataset.users, dataset.links.select(user="contact"))
    on_record = user_table["user"].implode()
    both = on_both_sides(dataset, item_table["item"], two_sided, same_ids)
    if two_sided:  # a partner may ask too, although it never has
        user_table = _everyone(dataset, "user", user_table, both.to_frame("user"))
    user_kinds = _unmarked(dataset.attributes.get("users", {}), dataset)
    users = entities_of("user", user_table, user_kinds, dataset.spellings("user"))
    # An account's owner heads call lists, but is a person, whom no reason may quote.
    known = users.attributes
    staff = [feature for field in known.fields if "staff" in meanings(field) for feature in known.span(field)]
    users = replace(users, attributes=replace(known, unspoken=staff))
    items = entities_of("item", item_table, _unmarked(item_kinds, dataset), dataset.spellings("item"))
    items = items.discreet_about(sensitive)

    placed = with_won_deals(dataset.events, dataset.deals)
    exported = placed.height
    placed = pl.concat([placed, dataset.feedback], how="diagonal_relaxed") if dataset.feedback.height else placed
    placed = placed.with_columns(places_in(entities.ids, placed[entities.noun]) for entities in (users, items))
    event_kinds = _unmarked(dataset.attributes.get("events", {}), dataset)
    if "price" in placed.columns:  # a line's cost is no situation; the items take it
        event_kinds = {name: kind for name, kind in event_kinds.items() if trade_role(name) not in ("cost", "margin")}
    start, now, on_period = _period(placed, exported)
    context, contexts, context_features = contexts_of(placed, event_kinds, sensitive, timed=now > start)
    events, signals, notes = weigh(placed.with_columns(context=context), settings, exported)
    deals = dataset.deals.with_columns(_place(r.noun, r) for r in (users, items) if r.noun in dataset.deals.columns)
    if returns := events.select((pl.col("quantity") < 0).sum()).item():
        cancelled = events.height - returns - int(outlasts_returns(events).sum())
        notes.append(f"{returns:,} events are returns. They cancel {cancelled:,} purchases in full.")
    withheld = sensitive[events["item"].to_numpy()]

    past_deals = deals_of(deals, _unmarked(dataset.attributes.get("deals", {}), dataset), len(items))
    blank = Corpus(
        users=users,
        items=items,
        histories=Histories.blank(len(users)),
        takers=sparse(np.zeros(0), np.zeros(0), np.zeros(0), (len(items), len(users))),
        taker_entries=np.zeros(0, np.int32),
        links=_links(dataset.links, users),
        private=user_table.get_column("private", default=pl.Series([False] * len(users), dtype=pl.Boolean))
        .fill_null(False)
        .to_numpy(),
        unquoted=item_table["item"].is_in(dataset.reading.suspect_items).to_numpy(),
        deals=replace(past_deals, attributes=_with_aliases(past_deals.attributes, dataset.aliases)),
        open_deals=for_model(dataset.open_deals, past_deals.attributes.kinds),
        two_sided=two_sided,
        as_item=user_table.select(pl.when(pl.col("user").is_in(both.implode())).then("user").alias("user"))
        .select(_place("user", items).fill_null(-1))["user"]
        .to_numpy(),
        on_record=user_table["user"].is_in(on_record).to_numpy(),
        signals=signals,
        words=(words.PARTNERS if two_sided else _usual_words(dataset, signals)).overridden(chosen),
        start=start,
        now=now,
        sensitive=sensitive,
        contexts=_with_aliases(contexts, dataset.aliases),
        withheld=_verdicts(events.filter(withheld), len(users), len(items)),
    )
    events = in_user_order(events.filter(~withheld) if withheld.any() else events).rechunk().with_row_index("row")
    voices, on_voices = voices_of(_placed_opinions(dataset, users, items), placed, events, sensitive)
    orders = order_lines(events, len(users), has(dataset.events, "quantity")) if now > start else None
    events = events.drop("price", strict=False)
    blank = replace(blank, lines=lines_of(events, len(users)), orders=orders)
    notes += on_period + _slips(dataset, blank) + on_voices
    receipts = _receipts(dataset, blank)
    return Indexed(blank, events, notes, voices, context_features, receipts, own_model=dataset.own_model)


def _receipts(dataset: Dataset, corpus: Corpus) -> pl.DataFrame:
    lines = dataset.receipts
    if lines.is_empty():
        return pl.DataFrame(schema={"time": pl.Float64})
    known = pl.DataFrame({"id": corpus.items.ids}).with_row_index("item").filter(~corpus.sensitive)
    lines = lines.select("basket", id=pl.col("item").replace(dataset.spellings("item")), time=seconds(lines))
    return lines.join(known, on="id").select(
        pl.col("item").cast(pl.Int32),
        pl.col("time").clip(corpus.start, corpus.now),
        user=pl.lit(-1, pl.Int32),
        strength=1.0,
        occasion=pl.struct("basket", pl.col("time") // DAY).rank("dense"),  # tills count from 1 each day
    )


def _period(placed: pl.DataFrame, exported: int) -> tuple[float, float, list[str]]:
    """That of the export's bulk, and notes. Feedback, the rows after the export's, prolongs it only as a real run."""
    times, users = placed.with_columns(time=seconds(placed))["time"].to_numpy(), placed["user"].to_numpy()
    exported = exported or len(times)  # beside deals alone, feedback is all the events that there are
    if not times[:exported].any():
        return 0.0, 0.0, []
    start, now = period_of(times[:exported], users[:exported])
    if is_run(times[exported:], users[exported:], times[:exported], now):
        now = max(period_of(times, users)[1], now)
    late = np.count_nonzero(times > now)
    day = np.datetime64(int(now // DAY), "D")
    note = f"The data ends on {day}. Later events, too few to move that day, count as of it: {late:,}."
    return start, now, [note] * bool(late)


def _slips(dataset: Dataset, corpus: Corpus) -> list[str]:
    """Where to find a time or a rating that the bulk of the data overruled."""
    ranges = {"time": (-np.inf, corpus.now), "rating": (min(corpus.signals.scale[0], -1), corpus.signals.scale[1])}
    return [
        f"Check the {role} on {place}, which lies beyond the others."
        for role, (low, high) in ranges.items()
        for value, place in dataset.extremes.get(role, ())
        if not low <= value <= high
    ]


def _placed_opinions(dataset: Dataset, users: Entities, items: Entities) -> pl.DataFrame:
    user = _place("user", users) if "user" in dataset.opinions.columns else pl.lit(None, pl.Int32)
    return dataset.opinions.with_columns(_place("item", items), user=user)


def _unmarked(kinds: Mapping[str, str], dataset: Dataset) -> dict[str, str]:
    return {field: kind for field, kind in kinds.items() if field not in dataset.marks.attributes}


def _verdicts(events: pl.DataFrame, user_count: int, item_count: int) -> Sparse:
    """Users × items: 1 had, -1 disliked."""
    past = histories_of(net_of_returns(events), user_count)
    verdicts = np.where(past.strength < 0, -1, 1)
    return sparse(verdicts[past.held], past.row[past.held], past.item[past.held], (user_count, item_count))


def _everyone(dataset: Dataset, key: str, table: pl.DataFrame, *more: pl.DataFrame) -> pl.DataFrame:
    """The table, with a row for every id that any table uses, in order of id."""
    # Whoever only wrote a tag has nothing to be recommended from.
    others = [dataset.events, dataset.feedback, dataset.deals, dataset.links, dataset.opinions]
    others += [dataset.tags] * (key == "item")
    ids = pl.concat([distinct_ids(frame[key]) for frame in (table, *others, *more) if key in frame.columns])
    return ids.unique().to_frame().join(table, on=key, how="left").sort(key)


def described_items(dataset: Dataset) -> tuple[pl.DataFrame, dict[str, str]]:
    """Items are also described by the words of their titles, their usual price and cost, and their tags."""
    table = _everyone(dataset, "item", dataset.items)
    kinds: dict[str, str] = dict(dataset.attributes.get("items", {}))
    if "title" in table.columns:
        kinds["title"] = "text"
    if "price" in dataset.events.columns and ("price" not in map(plain, kinds) or kinds.get("price") == "number"):
        priced = dataset.events.select("item", "price").filter(pl.col("price") > 0)
        prices = priced.group_by("item").agg(pl.col("price").median())
        table = table.join(prices, on="item", how="left", maintain_order="left", suffix="\0")
        if "price" in kinds:  # an item's own price stands
            table = table.with_columns(pl.coalesce("price", "price\0")).drop("price\0")
        kinds["price"] = "number"
    is_costed = any(trade_role(name) in ("cost", "margin") for name in kinds)
    if not is_costed and (costs := item_costs(dataset.events, dataset.attributes.get("events", {}))):
        table, kinds = table.join(costs[0], on="item", how="left", maintain_order="left"), kinds | costs[1]
    if dataset.tags.height:
        field = "user_tag" if "tag" in kinds else "tag"
        tags = dataset.tags.group_by("item").agg(pl.col("tag").str.to_lowercase().alias(field))
        table = table.join(tags, on="item", how="left", maintain_order="left")
        kinds[field] = "list"
    return table, kinds


def with_text_model(indexed: Indexed, dataset: Dataset, model: str) -> Indexed:
    """Attributes keep a text's words but not their order, so a model needs the texts as they were written."""
    table, fields = described_items(dataset)[0], text_fields(indexed.blank.items.attributes.kinds)
    texts = table.select(pl.concat_str(fields, separator=". ", ignore_nulls=True)).to_series() if fields else ()
    deals = indexed.blank.deals
    deals = replace(deals, meanings=encoder.meanings(model, deals.texts)) if deals.texts else deals
    unused = [] if any(texts) or any(deals.texts) else ["The text model is not used: no item or deal has a text."]
    blank = replace(indexed.blank, text_model=model, deals=deals)
    return replace(indexed, blank=blank, item_texts=tuple(texts), notes=indexed.notes + unused)


def entities_of(noun: str, table: pl.DataFrame, kinds: Mapping[str, str], aliases: Aliases) -> Entities:
    titles = table["title"].fill_null("").to_list() if "title" in table.columns else [""] * table.height
    ids, attributes = table[noun].to_list(), _with_aliases(encode(table, kinds), aliases)
    return Entities(noun, ids, titles, attributes, aliases=aliases_of([*ids, *titles], aliases))


def _with_aliases(attributes: Attributes, aliases: Aliases) -> Attributes:
    return replace(attributes, aliases=aliases_of(attributes.values, aliases))


def _place(column: str, entities: Entities) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(entities.ids)).to_physical().cast(pl.Int32)


def _links(links: pl.DataFrame, users: Entities) -> Sparse:
    strength = pl.col("strength").fill_null(1.0) if "strength" in links.columns else pl.lit(1.0)
    placed = (
        links.with_columns(_place("user", users), _place("contact", users), strength=strength)
        .filter(pl.col("user") != pl.col("contact"), pl.col("strength") > 0)
        .group_by("user", "contact")
        .agg(pl.col("strength").max())
    )
    values, user, contact = (placed[name].to_numpy() for name in ("strength", "user", "contact"))
    if len(values) and np.count_nonzero(values != np.median(values)) <= strays(len(values)):
        values = np.ones(len(values))  # or one odd strength would change how everybody's closeness is measured
    return sparse(values, user, contact, (len(users), len(users)))


def _usual_words(dataset: Dataset, signals: Signals) -> Words:
    events, counts = dataset.events, kinds_in(dataset.events)
    common = [at for at, kind in enumerate(signals.kinds) if counts[kind] > strays(events.height)]
    weights = {signals.verbs[at]: signals.weights[at] for at in common}
    if has(events, "basket") and (events["basket"] == events["user"]).all():
        return words.BASKETS
    if "installed" in weights:
        return words.APPS
    if "bought" in weights or has(events, "price") or has(events, "basket"):
        return words.SHOP
    if has(events, "rating"):
        return words.RATINGS
    verbs = [verb for verb, weight in weights.items() if verb and weight == 1]
    return Words(took=verbs[0]) if verbs else Words()
