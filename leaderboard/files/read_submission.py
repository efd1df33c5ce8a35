"""An upload to predictions for one task or several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from leaderboard.files.alignment import in_task_order, match_ids, match_rows
from leaderboard.files.columns import id_column, prediction_column, with_segment_ids
from leaderboard.files.model import Entry, Target
from leaderboard.files.names import stem
from leaderboard.files.values import LabelReader, Place, outputs
from leaderboard.formats import decode, one_sheet, read_sheets
from leaderboard.formats.archives import Unpacked, unpack
from leaderboard.formats.headers import Hints, header_strength
from leaderboard.formats.limits import Limits
from leaderboard.formats.normalise import fold, unambiguous
from leaderboard.formats.refusal import Problem, Problems, Refused, about, listing, printable, quote, refusal
from leaderboard.formats.sheet import Sheet, texts
from leaderboard.formats.upload import Upload


def read_submission(upload: Upload, targets: Mapping[str, Target], task: str | None, limits: Limits) -> list[Entry]:
    """Every system and task in the upload, or `Refused` if any of them has a problem."""
    with about(upload.name):
        slugs = list(targets)
        if task is not None and task not in slugs:
            raise refusal(f"there is no task {quote(task)}; choose one of {listing(slugs, 50)}")
        unpacked = unpack(upload, limits)
        if task is None and len(slugs) != 1:
            return _read_tasks(unpacked, targets, limits)
        task = slugs[0] if task is None else task
        file, notes = _file_for(unpacked, task, slugs)
        return _read_file(file, task, targets[task], limits, notes)


def _tasks_of(files: Sequence[Upload], slugs: Sequence[str]) -> list[str | None]:
    """The task that each file, or else its folder, is named after."""
    folded = unambiguous(slugs, fold)

    def task_of(file: Upload) -> str | None:
        path = PurePosixPath(file.name)
        names = (stem(path.name), path.stem, path.parent.name)
        return next(filter(None, (name if name in slugs else folded.get(fold(name)) for name in names)), None)

    return list(map(task_of, files))


def _file_for(unpacked: Unpacked, task: str, slugs: Sequence[str]) -> tuple[Upload, list[str]]:
    if len(unpacked.files) > 1:
        tasks = _tasks_of(unpacked.files, slugs)
        if None not in tasks and tasks.count(task) == 1:
            file = unpacked.files[tasks.index(task)]
            return file, [*unpacked.notes, f"read {quote(file.name)} and ignored the files for other tasks"]
    file = unpacked.only()
    return file, unpacked.notes + [f"read {quote(file.name)} from the archive"] * unpacked.is_archive


def _read_tasks(unpacked: Unpacked, targets: Mapping[str, Target], limits: Limits) -> list[Entry]:
    slugs = list(targets)
    tasks = _tasks_of(unpacked.files, slugs)
    if not unpacked.is_archive or (len(tasks) == 1 and tasks[0] is None):
        raise refusal(
            f"this benchmark has several tasks, {listing(slugs, 50)}; say which one the file is for, "
            "or send a zip with one file for each task, named after it"
        )
    absent = [slug for slug in slugs if slug not in tasks]
    notes = unpacked.notes + [f"the archive has no file for {listing(absent, 50)}"] * bool(absent)
    problems = Problems()
    entries: list[Entry] = []
    for at, (file, task) in enumerate(zip(unpacked.files, tasks, strict=True)):
        if task is None:
            message = f"{quote(file.name)} is named after no task; name it after one of {listing(slugs, 50)}"
            problems.add("names", [Problem(None, f"{message}, or remove it")])
        elif tasks.index(task) < at:
            both = listing([unpacked.files[tasks.index(task)].name, file.name])
            problems.add("names", [Problem(None, f"{both} are both for the task {quote(task)}; keep one")])
        else:
            try:
                entries += _read_file(file, task, targets[task], limits, notes)
            except Refused as refused:
                problems.include(file.name, refused)
    problems.raise_any()
    return sorted(entries, key=lambda entry: slugs.index(entry.task))


def _hints(target: Target) -> Hints:
    labels = target.label_set

    def is_id(value: str) -> bool:
        return target.index.find(value) is not None

    def is_label(value: str) -> bool:
        assert labels is not None
        if target.type == "classification":
            return labels.find(value[:1000]) is not None
        return all(map(labels.find, labels.split(value[:1000])))

    return Hints(is_id, is_label if labels else None, target.type == "generation", target.type == "multilabel")


def _read_file(file: Upload, task: str, target: Target, limits: Limits, notes: list[str]) -> list[Entry]:
    hints = _hints(target)
    fallback: decode.Fallback = decode.never
    if target.labels is not None and target.type != "generation":
        fallback = decode.spelling_out(lambda: [*(target.labels or ()), *target.ids[:1000]])
    sheets, are_systems = read_sheets(file, "hyp", hints, fallback, limits, notes)
    read: list[tuple[Sheet, Sequence[Any]]] = []
    refusals: list[tuple[Sheet, Refused]] = []
    for sheet in sheets:
        try:
            read.append(_predictions(replace(sheet, notes=list(sheet.notes)), target, hints, limits))
        except Refused as refused:
            if len(sheets) == 1:
                raise
            refusals.append((sheet, refused))
    if not are_systems:
        # A worksheet of notes is passed over. One that is a faulty table of predictions may be the one that was meant.
        refusals = [(s, r) for s, r in refusals if header_strength(s.header or []) == 2] or refusals * (not read)
    if are_systems or not read:
        problems = Problems()
        for sheet, reason in refusals:
            problems.include(f"{'system' if are_systems else 'worksheet'} {quote(sheet.title or '')}", reason)
        problems.raise_any()
        return [Entry(task, sheet.title and printable(sheet.title), values, sheet.notes) for sheet, values in read]
    differing = [sheet for sheet, values in read[1:] if values != read[0][1]]
    chosen = one_sheet(sheets, [read[0][0], *differing, *(sheet for sheet, _ in refusals)])
    return [Entry(task, None, read[0][1], chosen.notes if len(sheets) > 1 else read[0][0].notes)]


def _predictions(sheet: Sheet, target: Target, hints: Hints, limits: Limits) -> tuple[Sheet, Sequence[Any]]:
    if not len(sheet):
        raise refusal(f"the file is empty of predictions; give one for each of the task's {len(target.ids)} items")
    problems = Problems()
    positions = None
    sheet = with_segment_ids(sheet)
    ids = id_column(sheet, target, hints)
    if ids is None:
        sheet = match_rows(sheet, target, hints, problems)
    else:
        sheet, positions = match_ids(sheet, ids, target, problems)
    try:
        cells = prediction_column(sheet, ids, target, hints)
    except Refused as refused:
        problems.add("columns", refused.problems)
        problems.raise_any()
        raise
    place = Place(sheet, None if ids is None else texts(sheet.columns[ids]))
    if target.type == "generation":
        values: Sequence[Any] = outputs(cells, place, limits, problems)
    else:
        values = LabelReader.of(target).read(cells, place, limits, problems)
    if positions is not None:
        values = in_task_order(values, positions, sheet, target, problems)
    problems.raise_any()
    return sheet, values
