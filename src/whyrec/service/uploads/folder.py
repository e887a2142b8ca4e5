"""The uploads beside a model. All that is known of one is on disk, so that any worker can answer for it."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from whyrec.batch.calls.table import free_file_name
from whyrec.data.formats.files import TABLE_SUFFIXES, table_files
from whyrec.runtime.atomic import OWNER_ONLY, OWNER_ONLY_FOLDER, alone_in, replacing
from whyrec.service.freshness import folder_of
from whyrec.service.problems import RefusalError
from whyrec.service.uploads.reading import Findings
from whyrec.service.uploads.settings import Corrections
from whyrec.service.versions import opened
from whyrec.training.config import FILE_NAME
from whyrec.training.report import Origin

MOST_FILES = 60  # a year of weekly exports, and their tables of customers and products
SILENT_SECONDS = 20  # a job whose server has not spoken for so long went down with it
Work = Literal["read", "fit"]


class Job(BaseModel):
    id: str
    work: Work
    heard: float
    task: str = "Starting"
    share: float = 0


class Upload(BaseModel):
    """The files that are being prepared for a fit."""

    name: str  # of its folder
    kept: list[str] = []  # the files that came from the last upload
    corrections: Corrections = Corrections()
    findings: Findings | None = None
    job: Job | None = None
    failure: str | None = None
    doubted: bool = False  # whether the failure is a check's, which the person may overrule
    fitted: bool = False

    def is_source_of(self, origin: Origin) -> bool:
        return Path(origin.data).name == self.name


class Uploads:
    def __init__(self, model: Path, store: str | None) -> None:
        self.model, self.store = model.absolute(), store
        self.root = self.model.with_name(f"{self.model.name}.uploads")
        self._state = self.root / "upload.json"

    def current(self) -> Upload | None:
        try:
            upload = Upload.model_validate_json(self._state.read_bytes())
        except (OSError, ValidationError):
            return None
        if upload.job and time.time() - upload.job.heard > SILENT_SECONDS:
            upload.job, upload.failure = None, "The service stopped before this was finished. Try again."
        return upload

    def folder(self, upload: Upload) -> Path:
        return self.root / upload.name

    def sizes(self, upload: Upload) -> dict[str, int]:
        return {file.name: file.stat().st_size for file in table_files(self.folder(upload))}

    @contextmanager
    def changing(self) -> Iterator[Upload | None]:
        """No other worker changes the upload meanwhile. Call `save` within."""
        try:
            self.root.mkdir(OWNER_ONLY_FOLDER, exist_ok=True)
            with alone_in(self.root):
                yield self.current()
        except OSError as error:
            advice = "Make room on its disk, or start it in a folder that it may write to."
            raise RefusalError(503, f"The service cannot keep the upload: {error.strerror}. {advice}") from None

    def save(self, upload: Upload) -> None:
        with replacing(self._state) as draft:
            draft.write_text(upload.model_dump_json(), encoding="utf-8")

    def add_piece(self, name: str, offset: int, size: int, piece: bytes, most: int) -> None:
        """Part of a file of `size` bytes. It counts once it is whole, in place of any of that name."""
        name = _file_name(name)
        with self.changing() as found:
            upload = idle(found) if found and not found.fitted else self._begun()
            folder = self.folder(upload)
            draft = folder / f".{name}.part"
            for abandoned in {*folder.glob(".*.part")} - {draft}:  # files come one after another
                abandoned.unlink()
            others = [file for file in folder.iterdir() if file.name not in (name, draft.name, FILE_NAME)]
            if size + sum(file.stat().st_size for file in others) > most:
                advice = "Export fewer years or columns."
                raise RefusalError(413, f"The files may have at most {most / 1e6:g} MB together. {advice}")
            if len(others) >= MOST_FILES:
                raise RefusalError(413, f"An upload may have at most {MOST_FILES} files. Remove some.")
            if offset and not draft.exists() and self.sizes(upload).get(name) == offset + len(piece) == size:
                return  # the answer to the last piece was lost on its way
            draft.touch(OWNER_ONLY)
            if offset > draft.stat().st_size or offset + len(piece) > size:
                raise RefusalError(409, f"A part of {name} went missing on the way. Add the file again.")
            with draft.open("r+b") as file:
                file.truncate(offset)
                file.seek(offset)
                file.write(piece)
            if offset + len(piece) == size:
                draft.replace(folder / name)
                self._files_changed(upload, name)

    def remove(self, name: str) -> None:
        with self.changing() as found:
            if name not in self.sizes(upload := idle(found)):
                raise RefusalError(404, "The upload has no such file. Reload the page.")
            (self.folder(upload) / name).unlink()
            self._files_changed(upload, name)

    def discard(self) -> None:
        """The model, and the files that it was fitted on, stay."""
        with self.changing() as upload:
            if upload and not upload.fitted:
                shutil.rmtree(self.folder(idle(upload)), ignore_errors=True)
            self._state.unlink(missing_ok=True)

    def origin(self) -> Origin:
        """Of the model, if there is one."""
        return _origin(self.model)

    def sweep(self) -> None:
        """Delete the uploads that no version of the model was fitted on, but for the one under way."""
        files, upload = [self.model, *folder_of(self.model).glob("*.whyrec")], self.current()
        wanted = {Path(_origin(file).data).name for file in files} | {upload and upload.name}
        for folder in self.root.iterdir():
            if folder.is_dir() and folder.name not in wanted:
                shutil.rmtree(folder, ignore_errors=True)

    def erase(self) -> None:
        """For an erasure. An export cannot be rewritten without one person, and its owner has the original."""
        if self.root.is_dir():
            with self.changing():
                self._state.unlink(missing_ok=True)
                for folder in filter(Path.is_dir, self.root.iterdir()):
                    shutil.rmtree(folder)

    def _begun(self) -> Upload:
        """With the files of the upload that the model was fitted on."""
        upload = Upload(name=f"{time.strftime('%Y-%m-%d')}-{secrets.token_hex(4)}")
        (folder := self.folder(upload)).mkdir(OWNER_ONLY_FOLDER)
        if last := Path(self.origin().data).name:
            for file in table_files(self.root / last):
                _link(file, folder / file.name)
                upload.kept.append(file.name)
        self.save(upload)
        return upload

    def _files_changed(self, upload: Upload, name: str) -> None:
        upload.kept = [own for own in upload.kept if own != name]
        upload.corrections = upload.corrections.model_copy(update={"holds": {}})  # or a new file would go unread
        upload.findings, upload.failure, upload.doubted = None, None, False
        self.save(upload)


def idle(upload: Upload | None) -> Upload:
    if upload is None or upload.fitted:
        raise RefusalError(409, "There is no upload under way. Reload the page, and add your files.")
    if upload.job:
        raise RefusalError(409, "The files are being worked on. Reload the page, and wait or stop that.")
    return upload


def _origin(file: Path) -> Origin:
    return model.report.origin if (model := opened(file, mapped=True)) else Origin()


def _file_name(given: str) -> str:
    """One that stays in its folder, and that the reader takes for a table: never for a config."""
    bare = given[:-3] if given.lower().endswith(".gz") else given
    stem, _, ending = bare.rpartition(".")
    if any(mark in given for mark in "/\\"):
        raise RefusalError(422, "A file's name cannot hold a path. Give the name alone.")
    if f".{ending.lower()}" not in TABLE_SUFFIXES:
        raise RefusalError(422, f"{given[:80]} is not a table. Export it as CSV or Excel, or unpack it if it is a zip.")
    return free_file_name(stem, (ending + given[len(bare) :]).lower(), set())


def _link(file: Path, target: Path) -> None:
    """A file is never changed, only replaced, so two uploads can share it."""
    try:
        target.hardlink_to(file)
    except OSError:
        shutil.copy(file, target)
