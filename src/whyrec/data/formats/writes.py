"""Which Parquet parts one program wrote in one go. Those cannot overlap, but two writes may, as any two exports."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from whyrec.data.raw import RawTable

# As in part-00000-1f3a.c000.snappy, part.0, data_0, 0000001f and an id of 32 hex digits with a number.
PART = re.compile(r"part[-.]\d[\w.-]*|data_\d{1,4}|0000[\da-f]{4}|[\da-f]{32}-\d+", re.ASCII)
_FIRST = re.compile(r"(?:part[-.]|data_)?0+(?:[-.].*)?")  # programs count from 0, and people from 1
_WRITE_ID = re.compile(r"[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}", re.ASCII)


def by_write(parts: Sequence[RawTable], names: Sequence[str]) -> list[list[RawTable]]:
    """`names` are those of all the files, the empty ones too."""
    numbered = {path.parent for path in map(PurePosixPath, names) if _FIRST.fullmatch(path.stem)}
    writes: dict[object, list[RawTable]] = {}
    for part in parts:
        path = PurePosixPath(part.origin)
        if write_id := _WRITE_ID.search(path.stem):
            write: object = (write_id[0], *(folder for folder in path.parent.parts if "=" not in folder))
        else:
            write = path.parent if path.parent in numbered and PART.fullmatch(path.stem) else path
        writes.setdefault(write, []).append(part)
    return list(writes.values())


def may_overlap(writes: Sequence[Sequence[RawTable]]) -> bool:
    """Rows' hashes can rule it out in a fraction of the memory that comparing the rows takes."""
    if len(writes) < 2:
        return False
    frames = [[part.frame.drop(part.labels) for part in own] for own in writes]
    if any(frame.schema != frames[0][0].schema for own in frames for frame in own):
        return True
    hashes = np.concatenate([pl.concat(frame.hash_rows() for frame in own).unique().to_numpy() for own in frames])
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())
