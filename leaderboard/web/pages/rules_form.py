"""The form that stands in for benchmark.toml. Its fields are that file's keys; a task's start with its number."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from werkzeug.utils import secure_filename

from leaderboard.benchmarks import definition
from leaderboard.benchmarks.bundle import Bundle
from leaderboard.benchmarks.rules import Rules, Task
from leaderboard.errors import Invalid
from leaderboard.web.api.forms import uploads
from leaderboard.web.pages.forms import field, whole_number

NEW_TASKS = 6
"""How many empty tasks the form offers at once."""


class Field(NamedTuple):
    key: str
    label: str
    hint: str
    kind: str
    """The key's type in JSON Schema, or else time, zone, file, files, lines or paragraphs."""
    default: Any
    choices: dict[str, str] | None = None
    example: str = ""
    fixed: bool = False
    """Whether it is asked only when the benchmark or task is made."""


def _fields(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Field]:
    found = {}
    for key, schema in model.model_json_schema()["properties"].items():
        if key not in without:
            kind = schema.get("kind") or schema.get("anyOf", [schema])[0]["type"]
            more = {name: schema[name] for name in Field._field_defaults if name in schema}
            found[key] = Field(key, schema["title"], schema["description"], kind, schema.get("default"), **more)
    return found


BENCHMARK = _fields(definition.Definition, without={"tasks", *definition.Inherited.model_fields})
TASK = _fields(definition.TaskDefinition)


def label(key: str) -> str:
    return (TASK | BENCHMARK)[key].label.lower() if key in TASK | BENCHMARK else key


def as_field(key: str) -> str:
    """What a message about a file calls a key."""
    return f'the field "{TASK[key].label}"'


def _stored(source: Rules | Task, key: str) -> Any:
    if isinstance(source, Task) and key == "metrics":
        return [column.spec for column in source.columns]
    value = getattr(source, key, None)
    return list(value) if isinstance(value, tuple) else value


def _text(value: Any, of: Field, timezone: str) -> str:
    if isinstance(value, list):
        return ("\n" if of.kind == "lines" else ", ").join(value)
    if isinstance(value, datetime):
        return value.astimezone(ZoneInfo(timezone)).replace(tzinfo=None).isoformat(timespec="minutes")
    return "" if value is None or value is False else "true" if value is True else str(value)


def filled(rules: Rules | None) -> dict[str, str]:
    """What each field starts with."""
    known, timezone = (rules.tasks, rules.timezone) if rules else ((), "UTC")
    parts: list[tuple[str, dict[str, Field], Rules | Task | None]] = [("", BENCHMARK, rules)]
    parts += [(f"{number}-", TASK, task) for number, task in enumerate([*known, *[None] * NEW_TASKS], 1)]
    return {
        prefix + key: _text(_stored(source, key) if source else each.default, each, timezone)
        for prefix, fields, source in parts
        for key, each in fields.items()
    }


def _parsed(of: Field, typed: str, timezone: str) -> Any:
    if of.kind == "boolean":
        return bool(typed)
    if not typed:
        return None
    if of.kind in ("lines", "array"):
        # A comma before `name=` is inside a metric's spec, as in bleu:tokenize=zh,lowercase=true.
        parts = re.split("\n" if of.kind == "lines" else r",(?!\s*\w+\s*=)" if of.key == "metrics" else ",", typed)
        return [part.strip() for part in parts if part.strip()]
    if of.kind == "integer":
        return whole_number(typed, label(of.key))
    return definition.read_time(of.key, typed, timezone) if of.kind == "time" else typed


class _Reader:
    def __init__(self, rules: Rules | None) -> None:
        self.rules = rules
        self.files: dict[str, bytes] = {}
        try:
            self.timezone = definition.zone(field("timezone") or "UTC")
        except ValueError as error:
            raise Invalid(str(error)) from None

    def keys(self, prefix: str, fields: Iterable[Field], old: Rules | Task | None) -> dict[str, Any]:
        found = {each.key: self._value(prefix + each.key, each, old) for each in fields}
        return {key: value for key, value in found.items() if value is not None}

    def _value(self, name: str, of: Field, old: Rules | Task | None) -> Any:
        # A field that was left alone keeps its exact value, so no deadline moves by rounding or a change of zone.
        if old and self.rules and (of.fixed or field(name) == _text(_stored(old, of.key), of, self.rules.timezone)):
            return _stored(old, of.key)
        if of.kind not in ("file", "files"):
            return _parsed(of, field(name), self.timezone)
        paths = []
        for at, upload in enumerate(uploads(name), 1):
            paths.append(f"{name}-{at}/{secure_filename(upload.name) or 'file'}")
            self.files[paths[-1]] = upload.data
        return paths if of.kind == "files" else next(iter(paths), None)

    def known_task(self, number: int, task: Task) -> dict[str, Any]:
        return self.keys(f"{number}-", TASK.values(), task) | {"gold": "the stored gold"}

    def new_task(self, number: int) -> dict[str, Any] | None:
        task = self.keys(f"{number}-", TASK.values(), None)
        if not any(task.get(key) for key in ("slug", "title", "gold", "metrics", "closes")):
            return None
        if not (task.get("slug") and task["gold"]):
            raise Invalid(f"task {number} needs a short name and a gold file")
        return task


def bundle(rules: Rules | None) -> Bundle:
    """The form that was sent, as a new benchmark or as a change to these rules."""
    reader, known = _Reader(rules), rules.tasks if rules else ()
    tasks = [reader.known_task(number, task) for number, task in enumerate(known, 1)]
    tasks += filter(None, map(reader.new_task, range(len(known) + 1, len(known) + NEW_TASKS + 1)))
    if not tasks:
        raise Invalid("a benchmark needs a task, with a short name and a gold file")
    document = {"slug": ""} | reader.keys("", BENCHMARK.values(), rules) | {"tasks": tasks}
    return Bundle(definition.validate(document, label), reader.files, as_field)
