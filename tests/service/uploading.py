"""A small wholesaler's exports, and an upload's jobs without a process of their own."""

from datetime import date, timedelta

import pytest

from whyrec.service.uploads import jobs, worker

HEADER = "Invoice,Customer,Product,Date,Quantity,Unit price"
CUSTOMERS = ("Customer,Owner\n" + "".join(f"C{at},{'Ann' if at % 2 else '<b>Bo'}\n" for at in range(24))).encode()


def orders(weeks=30, header=HEADER):
    """Everyone orders every second week, from a few products of their own. C0 stops half way."""
    lines = [
        f"I{week}-{at},C{at},P{(at + 3 * step) % 12},{date(2026, 1, 5) + timedelta(weeks=week)},{1 + at},{2 + step}.50"
        for week in range(weeks)
        for at in range(24)
        if (week + at) % 2 and (at or week < 15)
        for step in {0, week % 3, (at + week // 8) % 4}
    ]
    return "\n".join([header, *lines, ""]).encode()


@pytest.fixture
def in_thread(monkeypatch):
    def watch(uploads, job, order):
        heard = []
        worker.carry_out(order, heard.append)
        jobs._finish(uploads, job, heard[-1])

    monkeypatch.setattr(jobs, "_watch", watch)
