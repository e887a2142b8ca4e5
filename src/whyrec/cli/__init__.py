"""The command line: parse, call the library, print."""

import sys
from io import TextIOWrapper

from whyrec.errors import WhyrecError


def main() -> None:
    from whyrec.cli.app import app
    from whyrec.cli.terminal import complain

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="replace")  # a title need not be in the terminal's alphabet
    try:
        app(prog_name="whyrec")
    except WhyrecError as error:
        complain(str(error))
        sys.exit(2)
