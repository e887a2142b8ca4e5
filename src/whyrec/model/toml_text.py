"""Lines of TOML in which users' text stays text. The standard library only reads the format."""

import re
import textwrap
from collections.abc import Mapping
from datetime import date

from whyrec.drawing import printable

_WIDTH = 118


def comment(words: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(printable(" ".join(words.split())), _WIDTH, break_long_words=False)]


def assignment(key: str, value: object, remark: str = "") -> str:
    return f"{_key(key)} = {written(value)}" + f"  # {printable(' '.join(remark.split()))}" * bool(remark)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else written(key)


def written(value: object) -> str:
    if isinstance(value, str):
        return f'"{"".join(map(_escaped, value))}"'
    if isinstance(value, Mapping):
        return f"{{ {', '.join(assignment(key, part) for key, part in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    return value.isoformat() if isinstance(value, date) else str(value).lower()


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08X}"
