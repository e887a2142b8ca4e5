"""How much one request, and one key, may ask of the service."""

import math
import time
from typing import TypeVar

from pydantic import Field
from pydantic_core import from_json

from whyrec.options import Options
from whyrec.query import EVERY, Query
from whyrec.service.problems import RefusalError
from whyrec.service.store_lists import RETENTION_DAYS

Asked = TypeVar("Asked", bound=Options)
_ID_LISTS = {"history", "dislikes", "ratings", "without", "exclude", "only", "rerank", "rivals", "items", "users"}
_BURST_SECONDS = 2
_MOST_BUCKETS = 100_000


class Limits(Options):
    """How much a request or a key may ask. `whyrec serve --limit NAME=N` changes one."""

    body_bytes: int = Field(256 * 1024, ge=1, description="The largest body.")
    upload_bytes: int = Field(500_000_000, ge=1, description="The most that files dropped on the console may hold.")
    k: int = Field(200, ge=1, description="The longest list, or page of a search.")
    styled_k: int = Field(20, ge=1, description="The longest list with a `style`.")
    history: int = Field(1000, ge=1, description="The most items and users that a request names, over all its lists.")
    values: int = Field(200, ge=1, description="The most other values in a body: needs, conditions, members, rules.")
    text: int = Field(2000, ge=1, description="The longest string in a body but its `text`, in characters.")
    rows: int = Field(1000, ge=1, description="The most events or items in an array; `values` holds for each.")
    rate: float = Field(1000, gt=0, description="Requests a second for one key, in each worker.")
    bound_rate: float = Field(20, gt=0, description="The same for a key that is bound to a user.")
    stranger_rate: float = Field(20, gt=0, description="The same for one address, in requests with no valid key.")
    costly: int = Field(8, ge=1, description="Costly questions that a worker holds at once; it runs two at a time.")
    waiting: int = Field(512, ge=1, description="Other questions, or writes, that a worker holds at once.")
    list_days: float = Field(RETENTION_DAYS, gt=0, description="How long the record of a served list is kept.")

    def check_body(self, body: bytes) -> None:
        """Before any validation, so that an outsize request costs little."""
        try:
            parsed = from_json(body, allow_inf_nan=False)
        except ValueError as error:
            raise RefusalError(400, f"The body is not JSON: {error}.") from None
        if isinstance(parsed, list) and len(parsed) > self.rows:
            raise RefusalError(422, f"An array may have at most {self.rows:,} rows. Send it in parts.")
        for row in parsed if isinstance(parsed, list) else [parsed]:
            self._check_object(row)

    def _check_object(self, parsed: object) -> None:
        counts = {"history": 0, "values": 0}
        pending: list[tuple[object, str]] = [(parsed, "values")]
        while pending:
            value, limit = pending.pop()
            if isinstance(value, dict) and value:
                for name, own in value.items():
                    self._check_text(name)
                    if name == "text" and value is parsed and isinstance(own, str) and "\0" not in own:
                        continue  # a request in words has a limit of its own
                    pending.append((own, "history" if name in _ID_LISTS else limit))
            elif isinstance(value, list) and value:
                pending += ((own, limit) for own in value)
            else:
                counts[limit] += 1
                if isinstance(value, str):
                    self._check_text(value)
                if counts[limit] > (most := getattr(self, limit)):
                    what = "items" if limit == "history" else "values besides its items"
                    raise RefusalError(422, f"A request may name at most {most:,} {what}. Name fewer.")

    def _check_text(self, text: str) -> None:
        if len(text) > self.text or "\0" in text:
            raise RefusalError(422, f"Text may have at most {self.text:,} characters, and no null. Shorten or mend it.")

    def cut(self, asked: Asked) -> Asked:
        """A stated `k` must be within the limit. `min_score` without one lists up to the limit."""
        styled = isinstance(asked, Query) and asked.style is not None
        k, most = getattr(asked, "k", 0), min(self.k, self.styled_k) if styled else self.k
        if k == EVERY and (rerank := getattr(asked, "rerank", None)) is not None:
            if len(rerank) > most:
                raise RefusalError(422, f"A list may have at most {most:,} items. Rerank fewer, or give a `k`.")
            return asked
        if k <= most:
            return asked
        lifted = isinstance(asked, Query) and asked.min_score is not None
        if "k" not in asked.model_fields_set or (k == EVERY and lifted):
            return asked.model_copy(update={"k": most})
        raise RefusalError(422, f"k cannot be {k:,}: the limit{' with a style' * styled} is {most:,}. Ask for fewer.")


class Allowances:
    """A bucket of tokens for each name. It has no lock."""

    def __init__(self, spender: str) -> None:
        self._spender = spender
        self._left: dict[str, tuple[float, float]] = {}

    def left(self, name: str, rate: float) -> float:
        now, full = time.monotonic(), max(1, rate * _BURST_SECONDS)
        left, then = self._left.get(name, (full, now))
        return min(full, left + (now - then) * rate)

    def spend(self, name: str, rate: float) -> None:
        left = self.left(name, rate)
        if len(self._left) >= _MOST_BUCKETS:
            self._left.clear()
        self._left[name] = (left - (left >= 1), time.monotonic())
        if left < 1:
            message = f"{self._spender} may make {rate:g} requests a second. Slow down, and try again."
            raise RefusalError(429, message, {"Retry-After": str(math.ceil((1 - left) / rate))})
