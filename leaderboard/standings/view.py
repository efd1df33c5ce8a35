"""A board's options, and what they come to for one task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from leaderboard import times
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import (
    Permissions,
    Resource,
    permissions_of,
    permissions_of_retired,
    scores_of,
)
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import GoldFact, ResultFact
from leaderboard.benchmarks.record.gold import items_of, resampling_column
from leaderboard.benchmarks.record.rules import Column, Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid, NotFound, suggestion
from leaderboard.standings.measures import Measure
from leaderboard.submissions.metadata import Condition, condition
from leaderboard.submissions.names import Names
from scoring.weights import independent_units


class View(BaseModel):
    """Everything that decides a board's rows and ranks, besides the facts and the viewer."""

    model_config = ConfigDict(frozen=True)

    task: str | None = Field(default=None, description="Without it: the only task, or else the overall board.")
    group: str | None = Field(default=None, description="In place of a task: the board of a group of tasks.")
    metric: str | None = Field(default=None, description="The spec to rank by. By default the task's first.")
    average: Literal["micro", "macro"] | None = None
    split: Literal["public", "private"] | None = Field(default=None, description="By default private, once revealed.")
    track: str | None = None
    slice: str | None = Field(default=None, description="COLUMN=VALUE")
    as_of: str | None = Field(default=None, description="A time, or a date for the end of that day.")
    revision: int | None = Field(default=None, description="The board as it was recorded then; it never changes.")
    gold: str | None = Field(default=None, description="A gold version's number, or `latest`.")
    where: list[str] = Field(
        default=[], description="Only submissions with such a field, as in `params<=8B`. Repeat it for more."
    )
    late: bool = Field(default=False, description="Include late submissions.")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, given: dict[str, object]) -> dict[str, object]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if not isinstance(value, str) or value.strip()}

    @field_validator("where", mode="before")
    @classmethod
    def _conditions(cls, given: str | list[str]) -> list[str]:
        return [each for each in ([given] if isinstance(given, str) else given) if each.strip()]

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def but(self, **changes: object) -> "View":
        """These options alone, with some replaced."""
        return View.model_validate({name: getattr(self, name) for name in View.model_fields} | changes)


@dataclass(frozen=True, eq=False)
class Scope:
    """One task under a view: the facts that count, the gold, the items and the metric that ranks."""

    site: Site
    today: Snapshot
    latest: Snapshot
    """The last revision that has this task. That is today's, unless the task was removed or replaced."""
    facts: Snapshot
    task: Task
    gold: GoldFact
    split: str
    columns: list[Column]
    measure: Measure
    slice: str | None
    members: NDArray[np.intp] | None
    """The slice's places within the split."""
    permissions: Permissions
    names: Names
    where: Sequence[Condition]
    first_edition: bool
    """Whether the board's rows are chosen by the first edition of the rules. See `selection`."""
    plain_ranges: bool
    """Whether it has the first edition's uncertainty: uncorrected tests, and the plain percentiles as intervals."""

    @property
    def column(self) -> Column:
        """The metric that ranks or, where the mean of several does, the first of them."""
        return self.measure.columns[0]

    @cached_property
    def resampled_by(self) -> str | None:
        return resampling_column(self.site, self.task, self.gold)

    @cached_property
    def groups(self) -> NDArray[np.intp] | None:
        if self.resampled_by is None:
            return None
        return items_of(self.site, self.task, self.gold).groups(self.split, self.resampled_by, self.members)

    @cached_property
    def units(self) -> float:
        return independent_units(self.items, self.groups)

    @property
    def hidden(self) -> bool:
        return not self.permissions.sees(scores_of(self.split))

    @property
    def items(self) -> int:
        return self.gold.items(self.split) if self.members is None else len(self.members)

    @property
    def seed(self) -> int:
        return self.gold.seed_for(self.split, self.slice)

    def admits(self, entry: Entry) -> bool:
        return all(each.holds(entry) for each in self.where)

    def title_of(self, column: Column) -> str:
        """Its spec, where two of the task's metrics share a title."""
        return column.title if sum(each.title == column.title for each in self.columns) == 1 else column.spec

    def slices(self) -> dict[str, NDArray[np.intp]]:
        return slices(self.site, self.latest, self.facts.rules, self.permissions, self.task, self.gold, self.split)

    def result(self, entry: Entry, column: Column, split: str | None = None) -> ResultFact | None:
        """The one way in which a board reads a score, so that a hidden one cannot even decide an order."""
        split = split or self.split
        if not self.permissions.sees(scores_of(split)) or column.key in self.facts.filling(self.task.slug):
            return None
        result = self.facts.result(entry.id, self.gold.id, column, split)
        return None if result and result.source is not None and self.slice else result


