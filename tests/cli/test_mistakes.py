"""A user's mistake exits 2 with one message that names the cause, and harms no file."""

from pathlib import Path

import pytest

FILES = {
    "empty.csv": "",
    "header.csv": "user,item\n",
    "columns.csv": "user,colour\nu1,red\n",
    "strangers.csv": "user\nann\nbobb\n",
    "slip.toml": "sorces = []\n",
    "old.csv": "kept\n",
}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit absent.csv -o shop.whyrec", "absent.csv"),
        ("fit empty.csv -o shop.whyrec", "empty"),
        ("fit header.csv -o shop.whyrec", "no rows"),
        ("fit columns.csv -o shop.whyrec", "item"),
        ("fit data -o shop.whyrec --sources populr", "Did you mean 'popular'"),
        ("fit data -o shop.whyrec --config slip.toml", "Did you mean 'sources'"),
        ("fit data -o shop.whyrec --config absent.toml", "absent.toml"),
        ("fit data -o absent/shop.whyrec", "no folder absent"),
        ("fit data -o data/events.csv", "not a whyrec model"),
        ("fit data -o data", "not a whyrec model"),
        ("recommend absent.whyrec", "absent.whyrec"),
        ("recommend data", "whyrec fit"),
        ("recommend data/events.csv", "not a whyrec model"),
        ("recommend shop.whyrec --user annn", "Did you mean 'ann'"),
        ("recommend shop.whyrec --user annn --json", "Did you mean 'ann'"),
        ("recommend shop.whyrec --history Anvl", "Anvil"),
        ("recommend shop.whyrec --weight populr=1", "Did you mean 'popular'"),
        ("recommend shop.whyrec --weight popular=nan", "finite"),
        ("recommend shop.whyrec --weight popular=much", "'much'"),
        ("recommend shop.whyrec --weight popular", "--weight"),
        ("recommend shop.whyrec -k 0", "k cannot be 0"),
        ("recommend shop.whyrec --where tools", "--where"),
        ("recommend shop.whyrec --where 'weight<heavy'", "'heavy'"),
        ("recommend shop.whyrec --cap colour=1", "no field 'colour'"),
        ("why shop.whyrec nothing", "no item 'nothing'"),
        ("batch shop.whyrec -o out.doc", ".csv"),
        ("batch shop.whyrec -o absent/out.csv", "absent/out.csv"),
        ("batch shop.whyrec -o old.csv --users absent.csv", "absent.csv"),
        ("batch shop.whyrec -o old.csv --users strangers.csv", "Did you mean 'bob'"),
        ("batch shop.whyrec -o old.csv --exclude nothing", "no item 'nothing'"),
        ("batch shop.whyrec -o strangers.csv --users strangers.csv", "also an input"),
    ],
)
def test_a_mistake_gets_one_message(run, command, cause):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    for name, content in FILES.items():
        Path(name).write_text(content)
    before = files()
    done = run(command)
    assert (done.code, done.out) == (2, "")
    (message,) = done.err.splitlines()
    assert message.startswith("Error: ") and cause in message
    assert files() == before


@pytest.mark.parametrize("command", ["recommend shop.whyrec -k many", "recommend", "fit data", "recomend"])
def test_a_slip_in_the_command_line_points_to_help(run, command):
    done = run(command)
    assert (done.code, done.out) == (2, "")
    assert "--help" in done.err and done.err.count("Error") == 1
