"""Create a benchmark from its bundle."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import insert, update

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.changes import last_file
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure, offers_elsewhere
from leaderboard.benchmarks.definitions import scorer_trial, scorers, task_files
from leaderboard.benchmarks.definitions.bundle import Bundle, attachment_of, image_addresses, image_path
from leaderboard.benchmarks.definitions.scorer_trial import Trial
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.gold import outline_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.ledger import Ledger
from leaderboard.benchmarks.record.rules import Attachment, Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.models import Benchmark, Organiser
from leaderboard.errors import Invalid
from leaderboard.files import Limits, Refused
from leaderboard.reading.notes import prefixed, to_stored, warning
from scoring import ScoringError

TaskFiles = Mapping[str, list[Attachment]]
"""A task's files by their key in benchmark.toml, each named by its path."""


class Reading(NamedTuple):
    items: Items
    notes: list[str]
    files: TaskFiles
    trial: Trial


def files_in(bundle: Bundle, slug: str) -> TaskFiles:
    task = next(each for each in bundle.definition.tasks if each.slug == slug)
    return {
        key: [attachment_of(path[-200:], bundle.file(path).data) for path in paths if bundle.holds(path)]
        for key, paths in task.paths_by_key.items()
    }


def stored_files(today: Snapshot, task: str) -> TaskFiles:
    """The files that a task was read from. Their content is kept only until the benchmark is first published."""
    recorded = [event.value["files"] for event in today.events("reading", task)] or [{}]
    return {key: [Attachment(**each) for each in files] for key, files in recorded[-1].items()}


def read_task(bundle: Bundle, task: Task, limits: Limits) -> Reading:
    """A task's items, checked against its rules."""
    try:
        items, notes = task_files.assemble(scorer_trial.untried(task), bundle, limits)
        items = scorers.with_scorer(task, bundle, items)
        notes += task_files.check(task, items, bundle.wording)
        trial = scorer_trial.run(task, items, bundle, limits)
        return Reading(items, notes + trial.notes, files_in(bundle, task.slug), trial)
    except (Invalid, ScoringError, Refused) as error:
        raise Invalid(f"task {task.slug}: {error}") from None


def add_task(change: Change, task: str, reading: Reading) -> None:
    change.event("gold", change.add_gold(task, reading.items, "the first version"), task=task)
    files = {key: [each.model_dump() for each in some] for key, some in reading.files.items()}
    change.event("reading", {"notes": list(map(to_stored, reading.notes)), "files": files}, task=task)


def notes_on(readings: Mapping[str, Reading]) -> list[str]:
    return [prefixed(slug, note) for slug, reading in readings.items() for note in reading.notes]


def check_attachments(rules: Rules, files: Mapping[str, TaskFiles]) -> list[str]:
    """Refuse to hand out a hidden gold file. Returns notes on the images that will not show."""
    for task in (task for task in rules.tasks if not task.publish_gold):
        gold = {each.digest for each in files[task.slug].get("gold", ())}
        if same := [each.name for each in rules.files if each.digest in gold]:
            raise Invalid(
                f'the file for teams "{same[0]}" is the gold of {task.slug}; leave it out, or publish that gold'
            )
    return missing_images(rules)


def missing_images(rules: Rules) -> list[str]:
    shown = {each.name for each in rules.images}
    lacking = [address for address in image_addresses(rules.description) if image_path(address) not in shown]
    return [warning(f'the image "{each}" is not among the benchmark\'s own, so it is not shown') for each in lacking]


def store_attachments(change: Change, rules: Rules, bundle: Bundle, of_draft: Iterable[TaskFiles]) -> None:
    """A draft keeps its tasks' files, so that a type or a column can be changed without sending them again."""
    kept = [each for files in of_draft for some in files.values() for each in some]
    attachments.keep_only(change, [*rules.attachments, *kept], bundle.files.values())


def with_own_splits(rules: Rules, bundle: Bundle, readings: Mapping[str, Reading]) -> Rules:
    """The rules, without the private shares that the form suggested for gold with a split column."""
    for task in rules.tasks:
        if task.slug in bundle.suggested_shares and task.slug in readings:
            items = readings[task.slug].items
            if items.splits != task_files.draw_splits(items.ids, items.references, task):
                rules = rules.with_tasks([task], private=None)
    return rules


def _trials(readings: Mapping[str, Reading]) -> dict[str, Trial]:
    return {slug: each.trial for slug, each in readings.items()}


def with_trials(rules: Rules, trials: Mapping[str, Trial]) -> Rules:
    for slug, trial in trials.items():
        found = {"needed_columns": trial.needed_columns, "offers_sample": trial.offers_sample}
        rules = rules.with_tasks([rules.task(slug)], **found)
    return rules


def read(bundle: Bundle, limits: Limits) -> tuple[Rules, dict[str, Reading], list[str]]:
    """All that `create` would store, and its notes."""
    rules = bundle.rules()
    readings = {task.slug: read_task(bundle, task, limits) for task in rules.tasks}
    rules = with_own_splits(rules, bundle, readings)
    rules = with_trials(rules, _trials(readings))
    rules = task_files.fitted(rules, {slug: each.items for slug, each in readings.items()})
    return rules, readings, check_attachments(rules, {slug: each.files for slug, each in readings.items()})


def exposure_of(
    bundle: Bundle, rules: Rules, readings: Mapping[str, Reading], limits: Limits, now: datetime
) -> Exposure:
    items = {slug: each.items for slug, each in readings.items()}
    return Exposure(rules, limits, now, new_items=items, new_files=bundle.files.values())


def create(
    site: Site, viewer: Viewer, bundle: Bundle, *, as_draft: bool = False, confirmation: Confirmation | None = None
) -> list[str]:
    """Returns notes on the files. Nothing is stored unless every task is in order."""
    viewer.require_admin()
    rules, readings, notes = read(bundle, site.limits)
    as_draft = as_draft or bundle.definition.status == "draft"
    if not as_draft:
        exposure = exposure_of(bundle, rules, readings, site.limits, site.clock())
        exposure = replace(exposure, elsewhere=offers_elsewhere(site, viewer))
        (confirmation or Confirmation()).require(grave=exposure.findings())
    with site.database.write([]) as connection:
        # The slug is taken last, so that storing the gold holds no lock that others wait for.
        created = insert(Benchmark).values(slug=f"new/{uuid4()}").returning(Benchmark.id)
        benchmark_id = connection.execute(created).scalar_one()
        change = Change(site.database, connection, Snapshot(Ledger(benchmark_id), 0), "creation", site.clock())
        change.set_rules(rules)
        last_file.keep(change, bundle, with_trials(bundle.rules(), _trials(readings)))
        if as_draft:
            change.event("status", "draft")
        for slug, reading in readings.items():
            add_task(change, slug, reading)
        store_attachments(change, rules, bundle, [each.files for each in readings.values() if as_draft])
        directory.require_free(site, connection, rules.slug)
        connection.execute(update(Benchmark).where(Benchmark.id == benchmark_id).values(slug=rules.slug))
        if viewer.user_id is not None:
            connection.execute(insert(Organiser).values(benchmark_id=benchmark_id, user_id=viewer.user_id))
        change.audit(viewer, "create", f"tasks: {', '.join(readings)}")
    today = site.today(benchmark_id)
    for task in rules.tasks:
        outline_of(site, task, today.gold(task.slug), readings[task.slug].items)  # which spares reading them back
    return notes_on(readings) + notes
