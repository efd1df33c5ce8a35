"""A benchmark's rules at one revision, as they are stored."""

import dataclasses
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

import scoring
from leaderboard import tasks
from leaderboard.errors import Invalid, NotFound, suggestion
from leaderboard.scoring_process.custom import RecordedMetric
from leaderboard.tasks import Layout
from scoring.registry import Origin


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Attachment(_Frozen):
    name: str
    digest: str
    size: int


class Field(_Frozen):
    """A fact that teams give about a submission."""

    name: str
    type: Literal["text", "number", "flag"] = "text"
    required: bool = False


class Column(_Frozen):
    """A metric on a board. What ranking needs is copied here, so a past board outlives the plug-in that scored it."""

    spec: str
    title: str
    language: str | None = None
    scale: tuple[float, float] | None
    higher_is_better: bool
    may_be_a_share: bool = False
    """If it has no scale: whether an overall board takes it to run from 0 to 1, as long as all its scores do."""
    slow: bool = False
    reported: bool = False
    """Computed elsewhere and imported."""
    origin: Origin | Literal["scorer"] | None = None
    """Which metric a name means if both exist. An imported column has none."""
    undefined_when: str = ""
    """Why a computed result may have no value."""
    labels: tuple[str, ...] | None = None
    """In order, for a metric that needs them."""
    chosen: tuple[tuple[str, str], ...] = ()
    """Options, such as the tokenizer, that the task's gold called for. They are chosen once, for every split."""
    variant: str = ""
    """A hash of the other rules that decide its results. When that changes, everything is scored again."""

    @property
    def key(self) -> str:
        """What computed results are filed under: the language picks tokenizers. Reported ones go by `spec`."""
        parts = [self.spec, self.language or self.variant, *(f"{name}={value}" for name, value in self.chosen)]
        return "@".join(filter(None, parts))

    @property
    def undefined(self) -> str:
        return f"undefined: {self.undefined_when}"

    @property
    def metric_origin(self) -> Origin:
        return "built-in" if self.origin == "built-in" else "plug-in"

    def metric(self, *, gold_labels: bool = True, of_gold: Mapping[str, str] | None = None) -> scoring.Metric:
        """For stored statistics. What it measures with may be installed only where the workers are.

        To measure, it needs the options that the gold version gives: `TaskType.metric_options`.
        """
        if self.origin == "scorer":
            return RecordedMetric({})
        given: dict[str, Any] = {"language": self.language, "labels": self.labels, "origin": self.metric_origin}
        given["chosen"] = {**dict(self.chosen), **(of_gold or {})}
        return scoring.metric(self.spec, gold_labels=gold_labels, to_measure=False, **given)


class Task(_Frozen):
    slug: str
    title: str
    type: str
    language: str | None
    columns: tuple[Column, ...]
    slices: tuple[str, ...]
    labels: tuple[str, ...] | None
    unknown_labels: Literal["refuse", "wrong"]
    private: float | None
    overall: bool
    opens: datetime | None
    closes: datetime | None
    max_per_day: int | None
    max_total: int | None
    blind: bool
    publish_gold: bool
    id_column: str | None = None
    gold_column: tuple[str, ...] = ()
    prediction_column: tuple[str, ...] = ()
    source_column: str | None = None
    label_separator: str | None = None
    file_name: str | None = None
    archived: bool = False
    overall_metrics: tuple[str, ...] = ()
    group: str | None = None
    weight: float = 1
    rank_by: str | None = None
    resample_by: str | None = None
    lower_is_better: tuple[str, ...] = ()
    practice_per_day: int | None = None
    answer: str | None = None
    answer_pattern: str | None = None
    answer_position: str = "last"
    gold_pattern: str | None = None
    missing: str = "refuse"
    self_reported: bool = False
    sample: Attachment | None = None
    """The organisers' own sample file. Without one, the site makes it."""
    needed_columns: tuple[str, ...] = ()
    """Those that a run must have for the task's scorer."""
    offers_sample: bool = True
    """False if the scorer cannot score the sample that the site would make."""
    row_rules: int = 3
    """How its rows are chosen. Nobody can choose 1 or 2, which only past revisions and revealed tasks still have."""
    range_rules: int = 2
    """How its rank ranges and intervals are made. Likewise, 1 is only for past revisions and revealed tasks."""

    @property
    def specs(self) -> tuple[str, ...]:
        return tuple(column.spec for column in self.columns)

    @property
    def has_scorer(self) -> bool:
        return self.columns[0].origin == "scorer"

    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(include={key.name for key in dataclasses.fields(Layout)}))

    def task_type(self, **options: Any) -> tasks.TaskType:
        return tasks.get(self.type, **options)

    def is_late(self, submitted_at: datetime) -> bool:
        """By the deadline that all teams have. `Snapshot.is_late` knows of one team's extension."""
        return self.closes is not None and submitted_at > self.closes


EDITIONS = {key: Task.model_fields[key].default for key in ("row_rules", "range_rules")}
"""A task's keys that nobody sets. A new task gets these values, and only a migration changes them."""
TRIED = ("needed_columns", "offers_sample")
"""A task's keys that the trial of its scorer sets."""


class Rules(_Frozen):
    slug: str
    title: str
    description: str
    average: Literal["macro", "micro"]
    rows: Literal["system", "team"]
    counts: Literal["best", "last", "mean"]
    tracks: tuple[str, ...]
    timezone: str
    anonymous: bool
    registration: Literal["open", "invite"]
    final_picks: int
    tasks: tuple[Task, ...]
    visibility: Literal["public", "participants"] = "public"
    files: tuple[Attachment, ...] = ()
    images: tuple[Attachment, ...] = ()
    terms: str = ""
    max_team_size: int | None = None
    fields: tuple[Field, ...] = ()
    rescale: bool = True

    @property
    def live_tasks(self) -> list[Task]:
        return [task for task in self.tasks if not task.archived]

    @property
    def attachments(self) -> list[Attachment]:
        return [*self.files, *self.images, *(task.sample for task in self.tasks if task.sample)]

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(task.group for task in self.live_tasks if task.group))

    def group(self, name: str) -> list[Task]:
        """The tasks of a group's board: those that count overall or, if none does, all."""
        if not (members := [task for task in self.live_tasks if task.group == name]):
            raise NotFound(f'{self.slug} has no group of tasks "{name}"; {suggestion(name, self.groups)}')
        return [task for task in members if task.overall] or members

    def with_tasks(self, changed: Collection[Task], **changes: Any) -> "Rules":
        tasks = tuple(each.model_copy(update=changes) if each in changed else each for each in self.tasks)
        return self.model_copy(update={"tasks": tasks})

    def task(self, slug: str | None) -> Task:
        """The named task, or the only one."""
        found = [task for task in self.tasks if task.slug == slug] if slug is not None else self.live_tasks
        if len(found) == 1:
            return found[0]
        live = [task.slug for task in self.live_tasks]
        if slug is None:
            raise Invalid(f"{self.slug} has several tasks; name one of {', '.join(live)}")
        raise NotFound(f'{self.slug} has no task "{slug}"; {suggestion(slug, live)}')

    def sliced(self, task: str) -> list[tuple[str, bool]]:
        """Each of a task's columns of slices, with whether a cell of it may list several values."""
        return [(column, each.row_rules > 1) for each in self.tasks if each.slug == task for column in each.slices]

    def track(self, name: str | None) -> str | None:
        """The named track, or else the first."""
        if not name:
            return self.tracks[0] if self.tracks else None
        if name not in self.tracks:
            raise Invalid(f'{self.slug} has no track "{name}"; {suggestion(name, self.tracks)}')
        return name
