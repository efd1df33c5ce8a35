"""In a draft, a task is read again whenever its files, or the way to read them, have changed."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace

from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.changes.creation import TaskFiles
from leaderboard.benchmarks.definitions.bundle import Bundle, inside
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Invalid, NotFound
from leaderboard.reading.refusal import count

_HOW_IT_IS_READ = ("type", "private", "id_column", "gold_column", "source_column", "label_separator")


def outdated_tasks(today: Snapshot, bundle: Bundle, rules: Rules, edited: Container[str]) -> list[str]:
    """Those of the draft's tasks that the new rules remove or replace. `edited` are those whose files may be new."""
    new = {task.slug: task for task in rules.tasks}
    return [
        old.slug
        for old in today.rules.tasks
        if old.slug not in new
        or _is_read_otherwise(old, new[old.slug])
        or (old.slug in edited and has_other_files(today, bundle, old.slug))
    ]


def _is_read_otherwise(old: Task, task: Task) -> bool:
    return (
        any(getattr(old, key) != getattr(task, key) for key in _HOW_IT_IS_READ)
        or (old.labels != task.labels and any(column.labels for column in old.columns))
        or (old.has_scorer and old.specs != task.specs)
    )


def has_other_files(today: Snapshot, bundle: Bundle, slug: str) -> bool:
    def digests(files: TaskFiles, key: str) -> list[str]:
        return [each.digest for each in files.get(key, ())]

    stored, sent = creation.stored_files(today, slug), creation.files_in(bundle, slug)
    return bool(stored.keys() - sent.keys()) or any(
        sent[key] and digests(sent, key) != digests(stored, key) for key in sent
    )


def with_stored_files(site: Site, today: Snapshot, bundle: Bundle, kept: Container[str]) -> Bundle:
    """The bundle, with the draft's own copies of the files that it names and lacks."""
    every = (creation.stored_files(today, task.slug) for task in today.rules.tasks)
    stored = {each.name: each for files in every for some in files.values() for each in some}
    found = {}
    for task in (task for task in bundle.definition.tasks if task.slug not in kept):
        lacking = []
        for key, paths in task.paths_by_key.items():
            for path in (path for path in paths if not bundle.holds(path)):
                content = b""
                if path in stored:
                    with suppress(NotFound):  # it went when the benchmark was published
                        content = b"".join(attachments.parts(site.database, today.id, stored[path]))
                if content:
                    found[inside(path)] = content
                else:
                    name = f'"{path.rpartition("/")[2]}"' if path in stored else "its file"
                    lacking.append(f"{name} in {bundle.wording(key)}")
        if lacking and not bundle.is_file:
            raise Invalid(
                f"task {task.slug}: this change needs its files, which were not kept when it was published; "
                f"choose {', and '.join(lacking)} again"
            )
    return replace(bundle, files={**bundle.files, **found})


def losses(today: Snapshot, erased: Sequence[str]) -> list[str]:
    counts = {task: len(today.entries(today.rules.task(task))) for task in erased}
    found = [
        f"{count(lost, 'submission')} to {task} would be deleted with it." for task, lost in counts.items() if lost
    ]
    if found and today.was_ever_published:
        found.append("Links that cite a board from when this was published would stop working.")
    return found
