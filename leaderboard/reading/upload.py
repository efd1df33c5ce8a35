"""A file as it was sent, and a file that is read as a stream."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any

SMALL = 24 * 2**20
"""A file of up to so many bytes is kept in memory while it is read, which spares unpacking and decoding it again."""


class _Reader(io.RawIOBase):
    """One of several that read the same stream, each from its own place."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._place = stream, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._stream.seek(self._place)
        self._place = self._stream.seek(offset, whence)
        return self._place

    def readinto(self, buffer: Any) -> int:
        self._stream.seek(self._place)
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)


@dataclass(frozen=True)
class File:
    """One on disk or in an archive is never in memory as a whole, unless its format needs that."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @classmethod
    def of_stream(cls, name: str, stream: IO[bytes]) -> "File":
        """The stream must stay open for as long as the file is used."""
        return cls(name, stream.seek(0, io.SEEK_END), lambda: io.BufferedReader(_Reader(stream), 2**16))

    def as_file(self) -> "File":
        return self

    def digest(self) -> str:
        digest = hashlib.sha256()
        with self.open() as stream:
            while chunk := stream.read(2**20):
                digest.update(chunk)
        return digest.hexdigest()

    def read(self, most: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(most)


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)

    def as_file(self) -> File:
        return File(self.name, len(self.data), lambda: io.BytesIO(self.data))
