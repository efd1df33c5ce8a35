"""The form that stands in for benchmark.toml. Its fields are that file's keys; a task's start with its number."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from flask import request
from pydantic import BaseModel

from leaderboard import times
from leaderboard.benchmarks.changes.creation import stored_files
from leaderboard.benchmarks.definitions import definition, parsing
from leaderboard.benchmarks.definitions.bundle import Bundle, image_path
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.web.api.forms import uploads
from leaderboard.web.pages.forms import field, whole_number

NEW_TASKS = 6
"""How many empty tasks the form offers at once."""
_SUGGESTED = {"private": "0.5", "max_per_day": "5"}
"""What a new benchmark's tasks start with. Unlimited public scores on every item would give the gold away."""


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
    """Whether it can change only in a draft or, for a task, until a team has submitted."""


def _fields(model: type[BaseModel], without: Collection[str] = ()) -> dict[str, Field]:
    found = {}
    for key, schema in model.model_json_schema()["properties"].items():
        if key not in without:
            kind = schema.get("kind") or schema.get("anyOf", [schema])[0]["type"]
            more = {name: schema[name] for name in Field._field_defaults if name in schema}
            if "choices" in more and "default" not in schema:
                more["choices"] = {"": "Choose one"} | more["choices"]
            found[key] = Field(key, schema["title"], schema["description"], kind, schema.get("default"), **more)
    return found


BENCHMARK = _fields(definition.Definition, without={"tasks", "status", *definition.Inherited.model_fields})
TASK = _fields(definition.TaskDefinition)
FIRST = ("slug", "title", "type", "gold", "metrics", "private")
SCHEDULE = ("opens", "closes", "max_per_day", "max_total", "blind", "publish_gold", "overall")
"""The two groups of a task's fields that always show. The others are folded away."""


def is_settled(today: Snapshot, part: Rules | Task) -> bool:
    """Whether its `fixed` keys can no longer change."""
    return today.status != "draft" and (isinstance(part, Rules) or today.has_team_entries(part))


def as_field(key: str) -> str:
    """What a message calls a key."""
    if not (found := (TASK | BENCHMARK).get(key)):
        return key
    name = f'the field "{found.label.partition(":")[0]}"'
    return f"{name} (under More)" if key in TASK and key not in FIRST + SCHEDULE else name


def _stored(today: Snapshot, source: Rules | Task, of: Field) -> Any:
    """The key's value as benchmark.toml would have it."""
    if isinstance(source, Task) and of.key == "metrics":
        return [column.spec for column in source.columns]
    if isinstance(source, Rules) and of.key == "fields":
        return list(map(dict, source.fields))
    if isinstance(source, Task) and of.key == "sample":
        return [source.sample.name] if source.sample else []
    if of.kind in ("file", "files"):
        files = stored_files(today, source.slug).get(of.key, ()) if isinstance(source, Task) else source.files
        return [each.name for each in files]
    value = getattr(source, of.key)
    return list(value) if isinstance(value, tuple) else value


def _field_line(fact: dict[str, Any]) -> str:
    line = f"{fact['name']}, {fact['type']}"
    return f"{line}, required" if fact["required"] else line


def _text(value: Any, of: Field, timezone: str) -> str:
    if of.key == "fields":
        return "\n".join(map(_field_line, value or ()))
    if isinstance(value, list):
        return ("\n" if of.kind in ("lines", "file", "files") else ", ").join(value)
    if isinstance(value, datetime):
        return value.astimezone(ZoneInfo(timezone)).replace(tzinfo=None).isoformat(timespec="minutes")
    return "" if value is None or value is False else "true" if value is True else str(value)


def filled(today: Snapshot | None) -> dict[str, str]:
    """What each field starts with. For a field of files, the paths of those that are stored."""
    rules = today.rules if today else None
    known, timezone = (rules.tasks, rules.timezone) if rules else ((), "UTC")
    parts: list[tuple[str, dict[str, Field], Rules | Task | None]] = [("", BENCHMARK, rules)]
    parts += [(f"{number}-", TASK, task) for number, task in enumerate([*known, *[None] * NEW_TASKS], 1)]
    found = {
        prefix + key: _text(_stored(today, source, each) if today and source else each.default, each, timezone)
        for prefix, fields, source in parts
        for key, each in fields.items()
    }
    if today is None:
        found |= {f"{number}-{key}": text for number in range(1, NEW_TASKS + 1) for key, text in _SUGGESTED.items()}
    return found


def _field_in(line: str) -> dict[str, Any]:
    name, *words = (part.strip() for part in line.split(","))
    kinds = [word.lower() for word in words if word.lower() != "required"]
    return {"name": name, "type": ", ".join(kinds) or "text", "required": len(kinds) < len(words)}


