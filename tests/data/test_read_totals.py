"""Totals are no customers, and customers called Total are no totals."""

from pathlib import Path

import pytest

from tests.data.reading_helpers import notes, read_one

HEADER = "customer,item,quantity\n"
ANN, BOB = "Ann,101,2\nAnn,102,3\n", "Bob,101,4\nBob,103,7\n"


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        (f"{ANN}{BOB}Total,4,16\n", 1),
        (f"{ANN}{BOB}Total,Total,16\nPrinted on Monday\n", 1),
        (f"{ANN}Subtotaal,2,5\n{BOB}Subtotaal,2,11\nEindtotaal,4,16\n", 3),
        (f"{ANN}{BOB}TOTAL:,-,16\n", 1),
        (f"{ANN}Subtotal,2,5\n{BOB}Subtotal,2,11\nGrand Total,4,16\n", 3),
        (f"{ANN}Ann,Total,5\n\n{BOB}Bob,Total,11\n", 2),
        (f"{ANN}Ann Total,,5\n{BOB}Bob Total,,11\n", 2),
        (f"{ANN}Total for Ann,2,5\n{BOB}Total for Bob,2,11\nTotal,4,16\n", 3),
    ],
)
def test_totals_are_left_out_wherever_they_stand(tmp_path: Path, rows: str, totals: int) -> None:
    data = read_one(tmp_path, HEADER + rows)
    assert data.events.equals(read_one(tmp_path, HEADER + ANN + BOB).events)
    assert data.reading.tables[0].left_out["total"] == totals


@pytest.mark.parametrize(
    "rows",
    [
        f"{ANN}Total,101,9\n{BOB}",
        f"{ANN}Total,pump,5\n{BOB}",
        f"{ANN}Ann,Colgate Total,5\n{BOB}",
        f"{ANN}Ann,Total,5\n{BOB}Bob,Total,1\n",
        f"{ANN}Total Energies,101,5\n{BOB}",
        "Ann,101,1\nAnn,Total,1\nBob,101,1\nBob,Total,1\n",
    ],
)
def test_a_firm_or_product_may_be_called_total(tmp_path: Path, rows: str) -> None:
    assert read_one(tmp_path, HEADER + rows).events.height == rows.count("\n")


def test_a_last_row_that_does_not_add_up_gets_a_note(tmp_path: Path) -> None:
    data = read_one(tmp_path, f"{HEADER}{ANN}{BOB}Total,101,9\n")
    assert data.events.height == 5
    assert "Line 6 of export.csv looks like a total" in notes(data)
