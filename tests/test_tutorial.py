"""The tutorial notebook runs in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).resolve().parent.parent / "docs" / "tutorial.ipynb"


class Watching(NotebookClient):
    """Keeps what was shown for a while, and then replaced."""

    def __init__(self, *arguments, **keywords):
        super().__init__(*arguments, **keywords)
        self.updates = []

    def process_message(self, message, *arguments):
        if message["msg_type"] == "update_display_data":
            self.updates.append(message["content"]["data"].get("text/html", ""))
        return super().process_message(message, *arguments)


@pytest.mark.slow
def test_the_tutorial_is_stored_without_outputs_and_draws_its_results(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    client = Watching(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    client.execute()
    pages = ["".join(output.get("data", {}).get("text/html", "") for output in cell.outputs) for cell in code]
    assert all(pages[:-1]) and "the other system, most units" in pages[-2]
    for task in ("Learning from the earlier data", "Making lists", "Ranking for the test"):
        assert any("<progress" in update and task in update for update in client.updates), task
    assert not any("<progress" in page for page in pages)
