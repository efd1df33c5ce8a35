"""benchmark.toml: its keys, their checks, and the rules that they make."""

import tomllib
from collections import Counter
from datetime import date, datetime
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    ValidationError,
)

import scoring
from leaderboard import times, validation
from leaderboard.benchmarks.rules import Column, Rules, Task
from leaderboard.errors import Invalid, suggestion
from leaderboard.files import TaskType


def _distinct(names: list[str]) -> list[str]:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f'"{twice[0]}" is listed twice')
    return names


def zone(name: str) -> str:
    if name != "UTC" and name not in (zones := available_timezones()):
        raise ValueError(f'"{name}" is not a time zone; {suggestion(name, sorted(zones))}')
    return name


def _slug(text: str) -> str:
    if not (text[:1].isalnum() and text.isascii() and all(each.isalnum() or each in "-_." for each in text)):
        raise ValueError(f'"{text}" must start with a letter or digit and hold only those and - _ .')
    return text


def _written(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


Slug = Annotated[str, Field(max_length=80), AfterValidator(_slug)]
Name = Annotated[str, AfterValidator(lambda text: validation.name(text, "it"))]
Names = Annotated[list[Name], AfterValidator(_distinct)]
Label = Annotated[str, BeforeValidator(lambda label: str(label) if type(label) is int else label)]
Count = Annotated[StrictInt, Field(ge=1, le=10**9)]
Time = Annotated[str, BeforeValidator(_written)]


class _Shared(BaseModel):
    """The keys that a benchmark sets for all its tasks, and a task for itself."""

    model_config = ConfigDict(extra="forbid")

    slug: Slug
    title: Name | None = None
    opens: Time | None = None
    closes: Time | None = None
    max_per_day: Count | None = None
    max_total: Count | None = None
    blind: StrictBool | None = None
    publish_gold: StrictBool | None = None


class TaskDefinition(_Shared):
    type: TaskType
    gold: Annotated[list[str], BeforeValidator(lambda path: [path] if isinstance(path, str) else path)] = Field(
        min_length=1
    )
    metrics: Names = Field(min_length=1)
    language: Slug | None = None
    source: str | None = None
    items: str | None = None
    slices: Names = []
    labels: Annotated[list[Label], AfterValidator(_distinct)] | None = None
    unknown_labels: Literal["refuse", "wrong"] = "refuse"
    private: float | None = Field(default=None, gt=0, lt=1)
    overall: StrictBool = True

    @property
    def paths(self) -> list[str]:
        return [*self.gold, *filter(None, [self.source, self.items])]


class Definition(_Shared):
    description: Annotated[str, AfterValidator(lambda text: validation.text(text, "it", 200_000))] = ""
    average: Literal["macro", "micro"] = "macro"
    rows: Literal["system", "team"] = "system"
    counts: Literal["best", "last"] = "best"
    tracks: Names = []
    timezone: Annotated[str, AfterValidator(zone)] = "UTC"
    anonymous: StrictBool = False
    registration: Literal["open", "invite"] = "open"
    final_picks: Count = 1
    tasks: list[TaskDefinition] = Field(min_length=1)

    def rules(self) -> Rules:
        """The rules with every default filled in. Every metric's spec is checked."""
        try:
            _distinct([task.slug.lower() for task in self.tasks])
        except ValueError as error:
            raise Invalid(f"benchmark.toml: among the tasks' slugs, {error}") from None
        tasks = []
        for task in self.tasks:
            try:
                tasks.append(self._task(task))
            except ValueError as error:
                raise Invalid(f"benchmark.toml: task {task.slug}: {error}") from None
        return Rules.model_validate(dict(self) | {"title": self.title or self.slug, "tasks": tasks})

    def _task(self, task: TaskDefinition) -> Task:
        def setting(key: str) -> Any:
            return getattr(self, key) if getattr(task, key) is None else getattr(task, key)

        opens, closes = (self._time(key, setting(key)) for key in ("opens", "closes"))
        if opens and closes and opens >= closes:
            raise Invalid("it closes before it opens")
        if task.type == "generation" and task.labels is not None:
            raise Invalid("a generation task has no labels; remove that key")
        resolved = {
            "title": task.title or task.slug,
            "columns": [_column(spec, task) for spec in task.metrics],
            "opens": opens,
            "closes": closes,
            **{key: setting(key) for key in ("max_per_day", "max_total")},
            **{key: bool(setting(key)) for key in ("blind", "publish_gold")},
        }
        return Task.model_validate(dict(task) | resolved)

    def _time(self, key: str, written: str | None) -> datetime | None:
        if written is None:
            return None
        moment = times.moment(written, self.timezone, end_of_day=key == "closes")
        if ":" in written and datetime.fromisoformat(written).tzinfo is None:
            raise Invalid(f"{key} needs an offset from UTC, as in {written}+00:00 (or -12:00 for anywhere on Earth)")
        return moment


def _column(spec: str, task: TaskDefinition) -> Column:
    language = task.language if task.type == "generation" else None
    metric = scoring.metric(spec, language=language, gold_labels=True)
    if task.type not in metric.task_types:
        raise Invalid(f"{metric.name} scores {' or '.join(metric.task_types)} tasks, and this one is {task.type}")
    return Column(
        spec=spec,
        title=metric.title,
        language=language,
        scale=metric.scale,
        higher_is_better=metric.higher_is_better,
        slow=metric.slow,
    )


def parse(content: bytes) -> Definition:
    try:
        return validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise Invalid("benchmark.toml is not UTF-8; save it again in that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"benchmark.toml is not valid TOML: {error}") from None


def validate(document: dict[str, Any]) -> Definition:
    try:
        return Definition.model_validate(document)
    except ValidationError as error:
        problems = [_explain(problem["loc"], problem["type"], problem["msg"]) for problem in error.errors()]
        raise Invalid("\n".join(f"benchmark.toml: {problem}" for problem in problems[:20])) from None


def _explain(path: tuple[int | str, ...], kind: str, message: str) -> str:
    in_task = path[0] == "tasks" and len(path) > 2
    where = f"task {int(path[1]) + 1}: " if in_task else ""
    key = str(path[2] if in_task else path[0])
    here, elsewhere = (TaskDefinition, Definition) if in_task else (Definition, TaskDefinition)
    if kind == "missing":
        return f'{where}the key "{key}" is missing'
    if kind != "extra_forbidden":
        return f"{where}{key}: {message.removeprefix('Value error, ')}"
    if key in elsewhere.model_fields:
        return f'{where}the key "{key}" belongs {"above the first" if in_task else "under a"} [[tasks]]'
    return f'{where}unknown key "{key}"; {suggestion(key, here.model_fields)}'
