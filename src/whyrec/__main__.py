"""`python -m whyrec` is the `whyrec` command."""

from whyrec.cli import main

main()
