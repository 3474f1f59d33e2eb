"""A breaking edit, and what the generators of edits share."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Splice:
    """Replaces bytes `start` to `end` of a file."""

    start: int
    end: int
    text: str

    def apply(self, source: bytes) -> bytes:
        return source[: self.start] + self.text.encode() + source[self.end :]


@dataclass(frozen=True)
class Site:
    """One way to break a file. `drift` is a harmless edit of the same bytes, to merge first."""

    kind: str
    name: str
    broken: Splice
    drift: Splice | None = None


@dataclass(frozen=True)
class Mutant:
    kind: str
    where: str
    drift: dict[str, bytes | None]  # None deletes the file
    files: dict[str, bytes | None]

    def identity(self) -> str:
        digest = hashlib.sha256()
        for files in (self.drift, self.files):
            listed = {path: None if text is None else text.hex() for path, text in files.items()}
            digest.update(json.dumps(listed, sort_keys=True).encode())
        return digest.hexdigest()[:16]


def insert(at: int, text: str) -> Splice:
    return Splice(at, at, text)
