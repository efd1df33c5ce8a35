"""An upload to predictions: which of its files, worksheets and rows are for which task and system."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from leaderboard.errors import Wording, as_flag
from leaderboard.reading import align, log_tables
from leaderboard.reading.columns import sparing_memory
from leaderboard.reading.file_names import stem
from leaderboard.reading.formats.archives import Unpacked, unpack
from leaderboard.reading.formats.logs import Reading, read_log
from leaderboard.reading.known import Known
from leaderboard.reading.layout import one_table, read_tables
from leaderboard.reading.limits import Limits, TaskSize
from leaderboard.reading.model import Entry, Target
from leaderboard.reading.names import header_strength
from leaderboard.reading.refusal import Problem, Problems, about, listing, printable, quote, refusal
from leaderboard.reading.run import RunReader
from leaderboard.reading.spelling import fold, unambiguous
from leaderboard.reading.table import Table, mostly, rows_by
from leaderboard.reading.upload import File, Upload


def read_submission(
    upload: Upload | File,
    targets: Mapping[str, Target],
    task: str | None,
    limits: Limits,
    *,
    prediction_column: Sequence[str] = (),
    as_is: bool = False,
    file_names: Mapping[str, str] | None = None,
    wording: Wording = as_flag,
    all_items: int | None = None,
) -> list[Entry]:
    """Every system and task in the upload, or `Refused` if any of them has a problem.

    `prediction_column` must be in the file. With `as_is`, outputs that look like a mistake are taken as they are.
    `file_names` has a pattern for some tasks' files in an archive. `all_items` is how many items the targets have
    together, for a mapping that loads them only on need.
    """
    all_items = all_items or (0 if task else sum(len(target.ids) for target in targets.values()))
    reader = _Reader(targets, limits, prediction_column, as_is, file_names or {}, wording, all_items)
    with about(upload.name):
        slugs = list(targets)
        if task is not None and task not in slugs:
            raise refusal(f"there is no task {quote(task)}; choose one of {listing(slugs, 50)}")
        unpacked = unpack(upload, reader.limits_for(slugs[0]) if len(slugs) == 1 else limits)
        with sparing_memory(sum(file.size for file in unpacked.files)):
            if task is None and len(slugs) != 1:
                return sorted(reader.several_tasks(unpacked), key=lambda entry: slugs.index(entry.task))
            return reader.one_task(unpacked, task or slugs[0])


@dataclass(frozen=True)
class _Reader:
    targets: Mapping[str, Target]
    limits: Limits
    prediction_column: Sequence[str]
    as_is: bool
    file_names: Mapping[str, str]
    wording: Wording
    all_items: int

    def limits_for(self, task: str) -> Limits:
        target = self.targets[task]
        return self.limits.for_task(target.size(max(0, self.all_items - len(target.ids))))

    def _run_reader(self, task: str) -> RunReader:
        return RunReader(self.targets[task], self.limits_for(task), self.wording, self.prediction_column, self.as_is)

    def _task_named(self, name: str) -> str | None:
        return name if name in self.targets else unambiguous(self.targets, fold).get(fold(name))

    def _task_of(self, file: File) -> str | None:
        """The task whose pattern a file fits, or else that it or its folder is named after."""
        path = PurePosixPath(file.name.casefold())
        fitting = [
            task
            for task, pattern in self.file_names.items()
            if any(fnmatchcase(name, pattern.casefold()) for name in (path.name, str(path), "/".join(path.parts[1:])))
        ]
        if len(fitting) > 1:
            raise refusal(f"{quote(file.name)} fits the file names of the tasks {listing(fitting)}; rename it")
        path = PurePosixPath(file.name)
        named = map(self._task_named, (stem(path.name), path.stem, path.parent.name))
        return next(filter(None, [*fitting, *named]), None)

    def one_task(self, unpacked: Unpacked, task: str) -> list[Entry]:
        tasks = list(map(self._task_of, unpacked.files)) if len(unpacked.files) > 1 else []
        if tasks.count(task) == 1 and (None not in tasks or task in self.file_names):
            file = unpacked.files[tasks.index(task)]
            return self._file(file, task, [*unpacked.notes, f"read {quote(file.name)} and ignored the other files"])
        file = unpacked.only()
        notes = [f"read {quote(file.name)} from the archive"] if unpacked.is_archive else []
        return self._file(file, task, [*unpacked.notes, *notes])

    def several_tasks(self, unpacked: Unpacked) -> list[Entry]:
        tasks, problems, entries = list(map(self._task_of, unpacked.files)), Problems(), []
        if len(tasks) == 1 and not (unpacked.is_archive and tasks[0]):
            for slug, table in self._task_column(unpacked.files[0], unpacked.notes).items():
                with problems.including(f"task {quote(slug)}"):
                    entries.append(Entry(slug, None, *self._run_reader(slug).read(table)))
        else:
            entries = self._file_for_each(unpacked, tasks, problems)
        problems.raise_any()
        if not (absent := [slug for slug in self.targets if all(entry.task != slug for entry in entries)]):
            return entries
        note = f"the {'archive has no file' if unpacked.is_archive else 'file has no rows'} for {listing(absent, 50)}"
        return [replace(entry, notes=[note, *entry.notes]) for entry in entries]

    def _file_for_each(self, unpacked: Unpacked, tasks: list[str | None], problems: Problems) -> list[Entry]:
        entries = []
        for at, (file, task) in enumerate(zip(unpacked.files, tasks, strict=True)):
            if task is None:
                names = listing([self.file_names.get(slug, slug) for slug in self.targets], 50)
                message = f"{quote(file.name)} is named after no task; name it after one of {names}, or remove it"
                problems.add("names", [Problem(None, message)])
            elif tasks.index(task) < at:
                both = listing([unpacked.files[tasks.index(task)].name, file.name])
                problems.add("names", [Problem(None, f"{both} are both for the task {quote(task)}; keep one")])
            else:
                with problems.including(file.name):
                    entries += self._file(file, task, unpacked.notes)
        return entries

    def _task_column(self, file: File, notes: list[str]) -> dict[str, Table]:
        limits = self.limits.for_task(TaskSize(self.all_items))
        limits.check("unpacked_bytes", file.size)
        known = Known(other_columns=["task"], has_header=True, wording=self.wording)
        tables = read_tables(file, "hyp", known, limits, notes)
        if len(tables) > 1 or not (parts := self._by_task(tables[0])):
            raise refusal(
                f"this benchmark has several tasks, {listing(list(self.targets), 50)}; say which one the file is for, "
                'give it a column "task", or send a zip with one file for each task, named after it'
            )
        return parts

    def _by_task(self, table: Table) -> dict[str, Table]:
        """Each task's rows, if the table has a column "task" that names this benchmark's."""
        if "task" not in table.plain_names:
            return {}
        at = table.plain_names.index("task")
        names = table.text(at)
        tasks = {name: self._task_named(name) for name in set(names)}
        if not mostly(map(tasks.get, names)):
            return {}
        if strays := (groups := rows_by(map(tasks.get, names))).get(None):
            message = f"there is no task {quote(names[strays[0]])}; choose one of {listing(list(self.targets), 50)}"
            raise refusal(message, table.line(strays[0]))
        table = table.with_columns([each for each in table.all_columns if each != at])
        return {
            task: table.take(rows).noting(f"read the rows of the task {quote(task)}") for task, rows in groups.items()
        }

    def _file(self, file: File, task: str, notes: list[str]) -> list[Entry]:
        reader = self._run_reader(task)
        reader.limits.check("unpacked_bytes", file.size)
        if log := read_log(file, Reading(reader.limits, keeps_outputs=reader.task_type.has_gold_values)):
            table = log_tables.of_run(log, reader.target, reader.task_type, notes, self.prediction_column)
            return [Entry(task, log.model and printable(log.model), *reader.read(table))]
        tables = read_tables(file, "hyp", reader.known, reader.limits, notes)
        if tables[0].is_system:
            return _systems(tables, task, reader)
        return [_worksheet([self._by_task(table).get(task, table) for table in tables], task, reader)]


def _systems(tables: list[Table], task: str, reader: RunReader) -> list[Entry]:
    problems, entries = Problems(), []
    for table in tables:
        with problems.including(f"system {quote(table.title or '')}") if len(tables) > 1 else nullcontext():
            read = reader.read(align.with_segments_as_numbered(table, reader.target))
            entries.append(Entry(task, table.title and printable(table.title), *read))
    problems.raise_any()
    return entries


def _worksheet(tables: list[Table], task: str, reader: RunReader) -> Entry:
    """A worksheet of notes is skipped. A faulty table of predictions is not: it may be the one that was meant."""
    if len(tables) == 1:
        return Entry(task, None, *reader.read(tables[0]))
    named = [table for table in tables if header_strength(table.header or []) == 2]
    read = _readable(tables, named or tables, reader)
    table, (predictions, notes) = next(iter(read.items()))
    rivals = [other for other in tables if (read[other][0] != predictions if other in read else other in named)]
    return Entry(task, None, predictions, one_table(tables, [replace(table, notes=notes), *rivals]).notes)


def _readable(tables: list[Table], meant: list[Table], reader: RunReader) -> dict[Table, Any]:
    """If none can be read, the problems of those that could be meant are raised."""
    problems, read = Problems(), {}
    for table in tables:
        kept = problems if table in meant else Problems()
        with kept.including(f"worksheet {quote(table.title or '')}"):
            read[table] = reader.read(table)
    if not read:
        problems.raise_any()
    return read
