"""Write a file and read it back."""

from pathlib import Path

from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset
from whyrec.data.read import read


def read_one(folder: Path, content: str | bytes, name: str = "export.csv", **settings: object) -> Dataset:
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read(path, DataConfig.model_validate(settings))


def read_folder(folder: Path, tables: dict[str, str], **settings: object) -> Dataset:
    for name, content in tables.items():
        (folder / f"{name}.csv").write_text(content, encoding="utf-8")
    return read(folder, DataConfig.model_validate(settings))


def notes(data: Dataset) -> str:
    return "\n".join(data.reading.notes)
