"""What new rules may not do to a task that keeps its gold and its submissions."""

from collections.abc import Container

from leaderboard.benchmarks.definitions import task_files
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid
from leaderboard.files import Refused
from leaderboard.rescoring import stored_gold
from leaderboard.rescoring.gold_changes import SPLIT_IS_FIXED
from scoring import ScoringError


def check_nothing_is_lost(today: Snapshot, rules: Rules, kept: Container[str]) -> None:
    tasks = {task.slug: task for task in rules.tasks}
    for old in (task for task in today.rules.tasks if task.slug in kept):
        if old.slug not in tasks:
            raise Invalid(
                f"the task {old.slug} is missing; teams have submitted to it, so it cannot be removed, only archived"
            )
        if (tasks[old.slug].type, tasks[old.slug].private) != (old.type, old.private):
            raise Invalid(
                f"the type and the private share of {old.slug} cannot change once a team has submitted; add a new task"
            )
        if tasks[old.slug].blind and not old.blind and today.revealed(old.slug):
            raise Invalid(f"{old.slug} is already revealed, so it cannot be made blind")
        imported = {column.spec: column for column in today.columns(old) if column.reported}
        for column in (column for column in tasks[old.slug].columns if column.spec in imported):
            if (column.scale, column.higher_is_better) != (
                imported[column.spec].scale,
                imported[column.spec].higher_is_better,
            ):
                raise Invalid(
                    f"{old.slug} has an imported column {column.spec} on another scale, and the two cannot be ranked "
                    "together; name the metric with one of its options to give it a column of its own"
                )
        if gone := {entry.track for entry in today.entries(old) if entry.track} - set(rules.tracks):
            raise Invalid(f'the track "{min(gone)}" has submissions, so it cannot be removed')


def check_task(task: Task, old: Task, stored: Items, bundle: Bundle) -> list[str]:
    """The new rules must fit the stored gold. Returns warnings."""
    if key := stored_gold.other_column(task, old, stored):
        raise Invalid(
            f"task {task.slug}: {bundle.wording(key)} cannot change once a team has submitted. To score "
            "against other values or hand out other sources, revise the gold with a file that has them there"
        )
    try:
        return [f"{task.slug}: {note}" for note in task_files.check(task, stored, bundle.wording)]
    except (Invalid, Refused, ScoringError) as error:
        raise Invalid(f"task {task.slug}: {error}") from None


def check_files(site: Site, today: Snapshot, bundle: Bundle, task: Task) -> list[str]:
    """Files that were edited after a team submitted. Returns what the organiser must agree to."""
    on_file = stored_gold.read(site, bundle, task)
    versions = (items_of(site, task, gold) for gold in reversed(today.golds(task.slug)))
    differing = stored_gold.differing(on_file, next(versions))
    if "gold" in differing:
        if any("gold" not in stored_gold.differing(on_file, earlier) for earlier in versions):
            return []  # the gold was revised on the site, and the folder still has what it had
        return [
            f"The gold files of {task.slug} differ from its stored gold, and an update does not apply them: every "
            "score would stay as it is. To correct the gold, use `gold revise`."
        ]
    if "splits" in differing and not task.private:
        raise Invalid(f"task {task.slug}: {SPLIT_IS_FIXED}")
    if differing := [name for name in differing if name != "splits"]:
        raise Invalid(
            f"task {task.slug}: its {' and '.join(differing)} differ from the stored ones, which an update cannot "
            "change; send them with `gold revise`, as columns beside the gold"
        )
    return []