def _parsed(of: Field, typed: str, timezone: str) -> Any:
    if of.kind == "boolean":
        return bool(typed)
    if not typed:
        return None
    if of.key == "fields":
        return [_field_in(line) for line in typed.split("\n") if line.strip()]
    if of.kind in ("lines", "array"):
        # A comma before `name=` is inside a metric's spec, as in bleu:tokenize=zh,lowercase=true.
        parts = re.split(
            "\n" if of.kind == "lines" else r",(?!\s*\w+\s*=)" if of.key.endswith(("metrics", "better")) else ",", typed
        )
        return [part.strip() for part in parts if part.strip()]
    if of.kind == "integer":
        return whole_number(typed, as_field(of.key))
    return definition.read_time(of.key, typed, timezone) if of.kind == "time" else typed


class _Reader:
    def __init__(self, today: Snapshot | None) -> None:
        self.today = today
        self.files = {path: each.data for each in uploads("images") if (path := image_path(each.name))}
        self.timezone = definition.zone(field("timezone") or "UTC")

    def keys(self, prefix: str, fields: Iterable[Field], old: Rules | Task | None) -> dict[str, Any]:
        found = {each.key: self._value(prefix + each.key, each, old) for each in fields}
        # What the site filled in unasked follows the key that it came from.
        if old and found["title"] == old.title == old.slug:
            found["title"] = None
        if isinstance(old, Task) and found["type"] != old.type:
            has_usual_metrics = tuple(found["metrics"] or ()) == old.specs == old.task_type().default_metrics
            if has_usual_metrics:
                found["metrics"] = None
        return {key: value for key, value in found.items() if value is not None}

    def _value(self, name: str, of: Field, old: Rules | Task | None) -> Any:
        today, stored = self.today, _stored(self.today, old, of) if self.today and old else None
        is_fixed = today and old and of.fixed and is_settled(today, old)
        if of.kind in ("file", "files"):
            paths = stored if is_fixed else self._paths(name, stored or [], adds=of.kind == "files" and not of.fixed)
            return paths if of.kind == "files" else next(iter(paths or ()), None)
        # A field that was left alone keeps its exact value, so that no deadline moves by rounding.
        if today and old and (is_fixed or field(name) == _text(stored, of, today.rules.timezone).strip()):
            if isinstance(stored, datetime):
                return times.local(stored, today.rules.timezone).replace(tzinfo=ZoneInfo(self.timezone))
            return stored
        return _parsed(of, field(name), self.timezone)

    def _paths(self, name: str, stored: list[str], *, adds: bool) -> list[str]:
        """The files that are chosen join those that are stored or, without `adds`, replace them."""
        chosen = {}
        for upload in uploads(name):
            file_name = re.split(r"[/\\]", upload.name)[-1].strip(". ") or "file"
            chosen[file_name if adds else f"{sha256(upload.data).hexdigest()[:12]}/{file_name}"] = upload.data
        self.files |= chosen
        kept = [path for path in stored if path not in request.form.getlist(f"{name}-remove")]
        return list(dict.fromkeys([*(kept if adds or not chosen else ()), *chosen]))

    def known_task(self, number: int, task: Task) -> dict[str, Any] | None:
        if field(f"{number}-remove"):
            return None
        keys = self.keys(f"{number}-", TASK.values(), task)
        return keys | {"gold": keys["gold"] or "the stored gold"}

    def new_task(self, number: int) -> dict[str, Any] | None:
        task = self.keys(f"{number}-", TASK.values(), None)
        if not any(task.get(key) for key in ("slug", "title", "type", "gold", "metrics", "closes")):
            return None
        if not (task.get("slug") and task["gold"]):
            raise Invalid(f"task {number} needs a short name and a gold file")
        if "type" not in task:
            raise Invalid(f"task {number} needs a type; choose one")
        return task


def bundle(today: Snapshot | None) -> Bundle:
    """The form that was sent, as a new benchmark or as a change to this one."""
    reader, known = _Reader(today), today.rules.tasks if today else ()
    tasks = [reader.known_task(number, task) for number, task in enumerate(known, 1)]
    tasks += map(reader.new_task, range(len(known) + 1, len(known) + NEW_TASKS + 1))
    if not any(tasks):
        raise Invalid("a benchmark needs a task, with a short name and a gold file")
    document = {"slug": ""} | reader.keys("", BENCHMARK.values(), today.rules if today else None)
    checked = parsing.validate(document | {"tasks": list(filter(None, tasks))}, as_field)
    suggested = [task.slug for task in checked.tasks if task.private == float(_SUGGESTED["private"])]
    return Bundle(checked, reader.files, as_field, suggested)
