"""A breaking edit, and what the generators of edits share."""

from __future__ import annotations

import difflib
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

    def patch(self, sources: dict[str, bytes]) -> str:
        lines: list[bytes] = []
        for path, text in self.files.items():
            before = self.drift.get(path, sources.get(path)) or b""
            sides = before.splitlines(), (text or b"").splitlines()
            name = path.encode()
            lines += difflib.diff_bytes(difflib.unified_diff, *sides, name, name, n=1, lineterm=b"")
        return b"\n".join(lines[:40]).decode(errors="replace")


def insert(at: int, text: str) -> Splice:
    return Splice(at, at, text)
