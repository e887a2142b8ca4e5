"""API keys and their sessions. The store holds only a hash of each secret, which is long and random."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from secrets import token_hex, token_urlsafe
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from whyrec.errors import ConfigError, suggestion
from whyrec.service.store_database import Database
from whyrec.service.store_errors import ConflictError, MissingError
from whyrec.service.store_removal import remove
from whyrec.service.store_tables import erased, keys, sessions, state

SCOPES = ("read", "write", "admin")
_BY_DIGEST = keys.select().where(keys.c.digest == bindparam("digest"), keys.c.revoked.is_(None))
_IN_SESSION = keys.select().join(sessions, sessions.c.key == keys.c.id).where(keys.c.revoked.is_(None))
_BY_SESSION = _IN_SESSION.where(sessions.c.digest == bindparam("digest"), sessions.c.expires > bindparam("now"))
_KEYED = select(state.c.keyed)


@dataclass(frozen=True)
class Key:
    id: str  # no secret
    name: str | None
    scopes: frozenset[str]
    user: str | None  # the one user or company that it may see and act as
    created: datetime
    revoked: datetime | None

    @property
    def ordered_scopes(self) -> list[str]:
        return [scope for scope in SCOPES if scope in self.scopes]

    def to_dict(self) -> dict[str, Any]:
        times = {"created": self.created.isoformat(), "revoked": self.revoked and self.revoked.isoformat()}
        return {"id": self.id, "name": self.name, "scopes": self.ordered_scopes, "user": self.user, **times}


class Keys:
    def __init__(self, database: Database, digest: Callable[[str], str]) -> None:
        self._database, self._digest = database, digest

    def add(self, scopes: Collection[str], user: str | None = None, name: str | None = None) -> tuple[Key, str]:
        """The key and its secret, which cannot be had again. No scope implies another."""
        for scope in scopes or [""]:
            if scope not in SCOPES:
                raise ConfigError(f"There is no scope {scope!r}. {suggestion(scope, SCOPES)}")
        if user is not None and "admin" in scopes:
            raise ConfigError("An admin key acts on everyone, so it cannot be bound to a user. Leave one of them out.")
        if any(text is not None and not (text.strip() and text.isprintable()) for text in (user, name)):
            raise ConfigError("A key's user and name cannot be blank or hold control characters. Give plain text.")
        id_ = token_hex(4)
        secret = f"whyrec_{id_}_{token_urlsafe(32)}"
        row = {"id": id_, "digest": _hash(secret), "name": name, "owner": user, "created": time.time()}
        with self._database.writing() as writing:
            if user is not None and writing.scalar(erased.select().filter_by(person=self._digest(user))):
                raise ConflictError("This user was erased, so nothing more is kept about them. Use a new id.")
            writing.execute(state.update().values(keyed=True))
            made = writing.execute(keys.insert().values(**row, scopes=" ".join(set(scopes))).returning(keys)).one()
        return _key(made), secret

    def find(self, secret: str) -> Key | None:
        """The key with this secret, unless it was revoked."""
        rows = self._database.read(_BY_DIGEST, {"digest": _hash(secret)})
        return _key(rows[0]) if rows else None

    def open_session(self, id_: str, seconds: float) -> str:
        """A token that stands for the key until it expires or is closed, or the key is revoked."""
        token, now = token_urlsafe(32), time.time()
        with self._database.writing() as writing:
            writing.execute(sessions.delete().where(sessions.c.expires <= now))
            writing.execute(sessions.insert(), {"digest": _hash(token), "key": id_, "expires": now + seconds})
        return token

    def find_session(self, token: str) -> Key | None:
        rows = self._database.read(_BY_SESSION, {"digest": _hash(token), "now": time.time()})
        return _key(rows[0]) if rows else None

    def close_session(self, token: str) -> None:
        with self._database.writing() as writing:
            writing.execute(sessions.delete().filter_by(digest=_hash(token)))

    def recogniser(self) -> Callable[[str], bool]:
        """Tells, without the database, whether a key's or a session's secret was valid at this moment."""
        of_keys = select(keys.c.digest).where(keys.c.revoked.is_(None))
        of_sessions = _IN_SESSION.with_only_columns(sessions.c.digest).where(sessions.c.expires > time.time())
        digests = {row.digest for row in self._database.read(of_keys.union_all(of_sessions))}
        return lambda secret: _hash(secret) in digests

    def required(self) -> bool:
        """Whether a key was ever made. Revoking or erasing the last one must not open the service."""
        return bool(self._database.read(_KEYED)[0][0])

    def all(self) -> list[Key]:
        return [_key(row) for row in self._database.read(keys.select().order_by(keys.c.created))]

    def revoke(self, id_: str) -> None:
        if id_ not in {key.id for key in self.all()}:
            raise MissingError("No key has that id. `whyrec keys list` shows the ids.")
        with self._database.writing() as writing:
            writing.execute(keys.update().filter_by(id=id_).values(revoked=func.coalesce(keys.c.revoked, time.time())))

    def erase(self, writing: Connection, user: str) -> int:
        # Compared here, so that the id stays out of the database's own log of statements.
        own = [row.id for row in writing.execute(select(keys.c.id, keys.c.owner)) if row.owner == user]
        writing.execute(sessions.delete().where(sessions.c.key.in_(own)))
        return remove(writing, keys.delete().where(keys.c.id.in_(own)))


def _hash(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()


def _key(row: Any) -> Key:
    revoked = None if row.revoked is None else datetime.fromtimestamp(row.revoked, UTC)
    created = datetime.fromtimestamp(row.created, UTC)
    return Key(row.id, row.name, frozenset(row.scopes.split()), row.owner, created, revoked)
