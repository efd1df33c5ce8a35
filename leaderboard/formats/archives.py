"""Taking files out of zip, gzip and tar, within the limits and without touching the disk."""

import gzip
import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from leaderboard.formats.limits import Limits
from leaderboard.formats.refusal import listing, printable, refusal, reporting_damage
from leaderboard.formats.upload import Upload

_JUNK = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^/.]|~\$|(?:thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
_ASIDES = re.compile(
    r"(?:^|/)(?:(?:readme|licen[cs]e|metadata|description|requirements)(?:\.\w+)?|[^/]*\.(?:md|pdf|py|ipynb|sh|log|docx))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unpacked:
    files: list[Upload]
    notes: list[str]
    # Whether the upload was a zip or tar, whose members have names of their own.
    is_archive: bool

    def only(self) -> Upload:
        if len(self.files) > 1:
            names = listing([file.name for file in self.files], 20)
            raise refusal(f"the archive holds {len(self.files)} files: {names}; send one at a time")
        return self.files[0]


def unpack(upload: Upload, limits: Limits) -> Unpacked:
    """The files in an upload: itself, unless it is compressed or an archive."""
    limits.check("upload_bytes", len(upload.data))
    unpacker = Unpacker(limits)
    files = list(unpacker.files(upload, 1))
    if not files:
        raise refusal("the archive is empty; add the file to it and send it again")
    asides = [file.name for file in files if _ASIDES.search(file.name)]
    notes = []
    if 0 < len(asides) < len(files):
        files = [file for file in files if file.name not in asides]
        notes.append(f"ignored {listing(asides)} in the archive")
    return Unpacked(files, notes, unpacker.members > 0)


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Unpacker:
    """Counts bytes and members over every level, so that nesting does not multiply the limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._bytes = 0
        self.members = 0

    def files(self, upload: Upload, depth: int) -> Iterator[Upload]:
        data = upload.data
        with reporting_damage("the archive is damaged or cut off", "make it again"):
            if data.startswith(b"\x1f\x8b"):
                inner = [Upload(re.sub(r"(?i)\.gz(?:ip)?$", "", upload.name), self._gunzip(data))]
            elif data[257:263] in (b"ustar\0", b"ustar "):
                inner = list(self._untar(data))
            elif is_zip(data) and not self._is_document(data):
                inner = list(self.unzip(data))
            else:
                yield upload
                return
        self._limits.check("archive_depth", depth)
        for file in inner:
            if data.startswith(b"\x1f\x8b") or not _JUNK.search(file.name):
                yield from self.files(file, depth + 1)

    def _open_zip(self, data: bytes) -> zipfile.ZipFile:
        # Counted before the directory is parsed, which for a million members takes seconds.
        self._limits.check("archive_members", data.count(b"PK\x01\x02"))
        return zipfile.ZipFile(io.BytesIO(data))

    def _is_document(self, data: bytes) -> bool:
        return not {"[Content_Types].xml", "META-INF/manifest.xml"}.isdisjoint(self._open_zip(data).namelist())

    def unzip(self, data: bytes, wanted: Callable[[str], object] = bool) -> Iterator[Upload]:
        archive = self._open_zip(data)
        files = (member for member in archive.infolist() if not member.filename.endswith(("/", "\\")))
        members = [member for member in files if wanted(_member_name(member.filename))]
        self._spend(sum(member.file_size for member in members), len(members))
        for member in members:
            if member.flag_bits & 1:
                raise refusal("the archive has a password; make it again without one")
            # zipfile cannot bound the output of its other methods.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise refusal("the zip is not compressed with Deflate; make it again with the default method")
            with archive.open(member) as stream:
                yield Upload(_member_name(member.filename), stream.read(member.file_size + 1))

    def _gunzip(self, data: bytes) -> bytes:
        unpacked = io.BytesIO()
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while chunk := stream.read(2**20):
                self._spend(len(chunk), 0)
                unpacked.write(chunk)
        return unpacked.getvalue()

    def _untar(self, data: bytes) -> Iterator[Upload]:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for member in archive:
                self._spend(member.size if member.issparse() else 0, 1)
                if member.isfile() and (stream := archive.extractfile(member)):
                    yield Upload(_member_name(member.name), stream.read(min(member.size, self._limits.unpacked_bytes)))

    def _spend(self, size: int, members: int) -> None:
        self._bytes += size
        self.members += members
        self._limits.check("archive_members", self.members)
        self._limits.check("unpacked_bytes", self._bytes)


def _member_name(name: str) -> str:
    return printable(str(PurePosixPath(name.replace("\\", "/")))[-300:])
