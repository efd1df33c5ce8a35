"""Import the logs of one harness run: make the tasks that are new, and store a submission for each log."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.changes import creation, log_tasks
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.gold import target_for
from leaderboard.benchmarks.record.rules import Column, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid, NotFound, Wording, as_key
from leaderboard.reading import log_tables
from leaderboard.reading.formats.archives import unpack
from leaderboard.reading.formats.logs import Log, Reading, read_log
from leaderboard.reading.refusal import about, listing, refusal
from leaderboard.reading.run import RunReader
from leaderboard.reading.upload import File
from leaderboard.submissions import accept, intake, metadata, storage
from leaderboard.submissions.accept import Accepted
from leaderboard.submissions.reported import ReportedNumber, Reports
from leaderboard.submissions.storage import About, NewSubmission


@dataclass(frozen=True)
class LogImport:
    files: Sequence[File]
    task: str | None = None
    system: str | None = None
    default_system: str | None = None
    as_is: bool = False
    missing: str | None = None
    counts: str | None = None
    wording: Wording = as_key


class _Sent(NamedTuple):
    file: File
    log: Log
    """Without its outputs."""
    digest: str
    """Of the log, however it was compressed. A run is known by this."""
    task: str
    system: str


def import_logs(site: Site, viewer: Viewer, slug: str, request: LogImport) -> list[Accepted]:
    """Every log is checked before anything is stored."""
    today = _benchmark(site, viewer, slug)
    if not request.files:
        raise Invalid("send one or more logs in the multipart field `file`")
    sent = [_read(site, today, file, request) for file in request.files]
    if request.task and len(named := list(dict.fromkeys(each.log.task for each in sent))) > 1:
        raise Invalid(f"this run has the tasks {listing(named)}, which cannot all be {request.task}; name one of them")
    known = {task.slug for task in today.rules.tasks} if today else set()
    read = [_submission(site, viewer, today, each, request) if today and each.task in known else None for each in sent]
    if of_new_tasks := [each for each in sent if each.task not in known]:
        _make_tasks(site, viewer, slug, today, of_new_tasks, request)
    today = site.today(slug)
    read_now = [new or _submission(site, viewer, today, each, request) for each, new in zip(sent, read, strict=True)]
    with site.change(today.id, "import") as change:
        reports = Reports(change)
        once = {each.digest: (each, new) for each, new in zip(sent, read_now, strict=True)}
        return [_store(change, viewer, reports, each, new) for each, new in once.values()]


def _benchmark(site: Site, viewer: Viewer, slug: str) -> Snapshot | None:
    """None if it is yet to be made."""
    try:
        today = directory.find(site, viewer, slug)
    except NotFound:
        viewer.require(viewer.admin, f'there is no benchmark "{slug}", and only an admin may make one')
        return None
    viewer.require_organiser(today.id)
    if today.status == "archived":
        raise Conflict(f"{slug} is archived, and takes no uploads")
    return today


def _read(site: Site, today: Snapshot | None, file: File, request: LogImport) -> _Sent:
    with about(file.name):
        content = unpack(file, site.limits).only()
        if (log := read_log(content, Reading(site.limits, keeps_outputs=False))) is None:
            raise refusal("this is no log of lm-evaluation-harness or Inspect")
    slug = request.task or log_tasks.slug_of(log)
    spelled = {task.slug.lower(): task.slug for task in (today.rules.tasks if today else ())}
    system = validation.name(request.system or log.model or request.default_system or "", "the system's name")
    return _Sent(file, log, content.digest(), spelled.get(slug.lower(), slug), system)


def _make_tasks(
    site: Site, viewer: Viewer, slug: str, today: Snapshot | None, sent: Sequence[_Sent], request: LogImport
) -> None:
    first_logs: dict[str, Log] = {}
    for each in sent:
        first_logs.setdefault(each.task, each.log)
    bundle = log_tasks.bundle_for(slug, first_logs, request.missing, request.counts)
    rules, readings, _ = creation.read(bundle, site.limits)
    for each in sent:
        target = target_for(rules.task(each.task), readings[each.task].items)
        reader = RunReader(target, site.limits, request.wording, (), request.as_is)
        with about(each.file.name):
            reader.read(log_tables.of_run(each.log, target, reader.task_type, [], ()))
    if today is None:
        with suppress(Conflict):  # another import may have made it just now
            creation.create(site, viewer, bundle)
    try:
        benchmark_id = site.today(slug).id
    except NotFound:
        raise Conflict(f'"{slug}" is too like the name of another benchmark; use that name, or another') from None
    log_tasks.add(site, viewer, benchmark_id, rules, readings)


def _submission(site: Site, viewer: Viewer, today: Snapshot, sent: _Sent, request: LogImport) -> NewSubmission:
    log, task = sent.log, today.rules.task(sent.task)
    log.items.clear()  # they are read again as any upload's are, and need not be in memory twice
    description = f"Run with {log.harness}" + (f" at {log.started}." if log.started else ".")
    upload = intake.UploadRequest(
        sent.file, task.slug, sent.system, about=About(description), as_is=request.as_is, wording=request.wording
    )
    [new] = intake.read_upload(site, viewer, today, upload, site.clock())
    assert new.predictions
    digest = f"{new.predictions.digest.split()[0]} {sent.digest}"
    return replace(new, predictions=replace(new.predictions, digest=digest), notes=[*new.notes, *_unused(task, log)])


def _unused(task: Task, log: Log) -> list[str]:
    task_type = task.task_type(metrics=task.specs)
    if task_type.has_gold_values:
        return []
    specs = [log_tasks.spec_of(figure) for figure in log.means if figure.name not in task_type.run_columns]
    return [f"the log has more figures than the task; to show them, add the metrics {listing(specs)}"] if specs else []


def _store(change: Change, viewer: Viewer, reports: Reports, sent: _Sent, new: NewSubmission) -> Accepted:
    today, task = change.before, change.before.rules.task(new.task)
    for entry in today.entries(task):
        # Also one that was withdrawn or renamed since, which must not come back with the next import of its folder.
        is_same = sent.digest in entry.fact.digest.split() and new.system in (entry.fact.system, entry.system)
        if is_same and entry.failure is None:
            return Accepted(entry.id, new=False)
    if not (new.predictions and today.has_gold(task.slug, new.predictions.gold_id)):
        raise Conflict("the task was replaced while this log was being read; send it again")
    team_id = accept.team_for(change, viewer, None, new)
    if team_id in today.barred:
        raise Conflict(f"{new.system} is disqualified from this benchmark; reinstate it first")
    new = replace(new, metadata=metadata.carried_over(today, team_id, new.system, {}, require=False))
    submission_id = storage.store(change, new, team_id, "organiser")
    change.audit(viewer, "import", f"submission {submission_id} for {new.system}, from a log of {sent.log.harness}")
    if not task.task_type().has_gold_values:
        reports.meet(submission_id, team_id, new)
        for number in _reported(today, task, sent):
            reports.add(team_id, replace(new, file=None, predictions=None), number)
    return Accepted(submission_id, new=True)


def _reported(today: Snapshot, task: Task, sent: _Sent) -> list[ReportedNumber]:
    """The figures that are no mean over items, such as BLEU and perplexity."""
    numbers, gold = [], today.gold(task.slug)
    known = {column.spec: column for column in today.columns(task)}
    for figure in sent.log.reported:
        name = validation.name(figure.name, "a figure's name")
        column = Column(spec=name, title=name, scale=None, higher_is_better=figure.higher_is_better, reported=True)
        column = known.get(name, column)
        # A figure of all the items says nothing of one split.
        if figure.value is not None and column.reported and not gold.private_items:
            source = validation.name(sent.log.harness, "the harness's name")
            numbers.append(ReportedNumber(column, figure.value, source, "public", gold, True, (name, sent.digest)))
    return numbers
