"""A fitted recommender."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from inspect import iscoroutinefunction
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from whyrec.batch.calls.queries import AccountsQuery, CallQuery, OpenDealsQuery
from whyrec.batch.checkpoint import Checkpoint
from whyrec.batch.lists import request_lists, user_lists
from whyrec.batch.workers import Runner
from whyrec.errors import ConfigError, QueryError, WhyrecError
from whyrec.explain.changes import Changes
from whyrec.explain.compare import Comparison, compare
from whyrec.explain.counterfactual import Counterfactual, counterfactual
from whyrec.explain.description import Description, describe, weight_cells
from whyrec.explain.interview import ask_about
from whyrec.explain.prediction import PredictedRating, predict_rating
from whyrec.explain.profile import Profile, ProfileQuery, profile
from whyrec.explain.rating import RatingTable
from whyrec.explain.styled import recommend
from whyrec.explain.what_if import WhatIf, what_if
from whyrec.explain.why import Standing, why
from whyrec.explain.why_not import WhyNot, why_not
from whyrec.explain.win_chance import WinChance, contest, win_chance
from whyrec.feedback import Feedback, LogPlace, as_feedback, as_records
from whyrec.live import applying
from whyrec.live.catalogue import with_forms
from whyrec.live.checking import checked, spelled
from whyrec.live.erasing import erased
from whyrec.model.keywords import (
    AccountsFields,
    AudienceFields,
    BundleFields,
    CallFields,
    Frame,
    GroupFields,
    LeadersFields,
    OpenDealsFields,
    QueryFields,
    SequenceFields,
    SimilarFields,
    TeamFields,
    TogetherFields,
)
from whyrec.options import Options, T, as_text, parse
from whyrec.packages.audience import audience
from whyrec.packages.bundle import bundle
from whyrec.packages.company import GroupResult
from whyrec.packages.group import GroupQuery, for_group
from whyrec.packages.leaders import LeadersQuery, leaders
from whyrec.packages.package import Package
from whyrec.packages.package_queries import AudienceQuery, BundleQuery, SequenceQuery, TeamQuery
from whyrec.packages.people import People
from whyrec.packages.sequence import sequence
from whyrec.packages.similar import SimilarQuery, similar
from whyrec.packages.team import team
from whyrec.packages.together import TogetherQuery, together
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.guard import guarded
from whyrec.ranking.overlay import Overlay
from whyrec.result import Result
from whyrec.runtime.parallel import cores
from whyrec.runtime.progress import Progress, shows_progress, silent
from whyrec.sources.remote_messages import Recommender
from whyrec.sources.remote_settings import DEFAULT_TIMEOUT, DEFAULT_WEIGHT, RemoteSettings
from whyrec.storage import records as storage
from whyrec.tabular import Tabular, for_notebook, paragraphs, table_as_html, with_id_types
from whyrec.training.remotes import asking_once, attach
from whyrec.training.report import Report

if TYPE_CHECKING:
    import polars as pl

    from whyrec.batch.calls.accounts import Accounts
    from whyrec.batch.calls.briefs import Briefs
    from whyrec.batch.calls.table import CallList

Shown = TypeVar("Shown", bound=Tabular)


@dataclass(frozen=True, repr=False)
class Model:
    """A fitted recommender. Every method that asks takes a `Query`, or its fields as keywords, and none changes the
    model.

    `report.validation` says how its weights were learned, and `report.notes` has the fit's notes. `engine.sources` has
    the fitted sources by name.
    """

    engine: Engine
    report: Report
    workers: int = 0  # see `with_workers`; 0 if it was never called
    fitted: Engine | None = None  # as it was before feedback; None stands for `engine`

    @property
    def folded(self) -> LogPlace | None:
        """How far into a store's log the fit read."""
        carried = self.report.carried
        return None if carried.store is None else LogPlace(store=carried.store, number=carried.number)

    @property
    def users(self) -> list[str]:
        """The ids of the users that the fit knew, less those erased since."""
        known = compress(self.engine.corpus.users.ids, self.engine.corpus.on_record)
        return [user for user in known if user not in self.engine.overlay.erased]

    @property
    def items(self) -> list[str]:
        """The ids of the catalogue."""
        return list(self.engine.corpus.items.ids)

    @property
    def weights(self) -> dict[str, dict[str, float]]:
        """By situation, the learned weight of every fitted source.

        The situations are `history`, `newcomer` (attributes at most), `request` (a query with needs), `reorder` and
        `short`. A history of n items gets (1 − g) × `short` + g × `history`, where g is ln n over the log of a usual
        length, and at most 1.
        """
        learned = self.engine.blend.weights
        return {when: {name: learned[when].get(name, 0.0) for name in self.engine.sources} for when in learned}

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        """By source, the settings in use."""
        return {name: source.settings.model_dump() for name, source in self.engine.sources.items()}

    def recommend(self, query: Query | None = None, /, **fields: Unpack[QueryFields]) -> Result:
        """The best items for a query, each with its reasons. An empty query gets what does well with everyone."""
        return self._typed(recommend(self.engine, as_query(query, fields)))

    def batch(
        self,
        users: Iterable[object] | None = None,
        query: Query | None = None,
        *,
        brief: bool = False,
        **fields: Unpack[QueryFields],
    ) -> Iterator[tuple[str, Result]]:
        """Each user with their list, one at a time; all known users by default.

        If `brief`, a ledger has all its lines, each with its leading term alone.
        """
        work, ids = partial(user_lists, _for_many(query, fields), brief), self.users if users is None else _ids(users)
        return ((user, self._typed(result)) for user, result in Runner(self.engine, self.workers).map(work, ids))

    @shows_progress
    def recommend_all(
        self,
        users: Iterable[object] | None = None,
        query: Query | None = None,
        *,
        progress: Progress = silent,
        **fields: Unpack[QueryFields],
    ) -> "pl.DataFrame":
        """The lists of many users, by default all, as one Polars frame: user, item, title, rank, score, reason, notes.

        It uses every core, unless `with_workers` says otherwise. With `explain="score"` it skips the reasons.
        """
        from whyrec.batch.frames import lists_frame

        runner = Runner(self.engine, self.workers or cores(), progress)
        ids = self.users if users is None else list(dict.fromkeys(_ids(users)))
        return lists_frame(runner, _for_many(query, fields), ids, self.report.reading)

    @shows_progress
    def score(
        self,
        pairs: Frame | Iterable[tuple[object, object]],
        query: Query | None = None,
        *,
        progress: Progress = silent,
        **fields: Unpack[QueryFields],
    ) -> "pl.DataFrame":
        """A Polars frame with a row for each pair, in order: user, item, score, reason, removed_by.

        The score is the one that the user's list would give, and null where there is no evidence. `removed_by` names
        the rule that keeps the item off that list. With `strict=False`, unknown ids are no mistake.
        `explain="score"` skips the reasons, which take most of the time.
        """
        from whyrec.batch.frames import scores_frame

        runner = Runner(self.engine, self.workers or cores(), progress)
        return scores_frame(runner, _for_many(query, fields), pairs, self.report.reading)

    def answer(
        self,
        requests: Mapping[str, Mapping[str, Any]],
        query: Query | None = None,
        /,
        *,
        brief: bool = False,
        **fields: Unpack[QueryFields],
    ) -> Iterator[tuple[str, Result]]:
        """Each named request with its list. A request's fields add to those that all share."""
        work = partial(request_lists, as_query(query, fields), brief)
        made = Runner(self.engine, self.workers).map(work, list(requests.items()))
        return ((name, self._typed(result)) for name, result in made)

    def audience(self, item: object, query: AudienceQuery | None = None, /, **fields: Unpack[AudienceFields]) -> People:
        """The customers to offer an item to. It names them, so it is for the data's owner."""
        return self._typed(audience(self.engine, _id(item), _asked(AudienceQuery, query, fields, "k")))

    @shows_progress
    def call_list(
        self,
        query: Query | None = None,
        /,
        *,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
        **fields: Unpack[CallFields],
    ) -> "CallList":
        """Whom to call, about what, and what it is worth."""
        from whyrec.batch.calls.customers import call_list  # Polars is slow to load

        runner = Runner(self.engine, self.workers, progress, checkpoint)
        return self._typed(
            call_list(runner, _asked(CallQuery, query, fields, "users"), self.users, self.report.reading)
        )

    def accounts(self, query: AccountsQuery | None = None, /, **fields: Unpack[AccountsFields]) -> "Accounts":
        """Each customer's chance of a lapse, value at stake and trend. It names them, so it is for the data's owner."""
        from whyrec.batch.calls.accounts import accounts

        asked = _asked(AccountsQuery, query, fields, "days")
        return self._typed(accounts(self.engine, asked, asked.customers, self.users, asked.assignments))

    def briefs(
        self, table: "CallList", /, *, top: int | None = None, stock: str | PathLike[str] | None = None
    ) -> "Briefs":
        """A page to print for each customer of a call list or of `accounts`, or for the `top` that are worth most."""
        from whyrec.batch.calls.briefs import briefs

        runner = Runner(self.engine, self.workers)
        return self._typed(briefs(runner, table, top, None if stock is None else Path(stock), self.report.reading))

    @shows_progress
    def open_deals(
        self,
        query: Query | None = None,
        /,
        *,
        progress: Progress = silent,
        checkpoint: Checkpoint | None = None,
        **fields: Unpack[OpenDealsFields],
    ) -> "CallList":
        """The best partners for each open deal of the data."""
        from whyrec.batch.calls.open_deals import open_deal_lists

        runner = Runner(self.engine, self.workers, progress, checkpoint)
        return self._typed(open_deal_lists(runner, _asked(OpenDealsQuery, query, fields, "by"), self.report.reading))

    def win_chance(self, partner: object, query: Query | None = None, /, **fields: Unpack[QueryFields]) -> WinChance:
        """The calibrated chance that the partner wins a deal with these `needs`, if it pursues it."""
        return win_chance(self.engine, _id(partner), as_query(query, fields))

    def win_chances(
        self, bidders: Iterable[object], query: Query | None = None, /, **fields: Unpack[QueryFields]
    ) -> dict[str, WinChance]:
        """The chance of each bidder for one deal, if nobody else bids. They add up to at most 1.

        The rest is the chance that none of them wins. An unknown partner is scored as a newcomer.
        """
        asked = self.engine.spelled_out(as_query(query, fields))
        if not (names := [*_ids(bidders), *asked.rivals]):
            raise QueryError("No bidder is named. Give at least one partner.")
        return contest(self.engine, names, asked)

    def predict_rating(
        self, item: object, query: Query | None = None, /, **fields: Unpack[QueryFields]
    ) -> PredictedRating:
        """The rating that the asker would give, with a ledger in points of the scale.

        The answer's `basis` says how. With the source `walks`, it is `walks` if they reach 3 raters of the item.
        Without, it is `neighbours`: the asker's mean plus the weighted deviations of the 50 raters whose ratings
        correlate best with theirs. With under 3 of either it is `means`: the overall mean plus the item's and the
        asker's damped offsets. Items in `history` count as top ratings, and `dislikes` as bottom ones. Predictions play
        no part in ranking.
        """
        return self._typed(predict_rating(self.engine, self._ratings, _id(item), as_query(query, fields)))

    def ask_about(self, query: Query | None = None, /, **fields: Unpack[QueryFields]) -> Result:
        """The items most worth asking a newcomer to rate, in the order to ask.

        A question is worth the share of users who rated the item, times the variance of their ratings. Each one halves
        the weight of the users who could answer it, so later ones reach other audiences. To carry on, pass the answers
        as `ratings` and the skipped items as `exclude`. Items with under 3 raters are never asked about.
        """
        return self._typed(ask_about(self.engine, self._ratings, as_query(query, fields)))

    @cached_property
    def _ratings(self) -> RatingTable:
        return RatingTable(self.engine.corpus)

    def why(
        self, item: object, query: Query | None = None, /, *, evidence: bool = False, **fields: Unpack[QueryFields]
    ) -> Standing:
        """One item's reasons and rank, listed or not; with `evidence`, the rows and counts behind each.

        The rows are the asker's own events or the partner's deals, latest first, in UTC, and at most 1,000. Other
        people appear only in counts.
        """
        if query is None:
            fields.setdefault("explain", "detailed")
        return self._typed(why(asking_once(self.engine), _id(item), as_query(query, fields), evidence))

    def profile(self, item: object, /, *, k: int = 5) -> Profile:
        """What a partner pursues and wins, and whom it meets. It names users, so it is for the data's owner."""
        return profile(self.engine, parse(ProfileQuery, {"item": item, "k": k}, QueryError))

    def similar(self, like: object = None, /, **fields: Unpack[SimilarFields]) -> Result | People:
        """The items most like this one; or, for the data's owner, the users most like a `user`.

        Partners are compared by a mean of cosines: of each field of their deals, their forms, and the deals and users
        that they share. Users are compared by their histories, attributes and deals.
        """
        found = similar(self.engine, parse(SimilarQuery, {"item": like, **fields}, QueryError))
        return self._typed(found)

    def describe(self) -> Description:
        """The whole model in brief: its weights, its strongest item links, and a decision tree that mimics it.

        A tree guesses from plain counts whether an item reaches the top 10. It learns from the lists of up to 160
        askers, with as many items passed over as listed, so a leaf's `listed` is no chance. `agreement` is the share of
        held-out cases that it gets right, and `baseline` that of always giving the commoner answer. It needs 12 askers,
        and calls no remote.
        """
        return describe(self.engine, self.weights)

    def why_not(self, item: object, query: Query | None = None, /, **fields: Unpack[QueryFields]) -> WhyNot:
        """The rule that removed an item; or its gap to the last place, and small changes that would bring it in.

        `cause` is `outranked`, `rule`, `no_evidence` or `listed`. The remedies tried are to add or take out up to 3
        items of the history, to drop or set a need, and to change one source's weight. The search is short, so a remedy
        may exist where none is found.
        """
        return self._typed(why_not(asking_once(self.engine), _id(item), as_query(query, fields)))

    def compare(self, a: object, b: object, query: Query | None = None, /, **fields: Unpack[QueryFields]) -> Comparison:
        """The difference of two items' ledgers, which adds up to a's score less b's.

        A positive part favours a. The `facts` named `a` and `b` hold the two sides of a difference. The items need not
        be listed.
        """
        return self._typed(compare(asking_once(self.engine), _id(a), _id(b), as_query(query, fields)))

    def what_if(
        self, changes: Changes | Mapping[str, Any], query: Query | None = None, /, **fields: Unpack[QueryFields]
    ) -> WhatIf:
        """What enters, leaves and moves when the changes are made to the query."""
        return self._typed(
            what_if(asking_once(self.engine), parse(Changes, changes, QueryError), as_query(query, fields))
        )

    def counterfactual(
        self, item: object, query: Query | None = None, /, **fields: Unpack[QueryFields]
    ) -> Counterfactual:
        """The fewest history items and stated needs without which a listed item would drop out.

        It takes actions out in order of what they do for the item against its rivals, as PRINCE and ACCENT do, then
        tries smaller sets. With up to 7 actions it tries every set. An item taken out of the history may be what takes
        the place; `exclude` the history to count only other rivals. Only the request changes, and not what the model
        learned.
        """
        return self._typed(counterfactual(asking_once(self.engine), _id(item), as_query(query, fields)))

    def together(self, query: Query | None = None, /, **fields: Unpack[TogetherFields]) -> GroupResult:
        """Items, each with the user's contacts to enjoy it with."""
        return self._typed(together(self.engine, _asked(TogetherQuery, query, fields)))

    def for_group(self, query: Query | None = None, /, **fields: Unpack[GroupFields]) -> GroupResult:
        """Items for several `members` at once."""
        return self._typed(for_group(self.engine, _asked(GroupQuery, query, fields, "members")))

    def leaders(self, query: LeadersQuery | None = None, /, **fields: Unpack[LeadersFields]) -> People:
        """The opinion leaders for a subject. Without `user` it names strangers, so it is for the data's owner."""
        return self._typed(leaders(self.engine, _asked(LeadersQuery, query, fields, "items")))

    def bundle(self, query: Query | None = None, /, **fields: Unpack[BundleFields]) -> Package:
        """The best items for some `slots`, within a `budget`."""
        return self._typed(bundle(self.engine, _asked(BundleQuery, query, fields)))

    def team(self, query: Query | None = None, /, **fields: Unpack[TeamFields]) -> Package:
        """The fewest partners that together cover the `needs`."""
        return self._typed(team(self.engine, _asked(TeamQuery, query, fields)))

    def sequence(self, query: Query | None = None, /, **fields: Unpack[SequenceFields]) -> Package:
        """What to take next, in order."""
        return self._typed(sequence(self.engine, _asked(SequenceQuery, query, fields)))

    def guarded(self) -> "Model":
        """The same model for one customer's own use: no score, count or date in it rests on one or two strangers."""
        return self if self.engine.is_guarded else self._guarded

    @cached_property
    def _guarded(self) -> "Model":
        fitted, memo = self.fitted or self.engine, self.engine.memo
        if "as fitted" not in memo:  # a form starts the memo afresh
            memo["as fitted"] = with_forms(fitted, self.engine.overlay.forms).sources
        return replace(self, engine=guarded(self.engine, memo["as fitted"]), fitted=fitted)

    def with_workers(self, count: int | None = None) -> "Model":
        """The same model, whose long batches run in this many forked processes; by default one for each core.

        A batch of 256 or more is shared out, and comes back in order. That takes Linux, and a model with no remote or
        third-party source. Do not fork from a program whose other threads are answering.
        """
        if count is not None and (not isinstance(count, int) or count < 1):
            raise ConfigError(f"There cannot be {count!r} workers. Give a whole number from 1 up.")
        return replace(self, workers=count or cores())

    def check_feedback(self, record: Feedback | Mapping[str, object], *, strict: bool = False) -> Feedback:
        """The record as the model spells it, fit to be stored; or a `QueryError` that says why it cannot count.

        One about an item that the model lacks counts once a fit or a form brings that item, unless `strict` refuses it.
        """
        return checked(self.engine, as_feedback(record), strict)

    def with_feedback(self, records: Iterable[Feedback | Mapping[str, object]]) -> "Model":
        """The same model, with these records after those that it has had. `save` does not store them.

        A record that `check_feedback` would refuse is passed over, so a log can be replayed on any model.
        """
        fitted = self.fitted or self.engine
        return replace(self, engine=applying.with_feedback(self.engine, fitted, as_records(records)), fitted=fitted)

    def with_overlay(self, overlay: Overlay) -> "Model":
        """The same model, with this in place of all feedback since the fit."""
        fitted = self.fitted or self.engine
        users = fitted.corpus.users
        ids = {spelling: name for spelling, name in users.aliases.items() if users.find(name) is not None}
        engine = applying.overlaid(fitted, self.report.carried.under(overlay.renamed(ids), fitted.corpus.signals))
        return replace(self, engine=engine, fitted=None if engine.sources is fitted.sources else fitted)

    def without_users(self, users: Iterable[object]) -> "Model":
        """The same model, holding nothing of these people; nor does a file that it saves. Unknown ids are welcome."""
        fitted = self.fitted or self.engine
        ids = frozenset(spelled(fitted.corpus.users, user) for user in _ids(users))
        fitted, report = erased(fitted, self.report, ids)
        overlay = self.engine.overlay.without(ids)
        return replace(self, engine=applying.overlaid(fitted, overlay), report=report, fitted=fitted)

    def with_remote(
        self, name: str, function: Recommender, *, weight: float = DEFAULT_WEIGHT, timeout: float = DEFAULT_TIMEOUT
    ) -> "Model":
        """The same model, with another recommender as one more source. It cannot be saved.

        The function takes a request and gives an answer as a remote's JSON has them, in dicts. Each call runs in a
        thread of its own, and may overlap others. A late call is abandoned but cannot be stopped, and native code that
        holds the interpreter's lock delays the deadline.
        """
        if not callable(function) or iscoroutinefunction(function):
            raise ConfigError("`with_remote` takes a plain function. An address goes in the config's remotes.")
        settings = parse(RemoteSettings, {"weight": weight, "timeout": timeout}, ConfigError)
        fitted = self.fitted and attach(self.fitted, name, function, settings)
        return replace(self, engine=attach(self.engine, name, function, settings), fitted=fitted)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one safetensors file, with no pickle and no code, for its owner alone (mode 600).

        It writes a draft beside the target and renames it, so a failed save leaves the old model whole. A killed one
        may leave a hidden `.NAME.*.part` and `.NAME.*.scratch`, which are safe to delete. It overwrites only a model,
        an empty file, or one whose name ends in `.whyrec`.
        """
        storage.save(Path(path), self.fitted or self.engine, self.report)

    def _typed(self, result: Shown) -> Shown:
        return with_id_types(result, self.report.reading.id_types)

    def _repr_html_(self) -> str:
        corpus, report, weights = self.engine.corpus, self.report, weight_cells(self.weights)
        head = f"A model of {len(corpus.users):,} users and {len(corpus.items):,} items. {report.validation}"
        table = table_as_html(weights, len(weights.rows))
        return for_notebook(paragraphs([head]) + table + paragraphs([*report.reading.notes, *report.notes]))

    def __repr__(self) -> str:
        corpus = self.engine.corpus
        sizes = f"{len(corpus.users):,} users, {len(corpus.items):,} items"
        return f"<whyrec.Model: {sizes}; {', '.join(self.engine.sources)}>"


def warm_up(model: Model) -> None:
    """Make and word one list, so that no asker waits for its kernels to be compiled."""
    with suppress(WhyrecError):  # a rule may want something that this query lacks
        model.recommend(user=next(iter(model.users), None), weights=dict.fromkeys(model.engine.remotes, 0)).to_dict()


def as_query(query: Query | None, fields: Mapping[str, Any]) -> Query:
    return query if isinstance(query, Query) and not fields else _asked(Query, query, fields)


def _for_many(query: Query | None, fields: Mapping[str, Any]) -> Query:
    common = as_query(query, fields)
    if common.user is not None or common.similar_to is not None:
        raise QueryError("A batch takes a list of users. Leave `user` and `similar_to` out of its query.")
    return common


def _asked(kind: type[T], query: Options | None, fields: Mapping[str, Any], likeliest: str = "user") -> T:
    """The query's stated fields, then the keywords. Whoever passes a bare value may have meant the `likeliest`."""
    if query is not None and not isinstance(query, Options):
        raise QueryError(f"Name what {query!r:.60} is, as in {likeliest}={query!r:.60}.")
    return parse(kind, {**(query.stated() if query else {}), **fields}, QueryError)


def _id(given: object) -> str:
    return str(as_text(given))


def _ids(given: object) -> list[str]:
    if hasattr(given, "columns"):
        raise QueryError("The ids are a frame. Give one of its columns, as in frame['user'].")
    return [_id(one) for one in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])]


def load(path: str | PathLike[str], *, mapped: bool = True) -> Model:
    """Open a file that `Model.save` or `whyrec fit` wrote. Windows cannot replace a file while it is `mapped`.

    A damaged file, or one in a newer format, raises `ModelFileError`; the checksum detects accidents, not tampering.
    Processes that map one file share its arrays, so replace it by saving or renaming, never by copying over it.
    """
    return Model(*storage.load(Path(path), mapped)).with_overlay(Overlay())
