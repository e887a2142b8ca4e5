"""The manual's examples run, and it names everything that a user can choose.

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
from typing import Any, get_args

import pytest
from typer.main import get_command

from whyrec.cli import main
from whyrec.cli.app import app
from whyrec.errors import ConfigError
from whyrec.options import Options, parse
from whyrec.query import Query
from whyrec.rules import Rule
from whyrec.sources.registry import source_kinds
from whyrec.training.config import Config

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"\s*(?:\.venv/bin/)?whyrec\s(.*)")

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
                if command := COMMAND.fullmatch(line):
                    run_whyrec(shlex.split(command[1], comments=True))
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
        run_whyrec(["demo", "--save", "demo"])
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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page: Path) -> None:
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCE.sub("", read(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_readme_lists_every_page() -> None:
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in read(PAGES[0])] == []


def option_groups(annotation: Any) -> Iterator[type[Options]]:
    if isinstance(annotation, type) and issubclass(annotation, Options):
        yield annotation
        for field in annotation.model_fields.values():
            yield from option_groups(field.annotation)
    for argument in get_args(annotation):
        yield from option_groups(argument)


def keys(*annotations: Any) -> set[str]:
    return {key for one in annotations for group in option_groups(one) for key in group.model_fields}


def choices() -> dict[str, set[str]]:
    commands = get_command(app).commands
    return {
        "sources": set(source_kinds()),
        "source settings": keys(*(kind.Settings for kind in source_kinds().values())),
        "rules": {g.model_fields["rule"].default for g in option_groups(Rule) if "rule" in g.model_fields},
        "config keys": keys(Config),
        "query fields": keys(Query),
        "commands": {f"whyrec {name}" for name in commands},
        "options": {option.opts[0] for one in commands.values() for option in one.params if option.opts[0][0] == "-"},
    }


@pytest.mark.parametrize("kind", choices())
def test_everything_is_named(kind: str) -> None:
    """As code: a word such as `only` in a sentence does not count."""
    code = [block.text for page in PAGES for block in blocks(page) if block.language != "text"]
    code += [span for page in PAGES for span in re.findall(r"`([^`]+)`", FENCE.sub("", read(page)))]
    manual, names = "\n".join(code), choices()[kind]
    assert names
    assert [n for n in sorted(names) if not re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", manual)] == []
