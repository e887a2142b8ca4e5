"""Spread connections over the workers. From one socket, whichever wakes first takes a proxy's whole pool, for good."""

import socket
import sys
from typing import Any


def for_workers(listener: socket.socket) -> list[Any]:
    """On Linux each also gets a socket of its own, and the kernel deals connections among them all."""
    if sys.platform != "linux":
        return [listener]
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)  # only now, so that a port in use was refused
    return [listener, _OwnSocket(listener)]


class _OwnSocket:
    """It becomes a new socket in each process that it is sent to."""

    def __init__(self, like: socket.socket) -> None:
        self._place = like.family, like.getsockname()

    def __reduce__(self) -> tuple[object, ...]:
        return _bound, self._place


def _bound(family: socket.AddressFamily, address: Any) -> socket.socket:
    """It listens only once its worker is ready."""
    own = socket.socket(family)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if family == socket.AF_INET6:
        own.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    own.bind(address)
    return own
