"""A benchmark's definition with the files it names, from a folder or a zip. No path reaches outside either."""

import io
import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt

from leaderboard import validation
from leaderboard.benchmarks.definitions.definition import Definition, TaskDefinition
from leaderboard.benchmarks.definitions.parsing import parse
from leaderboard.benchmarks.record.rules import Attachment, Rules
from leaderboard.errors import Invalid, Wording, as_key, suggestion
from leaderboard.files import Limits, Upload
from leaderboard.reading.formats.archives import Unpacker
from leaderboard.reading.formats.text import to_text
from leaderboard.reading.refusal import Refused, printable, reporting_damage

DEFINITION = "benchmark.toml"
IMAGE_TYPES = {f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp")}
IMAGE_TYPES |= {".jpg": "image/jpeg", ".svg": "image/svg+xml"}
_MOST_MEMBERS = 100_000


@dataclass(frozen=True)
class Bundle:
    definition: Definition
    files: Mapping[str, bytes]
    wording: Wording = as_key
    """What messages call the keys. A form calls them by its fields' labels."""
    suggested_shares: Collection[str] = ()
    """The tasks whose private share was only filled in by the form. A split column in their gold goes before it."""
    stored: Callable[[Attachment], Iterable[bytes]] = lambda _: ()
    """Reads a file that an earlier bundle brought."""

    @property
    def is_file(self) -> bool:
        """Whether it came as benchmark.toml, and not from the form."""
        return self.wording is as_key

    def holds(self, path: str) -> bool:
        return inside(path) in self.files

    def file(self, path: str) -> Upload:
        if (found := inside(path)) not in self.files:
            raise Invalid(f'{DEFINITION} names "{path}", which is not in its folder; {suggestion(found, self.files)}')
        return Upload(path if self.is_file else posixpath.basename(path), self.files[found])

    def attached(self, attachment: Attachment) -> Upload:
        sent = (each for each in self.files.values() if attachment_of(attachment.name, each) == attachment)
        return Upload(attachment.name, next(sent, None) or b"".join(self.stored(attachment)))

    def rules(self, earlier: Sequence[Rules] = ()) -> Rules:
        """With the files that they offer. One that the bundle lacks stays as it was in the latest `earlier` rules."""
        definition, rules = self.definition, self.definition.rules(earlier)
        stored = {each.name: each for last in earlier[-1:] for each in (*last.images, *last.files)}
        files = [self._attachment(path, _base_name(path), stored) for path in definition.files]
        if twice := [name for name, count in Counter(each.name for each in files).items() if count > 1]:
            raise Invalid(f'two of the files for teams are named "{twice[0]}"; rename one')
        description = definition.description
        if path := definition.description_file:
            description = _relocated(self._text("description", path), path, lambda name: name in self.files)
        shown = [path for path in image_paths(description) if self.holds(path) or path in stored]
        found: dict[str, object] = {
            "description": description,
            "files": tuple(files),
            "images": tuple(self._attachment(path, path, stored) for path in shown),
        }
        if definition.terms_file:
            found["terms"] = self._text("terms", definition.terms_file)
        for task in (task for task in definition.tasks if task.sample):
            rules = rules.with_tasks([rules.task(task.slug)], sample=self._sample(task, earlier))
        return rules.model_copy(update=found)

    def _attachment(self, path: str, name: str, stored: Mapping[str, Attachment]) -> Attachment:
        return stored[name] if name in stored and not self.holds(path) else attachment_of(name, self.file(path).data)

    def _sample(self, task: TaskDefinition, earlier: Sequence[Rules]) -> Attachment:
        assert task.sample
        tasks = [each for last in earlier[-1:] for each in last.tasks]
        # Its own goes before another task's of the same name. In a draft, the slug may have changed.
        tasks.sort(key=lambda each: each.slug == task.slug)
        stored = {each.sample.name: each.sample for each in tasks if each.sample}
        return self._attachment(task.sample, _base_name(task.sample), stored)

    def _text(self, key: str, path: str) -> str:
        if not self.is_file:
            raise Invalid(f"{self.wording(key)} holds only the name of a file; paste the file's text into it")
        return validation.text(to_text(self.file(path).data), path, 200_000)


def _base_name(path: str) -> str:
    return posixpath.basename(inside(path))


def attachment_of(name: str, content: bytes) -> Attachment:
    return Attachment(
        name=validation.name(name, "a file's name"), digest=sha256(content).hexdigest(), size=len(content)
    )


def image_path(address: str) -> str | None:
    """Where an image of a description is in the benchmark's folder, if it could be there."""
    path = posixpath.normpath(unquote(address))
    is_inside = not re.search(r"^/|^\.\.|[:\\\0]", path)
    return path if is_inside and posixpath.splitext(path)[1].lower() in IMAGE_TYPES else None


def image_addresses(markdown: str) -> list[str]:
    parts = (part for block in MarkdownIt().parse(markdown) for part in block.children or ())
    return list(dict.fromkeys(str(part.attrs["src"]) for part in parts if part.type == "image"))


def image_paths(markdown: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(image_path, image_addresses(markdown)))))


