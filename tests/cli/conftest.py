import shlex
import sys
from typing import NamedTuple

import pytest

from whyrec.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(shop, shop_tables, tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in a folder that holds `data/` and `shop.whyrec`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    (tmp_path / "data").mkdir()
    for name, rows in shop_tables.items():
        rows.write_csv(tmp_path / "data" / f"{name}.csv")
    shop.save("shop.whyrec")

    def run(command):
        monkeypatch.setattr(sys, "argv", ["whyrec", *shlex.split(command)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Typer replaces it
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
