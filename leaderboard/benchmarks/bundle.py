"""A benchmark's definition with the files it names, from a folder or a zip. No path reaches outside either."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from leaderboard.benchmarks.definition import Definition, parse
from leaderboard.errors import Invalid, suggestion
from leaderboard.files import Limits, Upload

DEFINITION = "benchmark.toml"


@dataclass(frozen=True)
class Bundle:
    definition: Definition
    files: Mapping[str, bytes]

    def holds(self, path: str) -> bool:
        return _inside(path) in self.files

    def file(self, path: str) -> Upload:
        if (inside := _inside(path)) not in self.files:
            raise Invalid(f'{DEFINITION} names "{path}", which is not in its folder; {suggestion(inside, self.files)}')
        return Upload(path, self.files[inside])


def _outside(path: str) -> Invalid:
    return Invalid(f'{DEFINITION}: "{path}" is outside the benchmark\'s folder; copy the file into it')


def _inside(path: str) -> str:
    normal = posixpath.normpath(path.replace("\\", "/"))
    if normal.split("/")[0] in ("", "..") or PureWindowsPath(path).drive or "\0" in path:
        raise _outside(path)
    return normal


def _named(definition: Definition) -> list[str]:
    return list(dict.fromkeys(_inside(path) for task in definition.tasks for path in task.paths))


def pack(location: Path) -> bytes:
    """Zip a definition and the files that it names, and nothing else of its folder."""
    toml = location / DEFINITION if location.is_dir() else location
    if not toml.is_file():
        raise Invalid(f"there is no {toml}")
    if toml.suffix.lower() == ".zip":
        return toml.read_bytes()
    folder = toml.parent.resolve()
    content = toml.read_bytes()
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(DEFINITION, content)
        for path in _named(parse(content)):
            if not (file := (folder / path).resolve()).is_relative_to(folder):
                raise _outside(path)
            if file.is_file():
                archive.writestr(path, file.read_bytes())
    return out.getvalue()


def unpack(content: bytes, limits: Limits) -> Bundle:
    """Read a zipped folder in memory: nothing is written to disk, and only the named files are unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read(archive, limits)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError) as error:
        raise Invalid(f"this is not a zip that can be read ({error}); zip the folder that holds {DEFINITION}") from None


def _read(archive: zipfile.ZipFile, limits: Limits) -> Bundle:
    members = {info.filename.replace("\\", "/"): info for info in archive.infolist()}
    found = [name for name in members if posixpath.basename(name) == DEFINITION and "__MACOSX/" not in name]
    if len(found) != 1:
        raise Invalid(f"the zip must hold one {DEFINITION}, and it holds {len(found)}")
    room = limits.unpacked_bytes

    def read(name: str) -> bytes:
        nonlocal room
        # The other methods cannot be unpacked a bounded piece at a time.
        if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Invalid(f"{name} is packed with bzip2 or LZMA; make an ordinary zip")
        with archive.open(members[name]) as member:
            data = member.read(room + 1)
        if (room := room - len(data)) < 0:
            raise Invalid(f"the zip unpacks to more than the limit of {limits.unpacked_bytes:,} bytes")
        return data

    definition = parse(read(found[0]))
    prefix = found[0].removesuffix(DEFINITION)
    return Bundle(definition, {path: read(prefix + path) for path in _named(definition) if prefix + path in members})
