"""What a key that is bound to a user may put in a question. A field that is not named here is closed to it.

Its answers come from a guarded model. Add a field only if it acts through that model's scores, or on items alone.
"""

from whyrec.options import Options
from whyrec.packages.similar import SimilarQuery
from whyrec.service.problems import RefusalError

_OF_THE_ASKER = "user history dislikes ratings without attributes similar_to needs text buyer context"
_STEERING = "weights rank_by diversity dial seed spread spread_strength offer worth"
_CHOOSING = "k min_score where exclude only rerank rules sensitive strict voice explain audit style"
_OF_QUESTIONS = (
    "item evidence a b changes without_needs slots budget cost steps method balance min_size max_size including"
)
FIELDS = frozenset(f"{_OF_THE_ASKER} {_STEERING} {_CHOOSING} {_OF_QUESTIONS}".split())
# The other styles count, quote or learn from other people's rows, apart from the scores.
STYLES = ("chain", "lime")


def check_fields(asked: Options) -> None:
    for name, field in type(asked).model_fields.items():
        if name not in FIELDS and getattr(asked, name) != field.get_default(call_default_factory=True):
            raise RefusalError(403, f"`{name}` could single out another user or one deal. Leave it out with this key.")
    if (style := getattr(asked, "style", None)) not in (None, *STYLES):
        raise RefusalError(403, f"The style {style} could single out another user. Use {' or '.join(STYLES)}, or none.")
    if any(rule.rule == "promote" for rule in getattr(asked, "rules", ())):
        raise RefusalError(403, "A `promote` rule ranks the asker among other users. Leave it out with this key.")
    if isinstance(asked, SimilarQuery) and asked.user is not None:
        raise RefusalError(403, "Users like `user` are other users. With this key, ask for the like of an `item`.")
    if changes := getattr(asked, "changes", None):
        check_fields(changes)
