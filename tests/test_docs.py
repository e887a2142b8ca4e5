"""The manual's examples run.

Each page runs from top to bottom in a folder of its own that holds `demo/`, as `whyrec demo --save demo`
writes it. See CONTRIBUTING.md for what each kind of block does.
"""

import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from json import loads
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from whyrec.cli import main
from whyrec.errors import ConfigError
from whyrec.options import parse
from whyrec.sources.registry import source_kinds
from whyrec.training.config import Config

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"\s*(?:\.venv/bin/)?whyrec\s(.*)")
SAVE_DEMO = ["demo", "--save", "demo"]  # run once, for all pages

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass(frozen=True)
class Block:
    language: str
    title: str | None  # the file that it writes
    text: str
    line: int


def read(page: Path) -> str:
    return page.read_text(encoding="utf-8")


def blocks(page: Path) -> Iterator[Block]:
    text = read(page)
    for fence in FENCE.finditer(text):
        indent, language, options, body = fence.groups()
        title = re.search(r'title="([^"]+)"', options)
        body = "".join(line.removeprefix(indent) for line in body.splitlines(keepends=True))
        yield Block(language, title and title[1], body, text.count("\n", 0, fence.start()) + 1)


def run_whyrec(arguments: list[str]) -> None:
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ending:
        patch.setattr(sys, "argv", ["whyrec", *arguments])
        main()
    assert not ending.value.code, f"`whyrec {shlex.join(arguments)}` failed"


def check_config(text: str) -> None:
    config = parse(Config, tomllib.loads(text), ConfigError)
    kinds = source_kinds()
    assert {*(config.sources or ()), *config.weights, *config.settings} <= {*kinds, "default"}
    for name, settings in config.settings.items():
        parse(kinds[name].Settings, settings, ConfigError)


def run_block(page: Path, block: Block, names: dict[str, Any]) -> None:
    if block.title:
        Path(block.title).parent.mkdir(parents=True, exist_ok=True)
        Path(block.title).write_text(block.text, encoding="utf-8")
    match block.language:
        case "python":  # padded, so that a traceback gives the page's own line
            exec(compile("\n" * block.line + block.text, str(page), "exec"), names)
        case "sh":
            for line in block.text.replace("\\\n", " ").splitlines():
                command = COMMAND.fullmatch(line)
                if command and (arguments := shlex.split(command[1], comments=True)) != SAVE_DEMO:
                    run_whyrec(arguments)
        case "toml" if block.title == "pyproject.toml":
            tomllib.loads(block.text)
        case "toml":
            check_config(block.text)
        case "json":
            loads(block.text)


@pytest.fixture(scope="session")
def saved_demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("docs")
    with chdir(folder):
        run_whyrec(SAVE_DEMO)
    return folder


@every_page
def test_examples_run(page: Path, saved_demo: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(saved_demo, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    module = ModuleType("docs_page")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # dataclasses and Pydantic look for it
    for block in blocks(page):
        try:
            run_block(page, block, vars(module))
        except Exception as error:
            error.add_note(f"In the block at {page.name}:{block.line}")
            raise


def test_readme_lists_every_page() -> None:
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


def test_the_manual_stays_short() -> None:
    assert sum(len(read(page).split()) for page in PAGES) <= 28_000
