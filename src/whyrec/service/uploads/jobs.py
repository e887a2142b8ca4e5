"""Read or fit an upload in another process, so that the service keeps answering, and outlives a fit that dies."""

import logging
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from pydantic import ValidationError

from whyrec.service.problems import RefusalError
from whyrec.service.telemetry import log
from whyrec.service.uploads.folder import Job, Uploads, Work, idle
from whyrec.service.uploads.settings import Corrections
from whyrec.service.uploads.worker import News, Order

BEAT_SECONDS = 0.5
COMMAND = [sys.executable, "-P", "-m", "whyrec.service.uploads.worker"]
_DIED = "The work ended unexpectedly, perhaps for lack of memory. Try again, or with a smaller export."


def start(uploads: Uploads, work: Work, corrections: Corrections | None = None, force: bool = False) -> None:
    with uploads.changing() as found:
        upload = idle(found)
        if not uploads.sizes(upload):
            raise RefusalError(409, "The upload has no files. Add your export.")
        if work == "fit" and (upload.findings is None or upload.findings.problem):
            raise RefusalError(409, "The files have not been read to the end. Reload the page, and check the columns.")
        upload.corrections = corrections or upload.corrections
        upload.job = job = Job(id=secrets.token_hex(8), work=work, heard=time.time())
        upload.failure, upload.doubted = None, False
        if work == "read":
            upload.findings = None
        uploads.save(upload)
    folder, stated = uploads.folder(upload), upload.corrections
    order = Order(work=work, folder=folder, corrections=stated, model=uploads.model, store=uploads.store, force=force)
    threading.Thread(target=_watch, args=(uploads, job, order), name="whyrec-upload", daemon=True).start()


def stop(uploads: Uploads) -> None:
    """Whichever worker started the job ends it at its next beat."""
    with uploads.changing() as upload:
        if upload and upload.job:
            upload.job = None
            uploads.save(upload)


def _watch(uploads: Uploads, job: Job, order: Order) -> None:
    """The order goes through a pipe, since a store's URL may hold a password."""
    heard = [News(task=job.task)]
    with suppress(OSError), subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write(order.model_dump_json().encode())
        listener = threading.Thread(target=_listen, args=(process.stdout, heard), daemon=True)
        listener.start()
        while listener.is_alive():
            if not _beat(uploads, job, heard[-1]):
                process.terminate()
            listener.join(BEAT_SECONDS)
    with suppress(RefusalError):
        _finish(uploads, job, heard[-1] if heard[-1].ended else News(failure=_DIED))


def _listen(lines: Iterable[bytes], heard: list[News]) -> None:
    for line in lines:
        with suppress(ValidationError):  # a library may print too
            heard.append(News.model_validate_json(line))


def _beat(uploads: Uploads, job: Job, news: News) -> bool:
    """Whether the job is still wanted."""
    with suppress(RefusalError), uploads.changing() as upload:
        if upload and upload.job and upload.job.id == job.id:
            upload.job = job.model_copy(update={"heard": time.time(), "task": news.task, "share": news.share})
            uploads.save(upload)
            return True
    return False


def _finish(uploads: Uploads, job: Job, news: News) -> None:
    with uploads.changing() as upload:
        if upload and upload.job and upload.job.id == job.id:
            upload.job, upload.failure, upload.doubted = None, news.failure, news.doubted
            upload.findings = news.findings or upload.findings
            upload.fitted = job.work == "fit" and not news.failure
            uploads.save(upload)
            if upload.fitted:
                uploads.sweep()
            log("upload_failed" if news.failure else "upload_done", logging.INFO, work=job.work)
