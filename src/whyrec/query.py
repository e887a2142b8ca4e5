"""One request object for every way of asking."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from whyrec.options import Options, Text, Texts, as_text
from whyrec.rules import Condition, Exclude, Only, Rule

Level = Literal["score", "short", "detailed"]
Style = Literal["neighbours", "rules", "tags", "precedents", "opinions", "lime", "global", "dae", "chain"]
Offer = Literal["new", "reorders", "both"]
Precedent = Literal["eor", "sim_miss", "global_sim", "attr_sim"]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Score = Annotated[float, Field(ge=-1e15, le=1e15)]  # scores are 32-bit floats
EVERY = 10**9  # as `k`, no limit
LONGEST_TEXT = 10_000  # characters
DEFAULT_DIAL = "exposure"


def _blank_as_unknown(value: object) -> object:
    """A row of a frame has None, NaN or an empty string where a value is missing."""
    blank = value is None or (isinstance(text := as_text(value), str) and (not text.strip() or value != value))
    return () if blank else value


Stated = Annotated[Texts, BeforeValidator(_blank_as_unknown)]


class Query(Options):
    """One request. A title can stand for an id, if no other item or user has it."""

    for_one: ClassVar[bool] = True  # only one asker's list can be ranked by chance

    user: Text | None = Field(None, description="A user that the model knows.")
    history: Texts = Field((), description="Items that the asker has; these add to a user's own.")
    dislikes: Texts = Field((), description="Items that the asker dislikes.")
    ratings: dict[Text, float] = Field(
        default_factory=dict,
        description="By item, the asker's rating; it replaces a user's own. It must lie on the data's scale.",
    )
    without: Texts = Field((), description="Items to take out of the user's history.")
    attributes: dict[str, Stated] = Field(
        default_factory=dict,
        description="The asker's attributes; these replace a user's own. A blank, None or NaN is unknown.",
    )
    similar_to: Text | None = Field(
        None, description="List items like this one. It does not go with a user, a history, attributes or needs."
    )
    needs: dict[str, Texts] = Field(
        default_factory=dict,
        description="What is wanted, in the fields of past deals or of forms. A number is matched by its band.",
    )
    text: str | None = Field(
        None, description="The request in free words. What other fields state overrules it. At most 10,000 characters."
    )
    rivals: Texts = Field((), description="Who else is bidding. Chances of winning then allow for them.")
    buyer: Text | None = Field(None, description="The name of an asker that is no user yet; like names buy alike.")
    context: dict[str, Texts] = Field(
        default_factory=dict,
        description="The situation, in the fields of past events. Their times give `weekday`, `month` and `season`, "
        "and a `date` states all three.",
    )
    as_of: datetime | None = Field(
        None,
        description="Count only the deals settled before this time. A time within the data silences the sources that "
        "learn from events.",
    )
    congestion: float = Field(
        0,
        ge=0,
        le=1,
        description="How far to move down partners in heavy demand. It adds this times the log of a partner's spare "
        "capacity, from the equilibrium of a market of recent requests (Choo and Siow, 2006).",
    )
    diversity: float = Field(0, ge=0, le=1, description="How far to move down items that many others are shown.")
    dial: str = Field(
        DEFAULT_DIAL,
        description="The method behind `diversity`. `exposure` ranks for 300 sampled askers at the fit, moves down "
        "the items shown most to them, and moves up others by the strength of their evidence. `dae` needs "
        "the DAE models.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Decides the draws of `diversity`; another seed explores.")
    spread: str | None = Field(None, description="A field of the items, to spread the list across its values.")
    spread_strength: float = Field(
        0.5,
        ge=0,
        le=1,
        description="How hard `spread` pushes. An item falls by 4 × this × ln(1 + better items with its value) "
        "standard deviations of the 100 best scores.",
    )
    k: int = Field(10, ge=1, description="The longest list wanted.")
    min_score: Score | None = Field(None, description="List all that score this or more; `k` cuts only if stated.")
    weights: dict[str, Weight] = Field(
        default_factory=dict,
        description="Per source, a factor on its learned weight. A source that earned none stands at a quarter of the "
        "learned weights' sum.",
    )
    rank_by: str | None = Field(None, description="The one source to rank by; it turns the others off.")
    where: dict[str, Condition] = Field(
        default_factory=dict,
        description="Conditions on the items' attributes. Each is some values or a range, and an item with no value "
        "meets none. A partner whose form is silent meets one through its deals, and has the fields "
        "`wins`, `deals` and `win_rate`.",
    )
    exclude: Texts = Field((), description="Items never to list.")
    only: Texts | None = Field(None, description="The items to choose among.")
    rerank: Texts | None = Field(None, description="Items to put in order; those with no evidence come back too.")
    offer: Offer | None = Field(None, description="Items new to the asker (the default), reorders, or both.")
    worth: bool = Field(
        False,
        description="Rank by expected value: the chance of a purchase, times today's price, times the quantity that "
        "the customer would order. Items with no price are left out.",
    )
    sensitive: bool = Field(False, description="Whether items marked sensitive may be listed.")
    rules: tuple[Rule, ...] = Field((), description="Rules to apply beside the model's own.")
    strict: bool = Field(
        True,
        description="Refuse ids that the model does not know, rather than do without them. It is off by default over "
        "HTTP.",
    )
    voice: Literal["you", "they"] = Field("you", description="Whether reasons speak to the asker, or of them.")
    explain: Level = Field(
        "short",
        description="How much of each ledger to return: the `score` alone, a `short` one with 3 terms a line, or a "
        "`detailed` one with 10. It never changes the list.",
    )
    style: Style | None = Field(None, description="Another way to tell each pick, beside its ledger.")
    precedent: Precedent | None = Field(None, description="How the precedents style chooses its deal.")

    @field_validator("text")
    @classmethod
    def _text_is_within_the_limit(cls, text: str | None) -> str | None:
        if text and len(text) > LONGEST_TEXT:
            raise ValueError(f"It has {len(text):,} characters, and at most {LONGEST_TEXT:,} are read. Cut it down.")
        return text

    @model_validator(mode="before")
    @classmethod
    def _threshold_lifts_the_limit(cls, given: object) -> object:
        unbounded = isinstance(given, dict) and any(given.get(key) is not None for key in ("min_score", "rerank"))
        return {"k": EVERY, **given} if isinstance(given, dict) and unbounded else given

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        about_someone = (
            self.user is not None or self.history or self.dislikes or self.attributes or self.needs or self.text
        )
        if self.similar_to is not None and (about_someone or self.ratings):
            raise ValueError("Ask either for items like `similar_to` or for someone's list, not both.")
        if self.similar_to is not None and self.offer == "reorders":
            raise ValueError("Reorders are someone's own items. Ask with `user`, or leave `offer` out.")
        return self

    @model_validator(mode="after")
    def _precedent_has_its_style(self) -> Self:
        if self.precedent and self.style != "precedents":
            raise ValueError("`precedent` is a setting of one style. Set `style` to precedents as well.")
        return self

    @model_validator(mode="after")
    def _strength_has_its_field(self) -> Self:
        if not self.spread and self.spread_strength != Query.model_fields["spread_strength"].default:
            raise ValueError("`spread_strength` has no effect alone. Set `spread` to a field of the items as well.")
        return self

    def as_json(self) -> dict[str, Any]:
        """Without defaults; but a rule needs its name."""
        body: dict[str, Any] = self.model_dump(mode="json", exclude_defaults=True)
        for rule, stated in zip(self.rules, body.get("rules", []), strict=True):
            stated["rule"] = rule.rule
        return body

    def all_rules(self) -> list[Rule]:
        """`where`, `exclude` and `only` are short forms of rules."""
        rules: list[Rule] = []
        if self.exclude:
            rules.append(Exclude(items=self.exclude))
        rules += [Only(items=named) for named in (self.only, self.rerank) if named is not None]
        if self.where:
            rules.append(Only(where=self.where))
        return [*rules, *self.rules]
