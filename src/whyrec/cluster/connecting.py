"""Join a cluster, and leave it."""

import asyncio
import logging
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from ssl import SSLError
from typing import Any

from whyrec.cluster.roll import SILENCE, Roll
from whyrec.cluster.waiting import aside
from whyrec.errors import ClusterError
from whyrec.runtime.backend import working_with

CONNECT_WAIT = 4  # seconds
_LOGGERS = ("distributed", "distributed.client", "distributed.gc", "tornado", "tornado.application")
_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})/?", re.ASCII)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """In this block, `fit`, `evaluate` and batches do their heavy steps on the Dask cluster with this scheduler.

    With None they stay on this machine. Leaving the block cancels whatever is unfinished.

    Read a batch inside the block. The workers read partitioned Parquet, count pairs, run ALS and make lists. Only that
    Parquet needs a shared file system, with the same absolute paths. A model with a remote source is refused.

    A lost worker's jobs run again elsewhere. `ClusterError` is raised if no scheduler or worker answers within 5
    seconds, if the last worker is gone for 20, or if the scheduler is silent or a worker paused for 60. It is also
    raised if whyrec's code, Python's minor version, Dask, Numba, NumPy, Polars or SciPy differ there.

    A `tls://` address takes its certificates from `distributed.comm.tls` in Dask's config. whyrec writes no data on the
    workers. To keep Dask from spilling any, set `target` and `spill` to false under `distributed.worker.memory`.
    """
    if address is None:
        yield
        return
    address = _checked(address)
    try:
        import dask
        import distributed  # noqa: F401
    except ImportError:
        raise ClusterError("A cluster needs Dask. Install it with pip install 'whyrec[cluster]'.") from None
    from whyrec.cluster.dask_backend import DaskBackend

    with _quietly(), dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        client = _connect(address)
        backend = DaskBackend(client, roll := Roll(client, address))
        try:
            roll.begin()
            with working_with(backend):
                yield
        finally:
            backend.dismissed = True
            wait([aside(client.close)], CONNECT_WAIT)  # the scheduler then drops all that this client gave it


def _checked(address: object) -> str:
    """The message does not quote it, since a URL in the wrong place may hold a password."""
    match = _ADDRESS.fullmatch(address.strip()) if isinstance(address, str) else None
    if not match or not 0 < int(match[1]) < 2**16:
        raise ClusterError(
            "That is not a cluster's address. Give its scheduler's, as tcp://HOST:PORT or tls://HOST:PORT. "
            "`dask scheduler` prints it, and its usual port is 8786."
        )
    return match[0].rstrip("/")


def _connect(address: str) -> Any:
    from distributed import Client, Security

    try:
        security: Any = Security()
        connection = security.get_connection_args("client")
    except (OSError, ValueError) as error:
        raise ClusterError(f"Dask's TLS settings cannot be used: {error}. Check the files that they name.") from None
    if address.startswith("tls:") and not security.tls_ca_file:
        raise ClusterError("A tls:// address needs certificates. Name them in Dask's config: distributed.comm.tls.")
    if security.require_encryption and not address.startswith("tls:"):
        raise ClusterError("Dask's config requires encryption. Give an address that starts with tls://.")
    try:
        # A client that meets another kind of server is slow to give up, and complains when it is collected.
        aside(lambda: asyncio.run(_greet(address, connection))).result(CONNECT_WAIT + 1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Mismatched versions")  # those that matter are checked next
            return Client(address, timeout=SILENCE, set_as_default=False, name="whyrec")
    except Exception as error:
        if _is_about_tls(error):
            raise ClusterError(
                f"The TLS connection to {address} failed. "
                "Check that the scheduler uses TLS, and the certificates under distributed.comm.tls in Dask's config."
            ) from None
        raise ClusterError(
            f"No Dask scheduler answers at {address}. "
            "Check that `dask scheduler` runs there, and give the address that it prints, not its dashboard's."
        ) from None


async def _greet(address: str, connection: dict[str, Any]) -> None:
    from distributed import rpc

    async with asyncio.timeout(CONNECT_WAIT), rpc(address, timeout=CONNECT_WAIT, connection_args=connection) as peer:
        if (await peer.identity())["type"] != "Scheduler":
            raise ConnectionError(address)


def _is_about_tls(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, SSLError) or _is_about_tls(error.__cause__ or error.__context__))


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs a traceback for each fault, which whyrec either outlasts or puts in a sentence."""
    loggers = [logging.getLogger(name) for name in _LOGGERS]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    try:
        yield
    finally:
        for logger, (handlers, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate
