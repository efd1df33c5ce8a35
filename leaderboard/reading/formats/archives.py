"""Taking files out of zip, gzip and tar, within the limits and without touching the disk."""

import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from isal import igzip

from leaderboard.reading.limits import Limits
from leaderboard.reading.refusal import listing, printable, refusal, reporting_damage
from leaderboard.reading.upload import SMALL, File, Upload

_JUNK = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/.]|~\$|(?:thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
_ASIDES = re.compile(
    r"(?:^|/)(?:(?:readme|licen[cs]e|metadata|description|requirements)(?:\.\w+)?|[^/]*\.(?:md|pdf|py|ipynb|sh|log|docx))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unpacked:
    files: list[File]
    notes: list[str]
    is_archive: bool
    """Whether the upload was a zip or tar, whose members have names of their own."""

    def only(self) -> File:
        if len(self.files) > 1:
            names = listing([file.name for file in self.files], 20)
            raise refusal(f"the archive holds {len(self.files)} files: {names}; send one at a time")
        return self.files[0]


def unpack(upload: Upload | File, limits: Limits) -> Unpacked:
    """The files in an upload: itself, unless it is compressed or an archive."""
    file = upload.as_file()
    limits.check("upload_bytes", file.size)
    unpacker = Unpacker(limits)
    files = list(unpacker.files(file, 1))
    if not files:
        raise refusal("the archive is empty; add the file to it and send it again")
    asides = [file.name for file in files if _ASIDES.search(file.name)]
    notes = []
    if 0 < len(asides) < len(files):
        files = [file for file in files if file.name not in asides]
        notes.append(f"ignored {listing(asides)} in the archive")
    return Unpacked(files, notes, unpacker.members > 0)


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_eval(file: File) -> bool:
    """Inspect's log is a zip, and is read as one file. Its first member's name is at byte 30."""
    start = file.read(60)
    return is_zip(start) and (file.suffix == ".eval" or start[30:].startswith((b"_journal/", b"header.json")))


class Unpacker:
    """Counts bytes and members over every level, so that nesting does not multiply the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._bytes = 0
        self.members = 0

    def files(self, file: File, depth: int) -> Iterator[File]:
        with reporting_damage("the archive is damaged or cut off", "make it again"):
            inner = self._inside(file)
        if inner is None:
            yield file
            return
        self._limits.check("archive_depth", depth)
        for each in inner:
            yield from self.files(each, depth + 1)

    def _inside(self, file: File) -> list[File] | None:
        start = file.read(263)
        if start.startswith(b"\x1f\x8b"):
            return [self._measured(re.sub(r"(?i)\.gz(?:ip)?$", "", file.name), partial(_gunzipped, file))]
        if start[257:] in (b"ustar\0", b"ustar "):
            members = self._untar(file)
        elif is_zip(start) and not is_eval(file) and not self._is_document(data := file.read()):
            members = self.unzip(data)
        else:
            return None
        return [member for member in members if not _JUNK.search(member.name)]

    def _open_zip(self, data: bytes) -> zipfile.ZipFile:
        # Counted before the directory is parsed, which for a million members takes seconds.
        self._limits.check("archive_members", data.count(b"PK\x01\x02"))
        return zipfile.ZipFile(io.BytesIO(data))

    def _is_document(self, data: bytes) -> bool:
        return not {"[Content_Types].xml", "META-INF/manifest.xml"}.isdisjoint(self._open_zip(data).namelist())

    def unzip(self, data: bytes, wanted: Callable[[str], object] = bool) -> Iterator[File]:
        archive = self._open_zip(data)
        files = (member for member in archive.infolist() if not member.filename.endswith(("/", "\\")))
        members = [member for member in files if wanted(_member_name(member.filename))]
        self._limits.check("unpacked_bytes", sum(member.file_size for member in members))
        self._spend(0, len(members))
        for member in members:
            if member.flag_bits & 1:
                raise refusal("the archive has a password; make it again without one")
            # zipfile cannot bound the output of its other methods.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise refusal("the zip is not compressed with Deflate; make it again with the default method")
            yield self._measured(_member_name(member.filename), partial(archive.open, member))

    def _measured(self, name: str, opened: Callable[[], IO[bytes]]) -> File:
        """Unpack it once, so that its size is known and any damage shows now. Only a small upload is kept unpacked."""
        before, kept = self._bytes, []
        with opened() as stream:
            while chunk := stream.read(2**20):
                self._spend(len(chunk), 0)
                if self._bytes <= SMALL:
                    kept.append(chunk)
        if self._bytes <= SMALL:
            return Upload(name, b"".join(kept)).as_file()
        return File(name, self._bytes - before, opened)

    def _untar(self, file: File) -> Iterator[File]:
        with file.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                self._spend(member.size if member.issparse() else 0, 1)
                if member.isfile() and (content := archive.extractfile(member)):
                    yield Upload(
                        _member_name(member.name), content.read(min(member.size, self._limits.unpacked_bytes))
                    ).as_file()

    def _spend(self, size: int, members: int) -> None:
        self._bytes += size
        self.members += members
        self._limits.check("archive_members", self.members)
        self._limits.check("unpacked_bytes", self._bytes)


def _gunzipped(file: File) -> Any:
    packed = file.open()
    stream = igzip.open(packed)  # type: ignore[no-untyped-call]
    stream.myfileobj = packed  # which makes it close that too
    return stream


def _member_name(name: str) -> str:
    return printable(str(PurePosixPath(name.replace("\\", "/")))[-300:])