def cut(today: Snapshot, view: View) -> Snapshot:
    timezone = today.cut(view.revision, None).rules.timezone
    return today.cut(view.revision, times.moment(view.as_of, timezone) if view.as_of else None)


def is_overall(facts: Snapshot, view: View) -> bool:
    """A group's board is the overall board of its tasks."""
    return view.task is None and (view.group is not None or len(facts.rules.live_tasks) > 1)


def task_views(facts: Snapshot, view: View) -> dict[str, View]:
    """An overall or a group's view, as it applies to each task's own board. That includes tasks that do not count."""
    tasks = facts.rules.live_tasks
    if view.group:
        facts.rules.group(view.group)
        tasks = [task for task in tasks if task.group == view.group]
    each = view.but(group=None, average=None, metric=None if view.metric in ("micro", "macro") else view.metric)
    return {
        task.slug: each.but(task=task.slug, split=view.split if facts.gold(task.slug).private_items else None)
        for task in tasks
    }


def scopes(site: Site, viewer: Viewer, today: Snapshot, view: View) -> list[Scope]:
    """The view's task, or each task of its overall board."""
    facts = cut(today, view)
    if view.track:
        facts.rules.track(view.track)
    if view.task and view.group:
        raise Invalid("a board is of a task or of a group; name only one")
    if not is_overall(facts, view):
        return [_scope(site, viewer, today, facts, facts.rules.task(view.task), view, overall=False)]
    tasks = facts.rules.group(view.group) if view.group else [task for task in facts.rules.live_tasks if task.overall]
    if not tasks:
        slugs = ", ".join(task.slug for task in facts.rules.live_tasks)
        raise Invalid(f"{facts.rules.slug} has no overall board; name one of its tasks: {slugs}")
    tasks = [task for task in tasks if not _is_yet_to_come(facts, task)] or tasks
    split_tasks = [task for task in tasks if facts.gold(task.slug).private_items]
    if view.split == "private" and not split_tasks:
        raise Invalid(f"{facts.rules.slug} has no private split")
    revealed = all(facts.revealed(task.slug) for task in split_tasks)
    split = view.split or ("private" if revealed else "public")
    metric = None if view.metric in ("micro", "macro") else view.metric
    each = view.but(metric=metric, average=None)
    found = [
        _scope(
            site, viewer, today, facts, task, each.but(split=split if task in split_tasks else "public"), overall=True
        )
        for task in tasks
    ]
    # The tasks that make a board final decide its edition.
    first_edition = all(task.row_rules == 1 for task in split_tasks or tasks)
    plain_ranges = all(task.range_rules == 1 for task in split_tasks or tasks)
    return [replace(scope, first_edition=first_edition, plain_ranges=plain_ranges) for scope in found]


def _is_yet_to_come(facts: Snapshot, task: Task) -> bool:
    """A task that was added to the benchmark later must not take the ranks from a past overall board."""
    first, since = facts.activations(task.slug)[0]
    return (
        first.revision > facts.first_revision
        and facts.as_of is not None
        and since > facts.as_of
        and not facts.entries(task)
    )


