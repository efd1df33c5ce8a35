"""A submission, and what each kind of event does to it."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from leaderboard.benchmarks.record.facts import FREE_PRACTICE, PRACTICE, EventFact, SubmissionFact


class Unscored(NamedTuple):
    reason: str
    comparable: bool
    """False if the submission lacks some of the gold version's items, and true if a metric failed."""


@dataclass(slots=True)
class Entry:
    """A submission with all that has happened to it."""

    fact: SubmissionFact
    system: str
    track: str | None
    late: bool
    excused: bool = False
    """Whether an organiser accepted it as on time."""
    withdrawn_at: datetime | None = None
    disqualified: str | None = None
    picked: bool = False
    drop_accepted: bool = False
    failure: str | None = None
    fault: str | None = None
    """What only organisers may know of why scoring failed."""
    failed_in: int = 0
    """The revision of the failure."""
    unscored: dict[tuple[int, str], Unscored] = field(default_factory=dict)
    """By gold version and metric: why there will be no result."""

    @property
    def id(self) -> int:
        return self.fact.id

    @property
    def metadata(self) -> dict[str, Any]:
        return dict(json.loads(self.fact.facts)) if self.fact.facts else {}

    @property
    def predictions(self) -> str | int:
        """The same for two uploads of the same predictions."""
        return self.fact.digest.partition(" ")[0] or self.id

    @property
    def practice(self) -> bool:
        """Such a one is late, whatever becomes of the deadline."""
        return self.fact.charge in (PRACTICE, FREE_PRACTICE)

    @property
    def order(self) -> tuple[datetime, int]:
        return self.fact.submitted_at, self.fact.id

    @property
    def standing(self) -> bool:
        """Not withdrawn, disqualified or failed."""
        return self.withdrawn_at is None and self.disqualified is None and self.failure is None

    @property
    def may_rank(self) -> bool:
        return self.standing and not self.late

    def apply(self, event: EventFact) -> None:
        value: Any = event.value
        match event.kind:
            case "withdraw":
                self.withdrawn_at = None if value is False else event.happened_at
            case "team":
                self.fact = self.fact._replace(team_id=value["id"], team=value["name"])
            case "disqualify":
                self.disqualified = value
            case "pick":
                self.picked = value
            case "accept drop":
                self.drop_accepted = value
            case "track":
                self.track = value
            case "metadata":
                self.fact = self.fact._replace(facts=json.dumps(value))
            case "about":
                self.fact = self.fact._replace(**value)
            case "on time":
                self.excused = value
            case "rename":
                self.system = value
            case "fail":
                self.failure, self.failed_in = value, event.revision
                if value is None:
                    self.fault = None
                    self.unscored.clear()
            case "fault":
                self.fault = value
            case "unscored":
                # Release 0.1.0 stored no "comparable", and began the reason with these words when it was false.
                comparable = value.get("comparable", not value["reason"].startswith("not comparable"))
                self.unscored.update(
                    {(value["gold"], key): Unscored(value["reason"], comparable) for key in value["metrics"]}
                )
