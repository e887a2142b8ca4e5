"""The site builds with no broken link, and its reference describes all that a user can name."""

import inspect
import re
from pathlib import Path
from typing import get_args

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from pydantic import Field
from typer.main import get_command

import whyrec
from manual import commands, routes
from manual.markup import UNDESCRIBED, classes_in, fields_table
from manual.python_api import MODULES
from manual.reference import PAGES, text_of
from tests.test_documented_names import IMPORTS, MODEL
from whyrec.cli.app import app
from whyrec.options import Options
from whyrec.query import Style
from whyrec.sources.registry import BUILT_IN
from whyrec.training.config import Config

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parent.parent


def sections(page):
    """By heading, the text under it."""
    return dict(re.findall(r"^#+ (.+)\n((?:(?!#+ ).*\n)*)", text_of(page), re.MULTILINE))


def keys(kind):
    inner = [one for field in kind.model_fields.values() for one in classes_in(field.annotation)]
    return set(kind.model_fields).union(*(keys(one) for one in inner if issubclass(one, Options)))


def test_the_site_builds_with_every_link_and_anchor(tmp_path):
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    assert "Model.recommend" in (tmp_path / "reference/python.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES)
def test_everything_has_a_description(page):
    lacking = [
        (head, line) for head, text in sections(page).items() for line in text.split("\n") if UNDESCRIBED in line
    ]
    assert lacking == [], "Give each a docstring, a help text or a Field description."


def test_a_missing_description_is_marked():
    class Tea(Options):
        cups: int = Field(1, description="How many.")
        milk: bool = False

    assert [UNDESCRIBED in row for row in fields_table(Tea).splitlines()[2:]] == [False, True]


def test_every_public_name_is_there():
    promised = {name for names in IMPORTS.values() for name in names.split()}
    members = {name for name, _ in inspect.getmembers(whyrec.Model) if name[0] != "_"} | set(MODEL.split())
    members -= {"engine.sources", *whyrec.Model.__dataclass_fields__}
    assert {*whyrec.__all__, *promised, *(f"Model.{name}" for name in members)} - sections("python").keys() == set()


def test_every_command_and_option_is_there():
    for name, command in commands.walk("whyrec", get_command(app)):
        options = [one.opts[0] for one in command.params if one.opts[0][0] == "-" and not one.hidden]
        assert [option for option in options if option not in sections("commands")[name]] == [], name


def test_every_setting_source_and_style_is_there():
    named = set(re.findall(r"`(\w+)`", text_of("config") + text_of("queries")))
    assert (keys(Config) | keys(whyrec.Query)) - named <= {"rule"}
    for kind in BUILT_IN:
        assert [key for key in keys(kind.Settings) if f"`{key}`" not in sections("sources")[kind.name]] == []
    assert set(get_args(Style)) <= sections("styles").keys()


def test_every_route_is_there():
    for route in routes.small_app().routes:
        if route.path.startswith("/v1/"):
            assert {f"{method} {route.path}" for method in route.methods} <= sections("routes").keys()
        else:
            assert route.path in text_of("routes")


def test_the_guides_import_only_public_names():
    public = {"whyrec": {*whyrec.__all__, "sample"}}
    public |= {module: {path.partition(".")[0] for path in paths.split()} for module, paths in MODULES.items()}
    for page in (ROOT / "docs").glob("*.md"):
        for module, names in re.findall(r"^from (whyrec\S*) import (.+)", page.read_text("utf-8"), re.MULTILINE):
            assert set(names.split(", ")) <= public.get(module, set()), page.name
