"""In a published benchmark, a task that no team has submitted to can be replaced or removed.

Unlike a draft's, it is not erased. Earlier revisions keep it, so every link to a past board still shows the same.
"""

from collections.abc import Container, Mapping, Sequence
from datetime import datetime

from sqlalchemy import delete

from leaderboard.benchmarks.changes.creation import Reading
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.facts import EventKind
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.models import Job
from leaderboard.reading.refusal import count
from leaderboard.rescoring import drafts, stored_gold

_CARRIED_OVER: tuple[EventKind, ...] = ("grant", "extension", "reveal time")
"""What was promised for a task also holds for the one that replaces it."""


def outdated_tasks(site: Site, today: Snapshot, bundle: Bundle, rules: Rules, edited: Container[str]) -> list[str]:
    """Those that the new rules may and do remove or replace. `edited` are those whose files may be new."""
    new = {task.slug: task for task in rules.tasks}

    def is_replaced(old: Task, task: Task) -> bool:
        stored = items_of(site, old, today.golds(old.slug)[-1])
        if (old.type, old.private) != (task.type, task.private) or stored_gold.other_column(task, old, stored):
            return True
        # Files that are what `gold revise` has already stored replace nothing, although they would draw another split.
        has_new_files = old.slug in edited and drafts.has_other_files(today, bundle, old.slug)
        differing = stored_gold.differing(stored_gold.read(site, bundle, task), stored) if has_new_files else []
        return bool(differing) and not (differing == ["splits"] and task.private)

    free = (task for task in today.rules.tasks if not today.has_team_entries(task))
    return [old.slug for old in free if old.slug not in new or is_replaced(old, new[old.slug])]


def losses(today: Snapshot, outdated: Sequence[str], replaced: Mapping[str, Reading]) -> list[str]:
    found = []
    for slug in outdated:
        if slug not in replaced:
            found.append(f"The task {slug} would be removed, with its gold. Only past boards would still show it.")
        elif corrections := len(today.golds(slug)) - 1:
            found.append(f"The new files of {slug} would replace its gold, and the {count(corrections, 'correction')}.")
        if slug in replaced and (new := len(replaced[slug].items.ids)) < (old := today.gold(slug).items()):
            found.append(f"The new gold of {slug} has {count(new, 'item')}, in the place of {old:,}.")
        if entries := today.entries(today.rules.task(slug)):
            found.append(
                f"{count(len(entries), 'submission')} to {slug}, by organisers, would leave the board with it."
            )
    return found


def retire(change: Change, outdated: Sequence[str], replaced: Container[str]) -> None:
    today = change.before
    for slug in outdated:
        change.event("retire", slug)
        change.connection.execute(delete(Job).where(Job.gold_id.in_([gold.id for gold in today.golds(slug)])))
        for kind in _CARRIED_OVER if slug in replaced else ():
            for event in today.events(kind, slug):
                is_spent = kind == "reveal time" and today.revealed(slug)
                if not is_spent:
                    change.event(kind, event.value, task=slug)


def news(today: Snapshot, outdated: Sequence[str], replaced: Container[str], now: datetime) -> list[str]:
    """Teams may already be working on a task that has opened."""
    opened = (task for task in map(today.rules.task, outdated) if task.opens is None or task.opens <= now)
    return [
        f"The task {task.title} is replaced. Download its files again."
        if task.slug in replaced
        else f"The task {task.title} is removed."
        for task in opened
    ]
