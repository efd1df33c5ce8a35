"""Create a benchmark from its bundle."""

from sqlalchemy import insert, select

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks import task_files
from leaderboard.benchmarks.bundle import Bundle
from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.ledger import Ledger
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.db.models import Benchmark, Organiser
from leaderboard.errors import Conflict, Invalid
from leaderboard.files import Refused
from scoring import ScoringError


def read_task(site: Site, bundle: Bundle, task: Task) -> tuple[Items, list[str]]:
    """A task's items, checked against its rules, with notes that name the task."""
    try:
        items, notes = task_files.assemble(task, bundle, site.limits)
        notes += task_files.check(task, items)
    except (Invalid, ScoringError, Refused) as error:
        raise Invalid(f"task {task.slug}: {error}") from None
    return items, [f"{task.slug}: {note}" for note in notes]


def add_task(change: Change, task: str, items: Items) -> None:
    change.event("gold", change.add_gold(task, items, "the first version"), task=task)


def create(site: Site, viewer: Viewer, bundle: Bundle) -> list[str]:
    """Returns notes on the files. Nothing is stored unless every task is in order."""
    viewer.require_admin()
    rules = bundle.definition.rules()
    tasks = {task.slug: read_task(site, bundle, task) for task in rules.tasks}
    with site.database.write() as connection:
        if connection.scalar(select(Benchmark.id).where(Benchmark.slug == rules.slug)) is not None:
            raise Conflict(f'there is already a benchmark "{rules.slug}"; update it, or give this one another name')
        benchmark_id = connection.execute(
            insert(Benchmark).values(slug=rules.slug).returning(Benchmark.id)
        ).scalar_one()
        change = Change(site.database, connection, Snapshot(Ledger(benchmark_id), 0), "creation", site.clock())
        change.event("rules", rules.model_dump(mode="json"))
        for slug, (items, _) in tasks.items():
            add_task(change, slug, items)
        if viewer.user_id is not None:
            connection.execute(insert(Organiser).values(benchmark_id=benchmark_id, user_id=viewer.user_id))
        change.audit(viewer, "create", f"tasks: {', '.join(tasks)}")
    return [note for _, notes in tasks.values() for note in notes]
