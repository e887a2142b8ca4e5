"""Which whyrec this is. Two installs from a repository may have one version number and different code."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path


@cache
def release() -> str:
    """As in `0.1.0 (code 1f3a9c2e)`."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"), key=Path.as_posix)
    code = hashlib.sha256(b"".join(file.read_bytes().replace(b"\r\n", b"\n") for file in files))
    return f"{version('whyrec')} (code {code.hexdigest()[:8]})"
