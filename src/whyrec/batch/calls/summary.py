"""The sheet that a workbook opens on. It is counted from the rows, so each owner's file sums up its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whyrec.batch.calls.previous import DATA_UNTIL
from whyrec.batch.cover import Cover, Section
from whyrec.batch.export import Row

LEADING = 10
Record = Mapping[str, Any]


@dataclass(frozen=True)
class Summary:
    title: str
    kind: str  # the column that sorts the rows
    meanings: Mapping[str, str]  # of its values
    amounts: tuple[str, ...]  # the columns that add up, if the table has them; the first ranks the accounts
    row_noun: str | None  # None where a row is an account

    def of(self, columns: Sequence[str], by: str | None, notes: Sequence[str], rows: Sequence[Row]) -> Cover:
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        amounts = [name for name in self.amounts if name in columns]
        counted = ["accounts", self.row_noun] if self.row_noun else ["accounts"]

        def sums(some: Sequence[Record]) -> list[float]:
            return [round(float(sum(row[name] or 0 for row in some)), 2) for name in amounts]

        def totals(some: Sequence[Record]) -> list[object]:
            return [*(len({row["user"] for row in some}), len(some))[: len(counted)], *sums(some)]

        of_kinds = _grouped(records, lambda row: row[self.kind])
        kinds = [kind for kind in self.meanings if kind in of_kinds]
        by_kind = [[kind, *totals(of_kinds[kind]), self.meanings[kind]] for kind in kinds]
        sections = [
            Section(f"By {self.kind}", [self.kind, *counted, *amounts, "meaning"], by_kind, ["all", *totals(records)])
        ]
        if by and len(owners := _grouped(records, lambda row: row[by] or f"No {by}")) > 1:
            by_owner = [
                [owner, *totals(own), *(sum(row[self.kind] == kind for row in own) for kind in kinds)]
                for owner, own in owners.items()
            ]
            sections.append(Section(f"By {by}", [by, *counted, *amounts, *kinds], by_owner))
        accounts = sorted(
            _grouped(records, lambda row: row["user"]).values(), key=lambda own: [-one for one in sums(own)]
        )
        first = [
            [
                own[0].get("name") or own[0]["user"],
                own[0][self.kind],
                *[len(own)] * bool(self.row_noun),
                *sums(own),
                _lead(own[0]),
            ]
            for own in accounts[:LEADING]
        ]
        names = ["account", self.kind, *counted[1:], *amounts, "first pitch" if self.row_noun else "reason"]
        sections.append(Section("The leading accounts", names, first))
        until = records[0].get(DATA_UNTIL) if records else None
        return Cover(self.title, f"From orders up to {until}" if until else "", sections, notes)


def _lead(row: Record) -> str:
    return str(row.get("title") or row["reason"])


def _grouped(records: Sequence[Record], key: Callable[[Record], Any]) -> dict[Any, list[Record]]:
    groups: dict[Any, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups


OF_CALLS = Summary(
    "Call list",
    "purpose",
    {
        "win back": "They have stopped ordering, and used to buy this",
        "overdue": "They still order, but this is well past their rhythm",
        "cross-sell": "Similar customers buy this, and they do not",
        "due": "They would probably order this anyway",
    },
    ("expected_margin", "expected_value"),
    "pitches",
)
OF_ACCOUNTS = Summary(
    "Accounts",
    "state",
    {
        "lapsed": "No order in the period, nor in twice their usual gap",
        "slipping": "Silent for three of their gaps, or down by a third",
        "steady": "No clear change",
        "growing": "Up by a third or more",
        "new": "Their first order was in the period",
    },
    ("value_at_stake", "spend"),
    None,
)