def _relocated(markdown: str, path: str, exists: Callable[[str], bool]) -> str:
    """The Markdown of a file, with the images that lie where it says addressed from the benchmark's folder instead."""
    folder = posixpath.dirname(inside(path))
    moved: dict[str, str] = {}
    for address in image_addresses(markdown) if folder else ():
        if (image := image_path(posixpath.join(folder, address))) and exists(image):
            moved |= dict.fromkeys((address, unquote(address)), quote(image))
    if not moved:
        return markdown
    # An address follows "](", or "]:" where it is given apart.
    pattern = rf"(\][(:]\s*<?)({'|'.join(map(re.escape, moved))})(?=[\s)>]|$)"
    return re.sub(pattern, lambda found: found[1] + moved[found[2]], markdown)


def _is_folder(path: str) -> Invalid:
    return Invalid(f'{DEFINITION}: "{path}" is a folder; name the files in it or, for teams, a zip of it')


def _outside(path: str) -> Invalid:
    return Invalid(f'{DEFINITION}: "{path}" is outside the benchmark\'s folder; copy the file into it')


def inside(path: str) -> str:
    normal = posixpath.normpath(path.replace("\\", "/"))
    if normal.split("/")[0] in ("", "..") or PureWindowsPath(path).drive or "\0" in path:
        raise _outside(path)
    return normal


def _named(definition: Definition) -> list[str]:
    paths = [path for task in definition.tasks for path in (*task.paths, task.sample)]
    paths += [*definition.files, definition.terms_file, definition.description_file]
    paths += image_paths(definition.description)
    return list(dict.fromkeys(inside(path) for path in paths if path))


def _images_of_description(definition: Definition, files: Mapping[str, bytes]) -> list[str]:
    """Where the images of a description's file may be: beside that file, or in the benchmark's folder."""
    path = definition.description_file
    if not path or inside(path) not in files:
        return []
    markdown = to_text(files[inside(path)])
    return image_paths(_relocated(markdown, path, lambda _: True)) + image_paths(markdown)


def pack(location: Path) -> bytes:
    """Zip a definition and the files that it names, and nothing else of its folder."""
    toml = location / DEFINITION if location.is_dir() else location
    if not toml.is_file():
        raise Invalid(f"there is no {toml}")
    if toml.suffix.lower() == ".zip":
        return toml.read_bytes()
    folder = toml.parent.resolve()
    content = toml.read_bytes()
    definition = parse(content)
    files = _in_folder(folder, _named(definition))
    files |= _in_folder(folder, _images_of_description(definition, files))
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, data in ({DEFINITION: content} | files).items():
            archive.writestr(path, data)
    return out.getvalue()


def _in_folder(folder: Path, paths: Iterable[str]) -> dict[str, bytes]:
    found = {}
    for path in paths:
        if not (file := (folder / path).resolve()).is_relative_to(folder):
            raise _outside(path)
        if file.is_dir():
            raise _is_folder(path)
        if file.is_file():
            found[path] = file.read_bytes()
    return found


def unpack(content: bytes, limits: Limits) -> Bundle:
    """Read a zipped folder in memory: nothing is written to disk, and only the named files are unpacked."""
    # The folder may hold a repository or thousands of runs besides, and those count towards no limit.
    unpacker = Unpacker(replace(limits, archive_members=max(limits.archive_members, _MOST_MEMBERS)))
    try:
        with reporting_damage("this is not a zip that can be read", f"zip the folder that holds {DEFINITION}"):
            found = list(unpacker.unzip(content, _is_definition))
        if len(found) != 1:
            raise Invalid(f"the zip must hold one {DEFINITION}, and it holds {len(found)}")
        definition, prefix = parse(found[0].read()), found[0].name.removesuffix(DEFINITION)
        with reporting_damage("the zip is damaged", "make it again"):
            files = _in_zip(unpacker, content, prefix, _named(definition))
            files |= _in_zip(unpacker, content, prefix, _images_of_description(definition, files))
        return Bundle(definition, files)
    except Refused as refused:
        raise Invalid(refused.problems[0].message) from None


def _in_zip(unpacker: Unpacker, content: bytes, prefix: str, paths: Sequence[str]) -> dict[str, bytes]:
    named = {printable(prefix + path): path for path in paths}
    folders: set[str] = set()

    def is_named(name: str) -> bool:
        folders.update(map(str, PurePosixPath(name).parents))
        return name in named

    found = {named[each.name]: each.read() for each in unpacker.unzip(content, is_named)} if named else {}
    for name, path in named.items():
        if posixpath.normpath(name) in folders:
            raise _is_folder(path)
    return found


def _is_definition(name: str) -> bool:
    return posixpath.basename(name) == DEFINITION and "__MACOSX/" not in name