def _scope(
    site: Site, viewer: Viewer, today: Snapshot, facts: Snapshot, task: Task, view: View, *, overall: bool
) -> Scope:
    if (latest := today.last_with(task.slug, facts.revision)) is today:
        permissions = permissions_of(viewer, today, task.slug, site.clock())
    else:
        permissions = permissions_of_retired(viewer, today, latest, task.slug)
    gold = _gold(facts, task, view.gold)
    split = view.split or ("private" if gold.private_items and facts.revealed(task.slug) else "public")
    if split == "private":
        if not gold.private_items:
            raise Invalid(f"{task.slug} has no private split")
        permissions.require(Resource.PRIVATE_SCORES)
    members = None
    if view.slice:
        permissions.require(scores_of(split))
        visible = slices(site, latest, facts.rules, permissions, task, gold, split)
        if (members := visible.get(view.slice)) is None:
            raise NotFound(f'{task.slug} has no slice "{view.slice}" to show; {suggestion(view.slice, visible)}')
    columns = facts.columns(task)
    specs = task.overall_metrics if overall and not view.metric else ()
    counted = [each for each in columns if each.spec in specs] or [
        _column(columns, facts.filling(task.slug), task, view)
    ]
    if overall:
        counted = [_with_scale_of_scores(facts, task, gold, split, each) for each in counted]
    measure = Measure.of(counted, facts.rules.rescale)
    if view.where:
        permissions.require(Resource.NAMES)
    return Scope(
        site=site,
        today=today,
        latest=latest,
        facts=facts,
        task=task,
        gold=gold,
        split=split,
        columns=columns,
        measure=measure,
        slice=view.slice,
        members=members,
        permissions=permissions,
        names=Names(latest, task.slug, permissions, facts.rules),
        where=[condition(facts.rules, each) for each in view.where],
        first_edition=task.row_rules == 1,
        plain_ranges=task.range_rules == 1,
    )


def _with_scale_of_scores(facts: Snapshot, task: Task, gold: GoldFact, split: str, column: Column) -> Column:
    """A mean that declares no scale counts as running from 0 to 1, if every system's does."""
    if column.scale or not column.may_be_a_share:
        return column
    results = (facts.result(entry.id, gold.id, column, split) for entry in facts.entries(task) if entry.standing)
    is_a_share = all(0 <= (result.value(split) or 0) <= 1 for result in results if result)
    return column.model_copy(update={"scale": (0.0, 1.0)}) if is_a_share else column


def slices(
    site: Site, today: Snapshot, rules: Rules, permissions: Permissions, task: Task, gold: GoldFact, split: str
) -> dict[str, NDArray[np.intp]]:
    """The slices that this viewer may see, as COLUMN=VALUE."""
    if not (task.slices and permissions.sees(scores_of(split)) and permissions.sees(Resource.MATERIALS)):
        return {}
    items = items_of(site, task, gold)
    found = items.named_slices(split, rules.sliced(task.slug))
    if permissions.sees(Resource.GOLD):
        return found
    # Past boards still show the slices of earlier rules, and those can be subtracted too.
    ever = dict.fromkeys(column for each in today.past_rules(task.slug) for column in each.sliced(task.slug))
    safe = items.safe_slices(split, tuple(ever))
    return {name: members for name, members in found.items() if name in safe}


def _gold(facts: Snapshot, task: Task, wanted: str | None) -> GoldFact:
    if wanted is None:
        return facts.gold(task.slug)
    versions = {str(gold.version): gold for gold, _ in facts.activations(task.slug)}
    versions["latest"] = facts.gold_at(task.slug, None)
    if wanted not in versions:
        raise NotFound(f'{task.slug} has no gold version "{wanted}"; choose from {", ".join(versions)}')
    return versions[wanted]


def _column(columns: list[Column], filling: frozenset[str], task: Task, view: View) -> Column:
    by_spec = {column.spec: column for column in columns}
    if view.metric is None:
        usual = next((column for column in columns if column.key not in filling), columns[0])
        column = by_spec.get(task.rank_by or "", usual)
    elif view.metric in by_spec:
        column = by_spec[view.metric]
    elif len(named := [each for each in columns if each.spec.partition(":")[0] == view.metric]) == 1:
        column = named[0]
    else:
        raise Invalid(f'{task.slug} has no metric "{view.metric}"; {suggestion(view.metric, by_spec)}')
    if view.average and not view.metric:
        # On a task's board the average is across classes: the ranking metric's twin, or the first of that kind.
        averaged = [each for each in columns if f"_{view.average}" in each.spec]
        twins = [each for each in averaged if each.spec.split("_")[0] == column.spec.split("_")[0]]
        return next(iter(twins + averaged), column)
    return column
