"""A benchmark as its facts make it at one revision, and optionally as of one time."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from datetime import datetime
from functools import cached_property
from itertools import islice, pairwise

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import (
    EventFact,
    EventKind,
    GoldFact,
    ResultFact,
    RevisionFact,
    SubmissionFact,
)
from leaderboard.benchmarks.record.ledger import Ledger
from leaderboard.benchmarks.record.rules import Column, Rules, Task
from leaderboard.errors import NotFound


class Snapshot:
    """`revision` cuts by when facts were recorded; `as_of` by when submissions were made, withdrawn and picked."""

    def __init__(self, ledger: Ledger, revision: int, as_of: datetime | None = None) -> None:
        self.ledger = ledger
        self.id = ledger.benchmark_id
        self.revision = revision
        self.as_of = as_of
        self._entries: dict[str, list[Entry]] = {}
        self._signatures: dict[tuple[int, str], str | None] = {}
        self._own_deadlines: dict[str, dict[int, datetime]] = {}

    def cut(self, revision: int | None, as_of: datetime | None) -> "Snapshot":
        if revision is None and as_of is None:
            return self
        if revision is not None and not self.first_revision <= revision <= self.revision:
            raise NotFound(f"{self.rules.slug} has no revision {revision}; its latest is {self.revision}")
        return Snapshot(self.ledger, revision or self.revision, as_of)

    def revisions(self, after: int = 0) -> list[RevisionFact]:
        return self.ledger.revisions[after : self.revision]

    def events(self, kind: EventKind, task: str | None = None) -> list[EventFact]:
        first = self._first_of(task) if task else 0
        return [
            each for each in self.ledger.task_events.get((kind, task), ()) if first <= each.revision <= self.revision
        ]

    @cached_property
    def _retirements(self) -> dict[str, int]:
        return {event.value: event.revision for event in self.events("retire")}

    def _first_of(self, task: str) -> int:
        """Facts from before this revision are of another task, which had the same slug."""
        return self._retirements.get(task, 0)

    def last_with(self, task: str, revision: int) -> "Snapshot":
        """The latest snapshot that has a past revision's task: this one, unless the task was removed or replaced."""
        for event in self.events("retire"):
            if event.value == task and event.revision > revision:
                return self.cut(event.revision - 1, None)
        return self

    def _by_then(self, time: datetime | None) -> bool:
        return time is None or self.as_of is None or time <= self.as_of

    @cached_property
    def rules(self) -> Rules:
        """A past revision's come under today's slug, so that its links lead somewhere."""
        rules: Rules = self.events("rules")[-1].value
        slug = self.ledger.task_events["rules", None][-1].value.slug
        return rules if rules.slug == slug else rules.model_copy(update={"slug": slug})

    @property
    def exists(self) -> bool:
        """False once it is deleted."""
        return bool(self.revision and self.ledger.task_events.get(("rules", None)))

    @cached_property
    def slugs(self) -> frozenset[str]:
        """Its slug, and those that it had before."""
        return frozenset(rules.slug for rules in self.past_rules())

    def answers_to(self, name: str | int) -> bool:
        return self.exists and (name == self.id or name in self.slugs)

    @property
    def first_revision(self) -> int:
        """Earlier ones were of a draft, and are not kept."""
        return self.events("rules")[0].revision

    def status_at(self, revision: int) -> str:
        return next((each.value for each in self.events("status")[::-1] if each.revision <= revision), "published")

    @cached_property
    def status(self) -> str:
        return self.status_at(self.revision)

    @property
    def was_ever_published(self) -> bool:
        return self.status_at(1) != "draft" or len(self.events("status")) > 1

    @cached_property
    def barred(self) -> dict[int, str]:
        """Each disqualified team, to the reason."""
        latest = {event.value["team"]: event.value["reason"] for event in self.events("bar")}
        return {team_id: reason for team_id, reason in latest.items() if reason}

    @cached_property
    def terms_hash(self) -> str:
        return hashlib.sha256(self.rules.terms.encode()).hexdigest()[:16]

    @cached_property
    def acceptances(self) -> dict[tuple[str, int], datetime]:
        """When each ("user", id) and ("team", id) first accepted today's terms."""
        current = (event for event in self.events("terms")[::-1] if event.value["terms"] == self.terms_hash)
        return {(who, event.value[who]): event.happened_at for event in current for who in ("user", "team")}

    def past_rules(self, task: str = "") -> list[Rules]:
        """Every edition of the rules, oldest first. With a task, only those since it was last replaced."""
        return [event.value for event in self.events("rules") if event.revision >= self._first_of(task)]

    def track_once_named(self, name: str) -> str:
        """The name of a track at this revision, given that or an earlier one."""
        if name in self.rules.tracks:
            return name
        for before, after in pairwise(self.past_rules()):
            if name in before.tracks and name not in after.tracks and len(before.tracks) == len(after.tracks):
                in_its_place = after.tracks[before.tracks.index(name)]
                if in_its_place not in before.tracks:
                    name = in_its_place
        return name

    def own_deadlines(self, task: str) -> dict[int, datetime]:
        """By team. One counts only while it is later than the task's."""
        if task not in self._own_deadlines:
            latest = {event.value["team"]: event.value["closes"] for event in self.events("extension", task)}
            self._own_deadlines[task] = {team: datetime.fromisoformat(time) for team, time in latest.items() if time}
        return self._own_deadlines[task]

    def extensions(self, task: Task) -> dict[int, datetime]:
        """Each team whose deadline is later than the task's, to that deadline."""
        return {team: time for team, time in self.own_deadlines(task.slug).items() if task.is_late(time)}

    def deadline(self, task: Task, team_id: int | None) -> datetime | None:
        return self.extensions(task).get(team_id or 0, task.closes)

    def last_deadline(self, task: Task) -> datetime | None:
        """When the task closes for the last team."""
        return max(self.extensions(task).values(), default=task.closes)

    def is_late(self, task: Task, team_id: int | None, time: datetime) -> bool:
        closes = self.deadline(task, team_id) if task.is_late(time) else None
        return closes is not None and time > closes

    def is_practice(self, task: Task, team_id: int | None, time: datetime) -> bool:
        """Whether a team's upload at this time is one for practice."""
        return bool(task.practice_per_day) and self.revealed(task.slug) and self.is_late(task, team_id, time)

    def reveal_time(self, task: Task, *, with_extensions: bool = True) -> datetime | None:
        """When a scheduled reveal is due. It waits for a deadline that was extended past it, even for one team."""
        events = self.events("reveal time", task.slug)
        if not (events and events[-1].value) or self.revealed(task.slug):
            return None
        scheduled = datetime.fromisoformat(events[-1].value["at"])
        closes = self.last_deadline(task) if with_extensions else task.closes
        return max(scheduled, closes or scheduled)

    def revealed(self, task: str) -> bool:
        return any(self._by_then(event.happened_at) for event in self.events("reveal", task))

    @cached_property
    def _first_unrevealed(self) -> int | None:
        """The revision of the first submission to a task that is not revealed."""
        firsts: list[int] = []
        for slug in (task.slug for task in self.rules.tasks if not self.revealed(task.slug)):
            own = (fact.revision for fact in self.ledger.by_task.get(slug, ()) if fact.revision >= self._first_of(slug))
            firsts += islice(own, 1)
        return min(firsts, default=None)

    def shows_names(self, task: str) -> bool:
        """In an anonymous benchmark, a revealed task's names wait for every task that had submissions by then.

        Times, ids and revisions would otherwise tie its named rows to the same teams' anonymous ones.
        """
        if not self.rules.anonymous:
            return True
        reveals = self.events("reveal", task)
        return bool(reveals) and (self._first_unrevealed is None or self._first_unrevealed > reveals[0].revision)

    def columns(self, task: Task) -> list[Column]:
        """The task's metrics, then the columns that were imported."""
        own = {column.spec for column in task.columns}
        imported = (Column.model_validate(event.value) for event in self.events("column", task.slug))
        return [*task.columns, *(column for column in imported if column.spec not in own)]

    def filling(self, task: str) -> frozenset[str]:
        """The keys of metrics that stay off the board until every older submission has them."""
        events = self.events("filling", task)
        return frozenset(events[-1].value if events else ())

    def golds(self, task: str) -> list[GoldFact]:
        """Every gold version, the one that is being switched to included."""
        first = self._first_of(task)
        golds = [gold for gold in self.ledger.golds.get(task, ()) if first <= gold.revision <= self.revision]
        if first:  # the stored numbers go on from those of the task that this one replaced
            return [gold._replace(version=version) for version, gold in enumerate(golds, 1)]
        return golds

    def has_gold(self, task: str, gold_id: int) -> bool:
        return any(gold.id == gold_id for gold in self.golds(task))

    def activations(self, task: str) -> list[tuple[GoldFact, datetime]]:
        times = (event.happened_at for event in self.events("gold", task))
        return list(zip(self.golds(task), times, strict=False))

    def gold_at(self, task: str, time: datetime | None) -> GoldFact:
        """The version active at a time: the first for earlier times, the latest for none."""
        versions = self.activations(task)
        return next((gold for gold, since in reversed(versions) if time is None or since <= time), versions[0][0])

    def gold(self, task: str) -> GoldFact:
        return self.gold_at(task, self.as_of)

    def coming_gold(self, task: str) -> GoldFact | None:
        return next(iter(self.golds(task)[len(self.events("gold", task)) :]), None)

    def golds_since(self, task: str, time: datetime) -> list[GoldFact]:
        """The versions that a submission is scored on: that of its date, and every later one."""
        return self.golds(task)[self.gold_at(task, time).version - 1 :]

    def lacking(self, entry: Entry, gold: GoldFact, task: Task) -> list[Column]:
        """The metrics that a submission has yet to be scored on, on one gold version."""
        if entry.fact.upload_id is None or entry.failure is not None:
            return []
        return [
            column
            for column in task.columns
            if (gold.id, column.key) not in entry.unscored
            and not any(result.source is None for result in self.results(entry.id, gold.id, column.key))
        ]

    def entries(self, task: Task) -> list[Entry]:
        """The task's submissions, oldest first."""
        if task.slug not in self._entries:
            facts = (fact for fact in self.ledger.by_task.get(task.slug, ()) if self._made(fact))
            resolved = (self._resolve(fact, task) for fact in facts)
            self._entries[task.slug] = sorted(resolved, key=lambda entry: entry.order)
        return self._entries[task.slug]

    def has_team_entries(self, task: Task) -> bool:
        """Baselines, and what organisers uploaded to a draft, do not count. Without any, a task can be replaced."""
        facts = (entry.fact for entry in self.entries(task))
        return any(not fact.baseline and self.status_at(fact.revision) != "draft" for fact in facts)

    def team_entries(self, task: Task, team_id: int) -> list[Entry]:
        moved = self.ledger.moved_to.get(team_id, ())
        facts = (fact for fact in self.ledger.by_task.get(task.slug, ()) if fact.team_id == team_id or fact.id in moved)
        resolved = (self._resolve(fact, task) for fact in facts if self._made(fact))
        return sorted((entry for entry in resolved if entry.fact.team_id == team_id), key=lambda entry: entry.order)

    def entry(self, submission_id: int) -> Entry:
        fact = self.ledger.submissions.get(submission_id)
        if fact is None or not self._made(fact):
            raise NotFound(f"there is no submission {submission_id}")
        return self._resolve(fact, self.rules.task(fact.task))

    def submission_count(self) -> int:
        return len(self.ledger.submissions)

    def is_scoring_uploads(self) -> bool:
        """Whether a submission still waits for its first result."""
        results, events = self.ledger.submission_results, self.ledger.submission_events
        facts = list(self.ledger.submissions.values())
        waiting = (fact for fact in facts if fact.id not in results and fact.id not in events)
        return any(fact.revision >= self._first_of(fact.task) for fact in waiting)

    def teams_scored_since(self, revision: int) -> set[int]:
        results = list(self.ledger.submission_results.items())
        return {self.ledger.submissions[each].team_id for each, found in results if found[-1].revision > revision}

    def _made(self, fact: SubmissionFact) -> bool:
        return self._first_of(fact.task) <= fact.revision <= self.revision and self._by_then(fact.submitted_at)

    def _resolve(self, fact: SubmissionFact, task: Task) -> Entry:
        entry = Entry(fact, fact.system, fact.track, late=False)
        for event in self.ledger.submission_events.get(fact.id, ()):
            # Corrections (track, team, name, failure) hold for all times; decisions only from when they were made.
            decision = event.kind in ("withdraw", "disqualify", "pick")
            if event.revision <= self.revision and (not decision or self._by_then(event.happened_at)):
                entry.apply(event)
        entry.late = self.would_be_late(entry, task)
        return entry

    def would_be_late(self, entry: Entry, task: Task) -> bool:
        """Under these rules of its task. One that was moved keeps the extension of the team that sent it."""
        if entry.practice:
            return True
        time = entry.fact.submitted_at
        if not task.is_late(time) or entry.fact.baseline or entry.excused:
            return False
        teams = {entry.fact.team_id, self.ledger.submissions[entry.id].team_id}
        return all(self.is_late(task, team_id, time) for team_id in teams)

    def signature(self, gold_id: int, key: str) -> str | None:
        """The one signature that a board ranks: that of most results, and the newer on a tie."""
        if (gold_id, key) not in self._signatures:
            known = list(self.ledger.signatures.get((gold_id, key), {}).items())
            counted = [(bisect_right(revisions, self.revision), revisions[0], name) for name, revisions in known]
            count, _, signature = max(counted, default=(0, 0, ""))
            self._signatures[gold_id, key] = signature if count else None
        return self._signatures[gold_id, key]

    def known_signatures(self, gold_id: int, key: str) -> set[str]:
        known = list(self.ledger.signatures.get((gold_id, key), {}).items())
        return {name for name, revisions in known if revisions[0] <= self.revision}

    def results(self, submission_id: int, gold_id: int, key: str) -> list[ResultFact]:
        found = self.ledger.results.get((submission_id, gold_id, key), ())
        return [result for result in found if result.revision <= self.revision]

    def results_of(self, submission_id: int) -> list[ResultFact]:
        """All a submission's results, on any gold version and metric, oldest first."""
        found = self.ledger.submission_results.get(submission_id, ())
        return [result for result in found if result.revision <= self.revision]

    def with_trial_results(self, results: Iterable[ResultFact]) -> "Snapshot":
        """This benchmark with only these results, which are stored nowhere. Each has the revision 0."""
        ledger = copy(self.ledger)
        ledger.results, ledger.signatures = defaultdict(list), {}
        for result in results:
            ledger.results[result.submission_id, result.gold_id, result.metric].append(result)
            ledger.signatures[result.gold_id, result.metric] = {result.signature: [0]}
        return Snapshot(ledger, self.revision, self.as_of)

    def result(self, submission_id: int, gold_id: int, column: Column, split: str = "public") -> ResultFact | None:
        """The result that counts: the computed one, or else the latest number reported for this split.

        A computed one has no value where its metric is undefined.
        """
        if not column.reported:
            signature = self.signature(gold_id, column.key)
            for result in self.ledger.results.get((submission_id, gold_id, column.key), ()):
                if result.signature == signature and result.revision <= self.revision:
                    return result if result.value(split) is not None or column.undefined_when else None
        reported = (
            result
            for result in self.results(submission_id, gold_id, column.spec)
            if result.reported_at and self._by_then(result.reported_at) and result.value(split) is not None
        )
        return max(reported, key=lambda result: (result.reported_at, result.id), default=None)
