"""A benchmark's definition with the files it names, from a folder or a zip. No path reaches outside either."""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from leaderboard.benchmarks.definition import Definition, parse
from leaderboard.errors import Invalid, Wording, as_key, suggestion
from leaderboard.files import Limits, Upload
from leaderboard.formats.archives import Unpacker
from leaderboard.formats.refusal import Refused, printable, reporting_damage

DEFINITION = "benchmark.toml"
_MOST_MEMBERS = 100_000


@dataclass(frozen=True)
class Bundle:
    definition: Definition
    files: Mapping[str, bytes]
    wording: Wording = as_key
    """What messages call the keys. A form calls them by its fields' labels."""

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
    # The folder may hold a repository or thousands of runs besides, and those count towards no limit.
    unpacker = Unpacker(replace(limits, archive_members=max(limits.archive_members, _MOST_MEMBERS)))
    try:
        with reporting_damage("this is not a zip that can be read", f"zip the folder that holds {DEFINITION}"):
            found = list(unpacker.unzip(content, _is_definition))
        if len(found) != 1:
            raise Invalid(f"the zip must hold one {DEFINITION}, and it holds {len(found)}")
        definition, prefix = parse(found[0].data), found[0].name.removesuffix(DEFINITION)
        named = {printable(prefix + path): path for path in _named(definition)}
        with reporting_damage("the zip is damaged", "make it again"):
            return Bundle(definition, {named[each.name]: each.data for each in unpacker.unzip(content, named.get)})
    except Refused as refused:
        raise Invalid(refused.problems[0].message) from None


def _is_definition(name: str) -> bool:
    return posixpath.basename(name) == DEFINITION and "__MACOSX/" not in name
