"""The form that stands in for benchmark.toml. Its fields are that file's keys; a task's start with its number."""

import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from werkzeug.utils import secure_filename

from leaderboard import times
from leaderboard.benchmarks import definition
from leaderboard.benchmarks.bundle import Bundle
from leaderboard.benchmarks.rules import Rules, Task
from leaderboard.errors import Invalid
from leaderboard.web.api.forms import uploads
from leaderboard.web.pages.forms import field, whole_number

NEW_TASKS = 6
"""How many empty tasks the form offers at once."""

_BENCHMARK = ("title", "description", "average", "rows", "counts", "tracks", "anonymous", "registration", "final_picks")
_TASK = (
    *("title", "metrics", "opens", "closes", "max_per_day", "max_total", "blind", "publish_gold", "overall"),
    *("language", "slices", "labels", "unknown_labels"),
)
_FIXED = ("slug", "type", "private")
_FLAGS = ("anonymous", "blind", "publish_gold", "overall")
_COUNTS = {"max_per_day": "uploads a day", "max_total": "uploads in all", "final_picks": "the number of finals"}
_USUAL_METRICS = {
    "classification": ["accuracy", "f1_macro", "f1_micro"],
    "multilabel": ["f1_micro", "f1_macro"],
    "generation": ["bleu", "chrf"],
}
# A comma before `name=` is inside a spec, as in bleu:tokenize=zh,lowercase=true.
_SEPARATORS = {"metrics": r",(?!\s*\w+\s*=)", "tracks": ",", "slices": ",", "labels": "\n"}


def _stored(source: Rules | Task, key: str) -> Any:
    if isinstance(source, Task) and key == "metrics":
        return [column.spec for column in source.columns]
    value = getattr(source, key)
    return list(value) if isinstance(value, tuple) else value


def _text(value: Any, key: str, timezone: str) -> str:
    if isinstance(value, list):
        return ("\n" if key == "labels" else ", ").join(value)
    if isinstance(value, datetime):
        return value.astimezone(ZoneInfo(timezone)).replace(tzinfo=None).isoformat(timespec="minutes")
    return "" if value is None or value is False else "true" if value is True else str(value)


def filled(rules: Rules | None) -> dict[str, str]:
    """What each field starts with."""
    known = rules.tasks if rules else ()
    fields = {f"{number}-overall": "true" for number in range(len(known) + 1, len(known) + NEW_TASKS + 1)}
    if rules is None:
        return fields | {"timezone": "UTC", "final_picks": "1"}
    fields |= {key: _text(_stored(rules, key), key, rules.timezone) for key in (*_BENCHMARK, "timezone")}
    for number, task in enumerate(known, 1):
        fields |= {f"{number}-{key}": _text(_stored(task, key), key, rules.timezone) for key in _TASK}
    return fields


def _parsed(key: str, typed: str, timezone: str) -> Any:
    if key in _FLAGS:
        return bool(typed)
    if not typed:
        return None
    if key in _SEPARATORS:
        return [part.strip() for part in re.split(_SEPARATORS[key], typed) if part.strip()]
    if key in _COUNTS:
        return whole_number(typed, _COUNTS[key])
    if key in ("opens", "closes"):
        return times.moment(typed, timezone, end_of_day=key == "closes")
    return typed


class _Reader:
    def __init__(self, rules: Rules | None) -> None:
        self.rules = rules
        self.files: dict[str, bytes] = {}
        try:
            self.timezone = definition.zone(field("timezone") or "UTC")
        except ValueError as error:
            raise Invalid(str(error)) from None

    def keys(self, prefix: str, keys: tuple[str, ...], old: Rules | Task | None) -> dict[str, Any]:
        """A field that was left alone keeps its exact value, so no deadline moves by rounding or a change of zone."""
        found = {}
        for key in keys:
            typed = field(prefix + key)
            kept = old and self.rules and typed == _text(_stored(old, key), key, self.rules.timezone)
            found[key] = _stored(old, key) if old and kept else _parsed(key, typed, self.timezone)
        return {key: value for key, value in found.items() if value is not None}

    def attach(self, name: str) -> list[str]:
        paths = []
        for at, upload in enumerate(uploads(name), 1):
            paths.append(f"{name}-{at}/{secure_filename(upload.name) or 'file'}")
            self.files[paths[-1]] = upload.data
        return paths

    def known_task(self, number: int, task: Task) -> dict[str, Any]:
        fixed = {key: getattr(task, key) for key in _FIXED}
        return self.keys(f"{number}-", _TASK, task) | fixed | {"gold": "the stored gold"}

    def new_task(self, number: int) -> dict[str, Any] | None:
        task = self.keys(f"{number}-", _TASK + _FIXED, None)
        task["gold"] = self.attach(f"{number}-gold")
        if not any(task.get(key) for key in ("slug", "title", "gold", "metrics", "closes")):
            return None
        if not (task.get("slug") and task["gold"]):
            raise Invalid(f"task {number} needs a short name and a gold file")
        task |= {key: path for key in ("source", "items") for path in self.attach(f"{number}-{key}")}
        return {"metrics": _USUAL_METRICS.get(task.get("type", ""), [])} | task


def bundle(rules: Rules | None) -> Bundle:
    """The form that was sent, as a new benchmark or as a change to these rules."""
    reader, known = _Reader(rules), rules.tasks if rules else ()
    tasks = [reader.known_task(number, task) for number, task in enumerate(known, 1)]
    tasks += filter(None, map(reader.new_task, range(len(known) + 1, len(known) + NEW_TASKS + 1)))
    if not tasks:
        raise Invalid("a benchmark needs a task, with a short name and a gold file")
    named = {"slug": rules.slug if rules else field("slug"), "timezone": reader.timezone, "tasks": tasks}
    return Bundle(definition.validate(reader.keys("", _BENCHMARK, rules) | named), reader.files)
