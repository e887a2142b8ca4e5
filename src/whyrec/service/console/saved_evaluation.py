"""Read back what `whyrec evaluate --json` printed."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from whyrec.errors import ConfigError
from whyrec.evaluation.page import Evaluation


def read_evaluation(path: Path) -> Evaluation:
    advice = "Write one with `whyrec evaluate DATA --json > FILE`."
    try:
        return TypeAdapter(Evaluation).validate_json(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. {advice}") from None
    except ValidationError:
        raise ConfigError(f"{path} is not an evaluation by this version of whyrec. {advice}") from None
