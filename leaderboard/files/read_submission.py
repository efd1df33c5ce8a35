"""An upload to predictions for one task or several."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, cast

from leaderboard.errors import Wording, as_flag
from leaderboard.files import alignment
from leaderboard.files.columns import declared_columns, free_columns, id_column, present, with_segment_ids
from leaderboard.files.model import Entry, Target
from leaderboard.files.names import stem
from leaderboard.files.order import check_order
from leaderboard.formats import one_sheet, read_sheets
from leaderboard.formats.archives import Unpacked, unpack
from leaderboard.formats.cells import Cell, texts, typed_value
from leaderboard.formats.conll import CONLL
from leaderboard.formats.headers import Hints
from leaderboard.formats.limits import Limits, TaskSize, too_large_for
from leaderboard.formats.looks import are_numbers, mostly
from leaderboard.formats.normalise import fold, unambiguous
from leaderboard.formats.refusal import Problem, Problems, Refused, about, listing, printable, quote, refusal
from leaderboard.formats.roles import header_strength
from leaderboard.formats.sheet import Sheet, rows_by
from leaderboard.formats.upload import Upload
from leaderboard.tasks import Rows, TaskType


def read_submission(
    upload: Upload,
    targets: Mapping[str, Target],
    task: str | None,
    limits: Limits,
    *,
    prediction_column: Sequence[str] = (),
    file_names: Mapping[str, str] | None = None,
    wording: Wording = as_flag,
    all_items: int | None = None,
) -> list[Entry]:
    """Every system and task in the upload, or `Refused` if any of them has a problem.

    `prediction_column` must be in the file. `file_names` has a pattern for some tasks' files in an archive.
    `all_items` is how many items the targets have together, for a mapping that loads them only on need.
    """
    all_items = all_items or (0 if task else sum(len(target.ids) for target in targets.values()))
    reader = _Reader(targets, limits, prediction_column, file_names or {}, wording, all_items)
    with about(upload.name):
        slugs = list(targets)
        if task is not None and task not in slugs:
            raise refusal(f"there is no task {quote(task)}; choose one of {listing(slugs, 50)}")
        unpacked = unpack(upload, reader.limits_for(slugs[0]) if len(slugs) == 1 else limits)
        if task is None and len(slugs) != 1:
            return sorted(reader.several_tasks(unpacked), key=lambda entry: slugs.index(entry.task))
        return reader.one_task(unpacked, task or slugs[0])


@dataclass(frozen=True)
class _Reader:
    targets: Mapping[str, Target]
    limits: Limits
    prediction_column: Sequence[str]
    file_names: Mapping[str, str]
    wording: Wording
    all_items: int

    def limits_for(self, task: str) -> Limits:
        if (target := self.targets[task]).gold_chars is None:
            return self.limits
        return self.limits.for_task(target.size(max(0, self.all_items - len(target.ids))))

    def _task_named(self, name: str) -> str | None:
        return name if name in self.targets else unambiguous(self.targets, fold).get(fold(name))

    def _task_of(self, file: Upload) -> str | None:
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
        notes = unpacked.notes + [f"read {quote(file.name)} from the archive"] * unpacked.is_archive
        return self._file(file, task, notes)

    def several_tasks(self, unpacked: Unpacked) -> list[Entry]:
        slugs, tasks = list(self.targets), list(map(self._task_of, unpacked.files))
        problems, notes, entries = Problems(), list(unpacked.notes), []
        if len(tasks) == 1 and not (unpacked.is_archive and tasks[0]):
            for slug, sheet in self._task_column(unpacked.files[0], notes).items():
                with problems.including(f"task {quote(slug)}"):
                    entries += self._sheets([sheet], False, slug)
        else:
            for at, (file, task) in enumerate(zip(unpacked.files, tasks, strict=True)):
                if task is None:
                    names = listing([self.file_names.get(slug, slug) for slug in slugs], 50)
                    message = f"{quote(file.name)} is named after no task; name it after one of {names}, or remove it"
                    problems.add("names", [Problem(None, message)])
                elif tasks.index(task) < at:
                    both = listing([unpacked.files[tasks.index(task)].name, file.name])
                    problems.add("names", [Problem(None, f"{both} are both for the task {quote(task)}; keep one")])
                else:
                    with problems.including(file.name):
                        entries += self._file(file, task, notes)
        problems.raise_any()
        absent = listing([slug for slug in slugs if slug not in {entry.task for entry in entries}], 50)
        missing = f"the {'archive has no file' if unpacked.is_archive else 'file has no rows'} for {absent}"
        return [replace(entry, notes=[missing] * bool(absent) + entry.notes) for entry in entries]

    def _task_column(self, file: Upload, notes: list[str]) -> dict[str, Sheet]:
        limits = self.limits.for_task(TaskSize(self.all_items))
        limits.check("unpacked_bytes", len(file.data))
        sheets, _ = read_sheets(file, "hyp", Hints(names=["task"]), limits, notes)
        if len(sheets) > 1 or not (parts := self._by_task(sheets[0])):
            raise refusal(
                f"this benchmark has several tasks, {listing(list(self.targets), 50)}; say which one the file is for, "
                'give it a column "task", or send a zip with one file for each task, named after it'
            )
        return parts

    def _by_task(self, sheet: Sheet) -> dict[str, Sheet]:
        """Each task's rows, if the sheet has a column "task" that names this benchmark's."""
        if "task" not in sheet.plain_names:
            return {}
        at = sheet.plain_names.index("task")
        names = sheet.text(at)
        tasks = {name: self._task_named(name) for name in set(names)}
        if not mostly([tasks[name] for name in names]):
            return {}
        if strays := (groups := rows_by(map(tasks.get, names))).get(None):
            message = f"there is no task {quote(names[strays[0]])}; choose one of {listing(list(self.targets), 50)}"
            raise refusal(message, sheet.line(strays[0]))
        kept = [each for each in sheet.all_columns if each != at]
        sheet = replace(sheet, header=list(map(sheet.name, kept)), columns=[sheet.columns[each] for each in kept])
        return {task: sheet.take(rows, f"read the rows of the task {quote(task)}") for task, rows in groups.items()}

    def _hints(self, target: Target) -> Hints:
        layout = target.layout
        names = [*(self.prediction_column or layout.prediction_column), *layout.gold_column, layout.id_column or ""]
        return replace(target.task_type().hints(), are_ids=target.index.has, names=names)

    def _file(self, file: Upload, task: str, notes: list[str]) -> list[Entry]:
        limits = self.limits_for(task)
        limits.check("unpacked_bytes", len(file.data))
        sheets, are_systems = read_sheets(file, "hyp", self._hints(self.targets[task]), limits, notes)
        return self._sheets([self._by_task(sheet).get(task, sheet) for sheet in sheets], are_systems, task)

    def _sheets(self, sheets: list[Sheet], are_systems: bool, task: str) -> list[Entry]:
        if are_systems:
            sheets = [alignment.with_segments_as_numbered(sheet, self.targets[task]) for sheet in sheets]
        # A worksheet of notes is skipped. A faulty table of predictions is not: it may be the one that was meant.
        tables = [sheet for sheet in sheets if are_systems or header_strength(sheet.header or []) == 2]
        problems, skipped, read = Problems(), Problems(), []
        for sheet in sheets:
            part = f"{'system' if are_systems else 'worksheet'} {quote(sheet.title or '')}"
            kept = problems if not tables or sheet in tables else skipped
            with kept.including(part) if len(sheets) > 1 else nullcontext():
                read.append((sheet, self._entry(replace(sheet, notes=list(sheet.notes)), task)))
        if are_systems or not read:
            problems.raise_any()
            return [replace(entry, system=sheet.title and printable(sheet.title)) for sheet, entry in read]
        sheet, entry = read[0]
        rivals = [other for other, each in read[1:] if each.predictions != entry.predictions]
        rivals += [table for table in tables if table not in dict(read)]
        chosen = one_sheet(sheets, [replace(sheet, notes=entry.notes), *rivals])
        return [replace(entry, notes=chosen.notes) if len(sheets) > 1 else entry]

    def _check_text(self, task_type: TaskType, target: Target, columns: Sequence[Sequence[Cell]]) -> None:
        most = self.limits.task_factor * target.size().predicted_chars
        if target.gold_chars and sum(task_type.chars(texts(cells)) for cells in columns) > most:
            raise too_large_for(target.size(), most, "characters of predictions")

    def _entry(self, sheet: Sheet, task: str) -> Entry:
        target, problems, positions = self.targets[task], Problems(), None
        if not len(sheet):
            raise refusal(f"the file is empty of predictions; give one for each of the task's {len(target.ids)} items")
        task_type = target.task_type(limits=self.limits, wording=self.wording)
        hints, layout = self._hints(target), target.layout
        if sheet.not_unicode and hints.free_text:
            raise Refused("", [sheet.not_unicode])
        paths = [*(self.prediction_column or layout.prediction_column), layout.id_column or ""]
        sheet = sheet.with_paths(paths, self.limits)
        ids = sheet.find(layout.id_column) if layout.id_column and present(sheet, [layout.id_column]) else None
        if ids is None or not hints.has_id(sheet.sample(ids)):
            sheet = with_segment_ids(sheet)
            guessed = id_column(sheet, target, hints)
            ids = ids if guessed is None or guessed in map(sheet.find, self.prediction_column) else guessed
        if ids is None:
            sheet = alignment.match_rows(sheet, target, task_type, hints, problems)
        else:
            sheet = alignment.with_the_tasks_items(sheet, ids, target) if task_type.may_omit_items else sheet
            sheet, positions = alignment.match_ids(sheet, ids, target, problems)
        places = range(len(sheet)) if positions is None else cast(Sequence[int], positions)
        rows = Rows(sheet, None if ids is None else sheet.text(ids), problems, places)
        free = free_columns(sheet, ids)
        names = self.prediction_column or (layout.prediction_column if present(sheet, layout.prediction_column) else ())
        try:
            if not (len(sheet) and (free or names)):
                raise refusal('the file has ids and no predictions; add a column named "prediction"')
            columns = declared_columns(sheet, names, self.wording("prediction_column"))
            columns = columns or task_type.prediction_columns(sheet, free)
            first = None if sheet.typed else typed_value(sheet.columns[columns[0]][0])
            if isinstance(first, dict) and not are_numbers(list(map(str, first.values()))):
                raise task_type.ambiguous(sheet, columns, "prediction")
            self._check_text(task_type, target, [sheet.columns[at] for at in columns])
            before = problems.total
            values: Sequence[Any] = task_type.predictions(rows, columns)
            misfit = not names and problems.total - before > len(sheet) / 2
            if misfit and (rivals := [at for at in free if at not in columns and task_type.could_predict(sheet, at)]):
                raise task_type.ambiguous(sheet, columns + rivals, "prediction")
        except Refused as refused:
            problems.add("columns", refused.problems)
            problems.raise_any()
            raise
        others = [at for at in sheet.all_columns if at != ids and at not in columns]
        if others and not names and len(columns) == 1 and sheet.title != CONLL:
            rows.note(f"read the predictions from {sheet.names(columns)}, not {sheet.names(others)}")
        if positions is not None:
            repeats = len(positions) > len(target.ids) and not problems.total
            join = task_type.join if repeats and task_type.pool(rows, columns, values, gold=False) else None
            values = alignment.in_task_order(values, positions, rows, target, join)
        problems.raise_any()
        if ids is None:
            check_order(sheet, columns, target)
        rivals = [at for at in free if at in others and sheet.plain_names[at] not in task_type.source_names]
        differing = [at for at in rivals if not names and sheet.columns[at] != sheet.columns[columns[0]]]
        return Entry(task, None, values, sheet.notes, sheet.choices(differing))
