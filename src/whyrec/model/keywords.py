"""The fields of each kind of query, and of a fit, as keywords for editors and type checkers."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict

from whyrec.feedback import Call
from whyrec.packages.package_queries import Slot
from whyrec.packages.together import Method
from whyrec.query import Level, Offer, Precedent, Style
from whyrec.rules import Exclude, Only, Range, Rule

Id = str | int
Values = str | float | Iterable[str | float]  # one or several
Conditions = Mapping[str, Values | Range | Mapping[str, float]]
File = str | PathLike[str]
Section = Mapping[str, Any]


class Shaped(Protocol):
    @property
    def shape(self) -> Any: ...


class HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...


Frame = Shaped | HasColumns  # of pandas, Polars or Arrow; or a SciPy sparse matrix
Data = File | Frame


class FitFields(TypedDict, total=False):
    """The tables, what goes with a matrix or a model of one's own, and the settings of `whyrec.toml`."""

    events: Frame | None
    users: Frame | None
    items: Frame | None
    deals: Frame | None
    links: Frame | None
    tags: Frame | None
    opinions: Frame | None
    user_ids: Iterable[object] | None
    item_ids: Iterable[object] | None
    factors: object
    columns: Mapping[str, str | Iterable[str]] | None
    date_order: Literal["day-first", "month-first", "year-first"] | None
    decimal: Literal[".", ","] | None
    aliases: str | None
    not_products: Values | None
    allow_sensitive: Values | None
    sensitive: Section | None
    sources: str | Iterable[str] | None
    holdout: Literal["time", "tail"] | None
    chance_days: int | None
    blend: Literal["learned", "equal"] | None
    same_ids: bool | None
    text_model: str | None
    settings: Mapping[str, Section] | None
    weights: Mapping[str, float] | None
    remotes: Mapping[str, Section] | None
    dae: str | None
    dae_settings: Section | None
    rules: Iterable[Rule | Section] | None
    signals: Section | None
    experiment: Section | None
    words: Section | None


class _ListFields(TypedDict, total=False):
    k: int
    where: Conditions
    explain: Level


class _OfferFields(_ListFields, total=False):
    offer: Offer | None
    worth: bool
    exclude: Values


class QueryFields(_OfferFields, total=False):
    user: Id | None
    history: Values
    dislikes: Values
    ratings: Mapping[Any, float]
    without: Values
    attributes: Mapping[str, Values | None]
    similar_to: Id | None
    needs: Mapping[str, Values]
    text: str | None
    rivals: Values
    buyer: str | None
    context: Mapping[str, Values]
    as_of: datetime | str | None
    congestion: float
    diversity: float
    dial: str
    seed: int
    spread: str | None
    spread_strength: float
    min_score: float | None
    weights: Mapping[str, float]
    rank_by: str | None
    only: Values | None
    rerank: Values | None
    strict: bool
    voice: Literal["you", "they"]
    sensitive: bool
    rules: Iterable[Rule | Mapping[str, Any]]
    style: Style | None
    precedent: Precedent | None


class AudienceFields(_OfferFields, total=False):
    active_since: datetime | str | None


class SimilarFields(_ListFields, total=False):
    item: Id | None
    user: Id | None
    exclude: Values


class LeadersFields(_ListFields, total=False):
    items: Values | None
    user: Id | None


class _ColumnsFields(TypedDict, total=False):
    customers: File | None
    carry: Values
    by: str | None
    customer_where: Conditions
    customer_rules: Iterable[Only | Exclude | Mapping[str, Any]]


class _CustomersFields(_ColumnsFields, total=False):
    users: Values | None
    active_since: date | str | None
    top: int | None
    top_each: int | None


class AccountsFields(_CustomersFields, total=False):
    days: int
    state: str | Iterable[str]
    assignments: File | None


class OpenDealsFields(QueryFields, _ColumnsFields, total=False):
    previous: File | Iterable[File]


class CallFields(OpenDealsFields, _CustomersFields, total=False):
    purpose: str | Iterable[str]
    rest: bool
    rest_days: int
    calls: Iterable[Call]
    among: int | None
    stock: File | None
    cost: str | None
    experiment: str | None
    control: float | None
    assignments: File | None


class TogetherFields(QueryFields, total=False):
    method: Method
    balance: float
    min_size: int
    max_size: int | None
    including: Values


class GroupFields(QueryFields, total=False):
    members: Values
    method: Literal["average", "least_misery"]
    reveal: Values


class _BudgetFields(QueryFields, total=False):
    budget: float | None
    cost: str | None


class BundleFields(_BudgetFields, total=False):
    slots: Iterable[Slot | Mapping[str, Any]]


class TeamFields(_BudgetFields, total=False):
    cover: Values | None
    most: int
    least_wins: int


class SequenceFields(QueryFields, total=False):
    steps: int
