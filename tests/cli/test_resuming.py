"""An interrupted batch goes on from where it stopped, and only if nothing that decides its lists has changed."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event

import pytest

import whyrec
from whyrec.batch import lists, workers
from whyrec.batch.checkpoint import resuming
from whyrec.batch.export import write_tables
from whyrec.cli import terminal
from whyrec.runtime.contents import fingerprint

KILLED_MIDWAY = """
import contextlib, os, signal
from whyrec.cli import main, terminal

def progress(task, done, total):
    if done == 130:
        os.kill(os.getpid(), signal.SIGKILL)

terminal.progress_bar = lambda: contextlib.nullcontext(progress)
main()
"""
NO_ROOM = """
import resource
from whyrec.batch.export import write_table

resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_table("full.parquet", {"n": float}, ([n**0.5] for n in range(50_000)))
"""
BATCH = "batch shop.whyrec -o lists.csv"
CHECKPOINT = Path(".lists.csv.resume")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and locks")


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def hidden():
    return sorted(str(path) for path in Path().rglob(".*"))


@pytest.fixture
def interrupt(run, monkeypatch):
    """Runs a command in chunks of 2, with Ctrl-C at the fourth list of a task."""
    monkeypatch.setattr(workers, "CHUNK", 2)

    def interrupt(command, task="Writing lists"):
        @contextmanager
        def progress_bar():
            def progress(now, done, total):
                if (now, done) == (task, 3):
                    raise KeyboardInterrupt

            yield progress

        with monkeypatch.context() as patch:
            patch.setattr(terminal, "progress_bar", progress_bar)
            outcome = run(command)
        assert outcome.code
        return outcome.err

    return interrupt


@on_posix
def test_a_killed_process_resumes(run, apps):
    apps.save("apps.whyrec")
    command = "batch apps.whyrec -k 500 --workers 1 -o lists.csv"
    whole = run(command)
    expected = Path("lists.csv").read_bytes()
    Path("lists.csv").write_text("last week's")

    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, *command.split()], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert Path("lists.csv").read_text() == "last week's"
    assert CHECKPOINT.stat().st_mode & 0o777 == 0o600 and len(hidden()) == 3  # with the draft and the marker

    resumed = run(command)
    told = f"Resuming an interrupted run, which made 192 of the {len(apps.users)} lists.\n"
    assert (resumed.code, resumed.err) == (0, told + whole.err) and "Note:" in whole.err
    assert Path("lists.csv").read_bytes() == expected and hidden() == []


@pytest.mark.parametrize("ending", ["tsv", "jsonl", "parquet"])
def test_finished_chunks_are_not_made_again(run, interrupt, monkeypatch, ending):
    run(f"batch shop.whyrec -o whole.{ending}")
    interrupt(f"batch shop.whyrec -o lists.{ending}")
    assert not Path(f"lists.{ending}").exists()
    asked, make = [], lists.lists

    def watched(engine, query, users, brief):
        asked.extend(users)
        return make(engine, query, users, brief)

    monkeypatch.setattr(lists, "lists", watched)
    assert "made 4 of the 7" in run(f"batch shop.whyrec -o lists.{ending}").err
    assert asked == ["ed", "flo", "new"]
    assert Path(f"lists.{ending}").read_bytes() == Path(f"whole.{ending}").read_bytes()


@pytest.mark.parametrize("change", ["query", "users", "model", "feedback"])
def test_a_changed_input_yields_no_stale_row(run, interrupt, bestsellers, change):
    Path("some.csv").write_text("user\nann\nbob\ncy\ndi\ned\n")
    command = "batch shop.whyrec --users some.csv"
    interrupt(f"{command} -o lists.csv")
    if change == "query":
        command += " --exclude d"
    elif change == "users":
        Path("some.csv").write_text("user\nbob\nann\ncy\ndi\ned\n")
    elif change == "model":
        bestsellers.save("shop.whyrec")
    else:
        from whyrec.feedback import Hiding
        from whyrec.service.store import Store

        with Store.of(Path("shop.whyrec"), None, create=True) as store:
            store.append(Hiding(item="d"))
    assert "Starting afresh" in run(f"{command} -o lists.csv").err
    run(f"{command} -o fresh.csv")
    assert Path("lists.csv").read_bytes() == Path("fresh.csv").read_bytes() and hidden() == []


@pytest.mark.parametrize("damage", [lambda text: text[:-9], lambda text: text.replace(b'"cy"', b'"xx"')])
def test_a_damaged_chunk_is_made_again(run, interrupt, damage):
    run("batch shop.whyrec -o whole.csv")
    interrupt(BATCH)
    CHECKPOINT.write_bytes(damage(CHECKPOINT.read_bytes()))
    assert "made 2 of the 7" in run(BATCH).err
    assert Path("lists.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_call_lists_resume_at_either_step(run, interrupt, marketplace):
    whyrec.fit(**marketplace["wholesale"], sources=["popular", "reorder"]).save("trade.whyrec")
    command = "batch trade.whyrec --worth --offer both -k 2 --top 9 --by owner --format csv --workers 1 -o"
    run(f"{command} whole")
    interrupt(f"{command} calls", "Valuing accounts")
    interrupt(f"{command} calls", "Making lists")
    assert names_in("calls") == [".lists.resume"]
    told = run(f"{command} calls").err
    assert told.count("Resuming") == 2 and "made 4 of the 9" in told
    whole, resumed = ({file.name: file.read_bytes() for file in Path(name).iterdir()} for name in ("whole", "calls"))
    assert resumed == whole


@on_posix
def test_erasure_deletes_what_a_killed_run_left(run, apps):
    apps.save("apps.whyrec")
    for folder in ("out", "temp"):
        Path(folder).mkdir()
    command = [sys.executable, "-c", KILLED_MIDWAY, "batch", "apps.whyrec", "-k", "1", "--workers", "1"]
    subprocess.run([*command, "-o", "out/lists.xlsx"], check=False, env=os.environ | {"TMPDIR": "temp"})
    assert apps.users[0] in Path("out/.lists.xlsx.resume").read_text() and names_in("temp") == []
    assert "Cleared away an interrupted batch" in run(f"forget apps.whyrec {apps.users[0]}").err
    assert names_in("out") == [] and not list(Path().glob("*.batch"))


@on_posix
def test_erasure_clears_a_folder_of_call_lists_and_names_a_running_batch(run, interrupt):
    assert f"kept in {CHECKPOINT.resolve()}" in interrupt(BATCH)
    with pytest.raises(KeyboardInterrupt), resuming(Path("shop.whyrec"), Path("calls"), print, True) as checkpoint:
        list(checkpoint.step("key", 1, lambda done: [["ann"]]))
        assert "calls is running" in run("forget shop.whyrec ann").err
        raise KeyboardInterrupt
    assert not CHECKPOINT.exists() and names_in("calls") == [".lists.resume"]
    assert "running" not in run("forget shop.whyrec ann").err and names_in("calls") == []


def test_a_run_that_erasure_could_not_find_says_so(tmp_path):
    told = []
    with resuming(tmp_path / "absent" / "shop.whyrec", tmp_path / "lists.csv", told.append):
        assert "`whyrec forget` will not find" in told[0]


def test_a_mistake_leaves_nothing_behind(run):
    assert run(f"{BATCH} --exclude nothing").code == run("batch shop.whyrec --by nothing -o calls").code == 2
    assert names_in(".") == ["data", "shop.whyrec"]


def test_no_file_of_a_folder_is_replaced_until_all_are_whole(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_tables({tmp_path / "a.csv": [[1]], tmp_path / "b.csv": ([1 / 0] for _ in "x")}, {"n": int})
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.csv": "old"}


@on_posix
def test_a_full_disk_is_a_sentence_for_parquet_too(tmp_path):
    outcome = subprocess.run([sys.executable, "-c", NO_ROOM], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "DataError: Cannot write full.parquet: File too large" in outcome.stderr
    assert not [name for name in names_in(tmp_path) if "full" in name]


@on_posix
def test_two_runs_to_one_output_take_turns(tmp_path):
    model, output, waiting = tmp_path / "shop.whyrec", tmp_path / "lists.csv", Event()

    def second():
        with resuming(model, output, lambda words: waiting.set()) as checkpoint:
            return output.read_text(), list(checkpoint.step("key", 1, lambda done: [["second"]]))

    with ThreadPoolExecutor() as pool, resuming(model, output, print) as checkpoint:
        list(checkpoint.step("key", 1, lambda done: [["first"]]))
        later = pool.submit(second)
        assert waiting.wait(60)
        output.write_text("whole")
    assert later.result() == ("whole", [["second"]]) and names_in(tmp_path) == ["lists.csv"]


def test_a_fingerprint_ignores_caches_and_gives_up_on_what_is_opaque(apps, partners, tmp_path):
    for model in (apps, partners):
        model.save(tmp_path / "model.whyrec")
        used, unused = (whyrec.load(tmp_path / "model.whyrec") for _ in range(2))
        used.recommend(user=used.users[0])
        assert fingerprint(used.engine) == fingerprint(unused.engine) is not None
    values = [1, 1.0, "1", [1], [[1]], [[], 1], {1}, {1: 1}, whyrec.Query(), whyrec.Query(k=10)]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint([object()]) is fingerprint(lambda: 1) is None
