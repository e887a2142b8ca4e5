"""A list on show as a file, with a column for everything that its cards show."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Response
from pydantic_core import from_json

from whyrec.batch.export import write_table
from whyrec.service.access import Calling, needs
from whyrec.service.answering import Job, Question, raised, replies
from whyrec.service.asking import admitted
from whyrec.service.catalogue import Json
from whyrec.service.desk import AtDesk
from whyrec.service.questions import QUESTIONS

router = APIRouter(prefix="/v1/console/export", include_in_schema=False)
_LISTS = ("recommend", "audience", "together", "bundle", "similar")
_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
_SHARES = ("chance", "win_chance", "match", "lift", "overlap")
_MONEY = ("expected_value", "cost")


def _row(pick: Json) -> Json:
    facts = pick["why"].get("facts", {})
    by_source = {line["ref"]: line.get("facts", {}) for line in pick["why"]["parts"] if line["kind"] == "source"}
    record, overlaps = by_source.get("performance", {}), by_source.get("profile_match", {})
    reasons = [entry["text"].removesuffix(".") for entry in pick["reasons"] if entry["kind"] != "remainder"]
    return {
        **{name: pick.get(name) for name in ("user", "item", "title", "rank", "score", "role", "cost")},
        **{name: facts.get(name) for name in ("chance", "chance_days", "expected_value", "win_chance", "match")},
        "past_deals": record.get("deals"),
        "lift": record.get("lift"),
        **{name: share for name, share in overlaps.items() if name.startswith("overlap:")},
        "group": ", ".join(member["title"] for member in pick.get("group", ())),
        "reason": ". ".join(reasons),
    }


def _table(answer: Json, subject: Json) -> tuple[dict[str, type], list[list[object]]]:
    """`subject` says whose list it is. A column that no row fills is left out."""
    listed = [_row(pick) for pick in answer["picks"]]
    listed += [_row(pick) | {"rank": None, "role": "New, worth a look"} for pick in answer.get("newcomers", ())]
    rows = [subject | {name: cell for name, cell in row.items() if cell not in (None, "")} for row in listed]
    order = dict.fromkeys([*subject, *(name for row in listed for name in row if name != "reason"), "reason"])
    columns = {name: type(row[name]) for name in order for row in rows if name in row}
    return columns, [[_rounded(name, row.get(name)) for name in columns] for row in rows]


def _rounded(name: str, cell: object) -> object:
    return round(cell, 2 if name in _MONEY else 4) if isinstance(cell, float) else cell


def _as_file(answer: Json, subject: Json, name: str) -> Response:
    columns, rows = _table(answer, subject)
    formats = {own: "0%" for own in columns if own.partition(":")[0] in _SHARES}
    formats |= dict.fromkeys((*_MONEY, "score"), "#,##0.00")
    with TemporaryDirectory() as folder:
        write_table(path := Path(folder, name), columns or {"title": str}, rows, formats=formats)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(path.read_bytes(), headers=headers, media_type=_TYPES[path.suffix[1:]])


def _add(question: Question) -> None:
    key, column = {"audience": ("item", "item"), "similar": ("item", "like")}.get(question.name, ("user", "user"))
    stem = "list" if question.name == "recommend" else question.name

    @router.post(f"/{question.name}.{{ending}}")
    @needs("read", bound=question.bound)
    async def export(ending: Literal["csv", "xlsx"], asked: question.body, desk: AtDesk, caller: Calling) -> Response:  # type: ignore[name-defined]
        query, name = admitted(asked, caller, desk.limits), f"{stem}.{ending}"
        named = getattr(asked, key)
        subject = {column: named} if named else {}

        def work() -> Response:
            reply = raised(*replies(desk, [Job(caller, question, query)], desk.giving_way()))
            return _as_file(from_json(bytes(reply.body)), subject, name)

        return await desk.costly.run(work)


for _question in QUESTIONS:
    if _question.name in _LISTS:
        _add(_question)
