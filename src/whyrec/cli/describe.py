"""`whyrec describe`."""

from whyrec.cli.query_options import AsJson, ModelPath
from whyrec.cli.stored import current


def describe(model: ModelPath, as_json: AsJson = False) -> None:
    """The model in brief: weights, links and a decision tree."""
    from whyrec.cli.terminal import note, print_json, say

    description = current(model).describe()
    if as_json:
        print_json(description.to_dict())
        return
    for title, lines in description.sections():
        say(title, "bold")
        for line in lines:
            say(f"  {line}")
        say()
    note(description.notes)
