"""A benchmark's rules at one revision, as they are stored."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

import scoring
from leaderboard.errors import Invalid, NotFound, suggestion
from leaderboard.files import TaskType


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Column(_Frozen):
    """A metric on a board. What ranking needs is copied here, so a past board outlives the plug-in that scored it."""

    spec: str
    title: str
    language: str | None = None
    scale: tuple[float, float] | None
    higher_is_better: bool
    slow: bool = False
    reported: bool = False
    """Computed elsewhere and imported."""

    @property
    def key(self) -> str:
        """What computed results are filed under: the language picks tokenizers. Reported ones go by `spec`."""
        return f"{self.spec}@{self.language}" if self.language else self.spec

    def metric(self) -> scoring.Metric:
        return scoring.metric(self.spec, language=self.language, gold_labels=True)


class Task(_Frozen):
    slug: str
    title: str
    type: TaskType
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

    def is_late(self, submitted_at: datetime) -> bool:
        return self.closes is not None and submitted_at > self.closes


class Rules(_Frozen):
    slug: str
    title: str
    description: str
    average: Literal["macro", "micro"]
    rows: Literal["system", "team"]
    counts: Literal["best", "last"]
    tracks: tuple[str, ...]
    timezone: str
    anonymous: bool
    registration: Literal["open", "invite"]
    final_picks: int
    tasks: tuple[Task, ...]

    def task(self, slug: str | None) -> Task:
        """The named task, or the only one."""
        slugs = [task.slug for task in self.tasks]
        if slug is None and len(slugs) > 1:
            raise Invalid(f"{self.slug} has several tasks; name one of {', '.join(slugs)}")
        if slug is not None and slug not in slugs:
            raise NotFound(f'{self.slug} has no task "{slug}"; {suggestion(slug, slugs)}')
        return self.tasks[0 if slug is None else slugs.index(slug)]

    def track(self, name: str | None) -> str | None:
        """The named track, or else the first."""
        if not name:
            return self.tracks[0] if self.tracks else None
        if name not in self.tracks:
            raise Invalid(f'{self.slug} has no track "{name}"; {suggestion(name, self.tracks)}')
        return name
