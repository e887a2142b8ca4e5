"""The pages of the reference."""

from functools import cache

from manual import columns, commands, python_api, routes, settings, tools

PAGES = {
    "python": python_api.page,
    "commands": commands.page,
    "queries": settings.queries_page,
    "config": settings.config_page,
    "columns": columns.page,
    "sources": settings.sources_page,
    "styles": settings.styles_page,
    "routes": routes.page,
    "tools": tools.page,
}


@cache
def text_of(name: str) -> str:
    return "\n\n".join(filter(None, PAGES[name]())) + "\n"
