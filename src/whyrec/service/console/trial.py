"""The console over several fitted models, with nothing kept afterwards."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from whyrec.evaluation.page import Evaluation
from whyrec.model.model import Model
from whyrec.service import running
from whyrec.service.app import create_app
from whyrec.service.console.saved_evaluation import read_evaluation
from whyrec.service.console.setup import Evaluated, add_console, side_by_side


def serve_trial(models: Mapping[str, Model], data: Path, port: int, announce: Callable[[str], None]) -> None:
    """On loopback, until it is interrupted. `data` has a folder for each model, which is evaluated on request."""
    with ExitStack() as stack:
        folder, services = Path(stack.enter_context(TemporaryDirectory(prefix="whyrec-demo-"))), {}
        for name, model in models.items():
            model.save(path := folder / f"{name}.whyrec")
            evaluated = stack.enter_context(evaluating(data / name, folder / f"{name}.json"))
            services[name] = add_console(create_app(path), evaluated)
        running.serve_locally(side_by_side(services), port, announce)


@contextmanager
def evaluating(data: Path, output: Path) -> Iterator[Evaluated]:
    """It starts at the first look at the Model page, in a process of its own so that the other pages stay quick."""
    with ExitStack() as stack:

        @cache
        def started() -> subprocess.Popen[bytes]:
            command = [sys.executable, "-m", "whyrec", "evaluate", str(data), "--json"]
            with output.open("wb") as file:
                process = stack.enter_context(subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        def evaluated() -> Evaluation | str | None:
            if (status := started().poll()) is None:
                return "The evaluation is running, and takes up to a minute. Its charts will appear here."
            return None if status else read_evaluation(output)

        yield evaluated
