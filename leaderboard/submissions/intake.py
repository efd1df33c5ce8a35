"""From an upload to new submissions, ready to store, outside any transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from leaderboard import files, times, validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import Resource, permissions_of
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.record.facts import GoldFact
from leaderboard.benchmarks.record.gold import target_of
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Forbidden, Invalid, Wording, as_key
from leaderboard.files import Target, Upload
from leaderboard.reading.file_names import system_names
from leaderboard.reading.upload import File
from leaderboard.submissions import metadata
from leaderboard.submissions.storage import About, NewSubmission, StoredFile, StoredPredictions


@dataclass(frozen=True)
class UploadRequest:
    upload: Upload | File
    task: str | None = None
    system: str | None = None
    default_system: str | None = None
    """The name to use when neither `system` nor the file's content gives one."""
    track: str | None = None
    about: About = field(default_factory=About)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    team: str | None = None
    submitted_at: str | None = None
    baseline: bool = False
    prediction_column: Sequence[str] = ()
    as_is: bool = False
    wording: Wording = as_key
    arrived: datetime | None = None
    """When its last byte came, however long it then waited. By default now."""
    confirmation: Confirmation = field(default_factory=Confirmation)


class _Targets(Mapping[str, Target]):
    """Loads a task's items only if the file turns out to be for that task."""

    def __init__(self, site: Site, viewer: Viewer, today: Snapshot, time: datetime | None) -> None:
        self.site, self.viewer, self.today, self.time = site, viewer, today, time

    def gold(self, slug: str) -> GoldFact:
        return self.today.gold_at(slug, self.time)

    def __getitem__(self, slug: str) -> Target:
        task = self.today.rules.task(slug)
        permissions = permissions_of(self.viewer, self.today, slug, self.site.clock())
        if task.opens and not permissions.sees(Resource.MATERIALS):
            raise Forbidden(f"{slug} opens at {times.iso(task.opens)}")
        if not (task.task_type().has_gold_values or task.self_reported or self.viewer.organises(self.today.id)):
            raise Forbidden(f"the site cannot verify the scores of {slug}, so only its organisers upload them")
        return target_of(self.site, task, self.gold(slug), gold_is_seen=permissions.sees(Resource.GOLD))

    def __contains__(self, slug: object) -> bool:
        return slug in list(self)

    def __iter__(self) -> Iterator[str]:
        return (task.slug for task in self.today.rules.live_tasks)

    def __len__(self) -> int:
        return len(self.today.rules.live_tasks)


def timing(written: str | None, timezone: str, now: datetime) -> tuple[datetime, tuple[datetime, datetime] | None]:
    """A submission's time, and the span of the date that it was given. Today's date alone means now."""
    if not written:
        return now, None
    first, last = (times.moment(written, timezone, end_of_day=end) for end in (False, True))
    if first > now:
        raise Invalid(f"{written} is in the future")
    return min(last, now), (first, last)


def checked(about: About) -> About:
    return About(
        validation.text(about.description, "the description"),
        validation.link(about.paper_url, "the paper's link"),
        validation.link(about.code_url, "the code's link"),
    )


def read_upload(
    site: Site, viewer: Viewer, today: Snapshot, request: UploadRequest, arrived: datetime
) -> list[NewSubmission]:
    rules = today.rules
    task = request.task and rules.task(request.task).slug
    if today.status == "archived" or (task and rules.task(task).archived):
        raise Conflict(f"{rules.slug if today.status == 'archived' else task} is archived, and takes no uploads")
    track, about = rules.track(request.track), checked(request.about)
    facts = metadata.checked(rules, request.metadata)
    time, dated = timing(request.submitted_at, rules.timezone, arrived)
    upload = replace(
        request.upload.as_file(), name=validation.text(request.upload.name, "the file's name", 1000) or "upload"
    )
    read = partial(
        files.read_submission,
        prediction_column=[validation.name(name, "the prediction column") for name in request.prediction_column],
        file_names={each.slug: each.file_name for each in rules.live_tasks if each.file_name},
        as_is=request.as_is,
        wording=request.wording,
        all_items=sum(today.gold(each.slug).items() for each in rules.tasks),
    )
    targets = _Targets(site, viewer, today, time if request.submitted_at else None)
    try:
        entries = read(upload, targets, task or None, site.limits)
    except files.Refused:
        if not request.submitted_at:
            raise
        # A backdated file that does not fit the gold of its date may have been brought up to today's.
        targets = _Targets(site, viewer, today, None)
        entries = read(upload, targets, task or None, site.limits)
    if request.system and len({entry.system for entry in entries}) > 1:
        names = ", ".join(dict.fromkeys(str(entry.system) for entry in entries))
        if not (entries := [entry for entry in entries if entry.system == request.system]):
            raise Invalid(f"{upload.name} holds several systems ({names}); name one of them, or none to send them all")
    if len({today.shows_names(entry.task) for entry in entries}) > 1:
        raise Invalid(
            "some of these tasks show names and others are anonymous, and one upload would link your rows in them; "
            "send the files separately, and at different times"
        )
    file = StoredFile.of(upload)
    fallback = request.default_system or system_names([Path(upload.name)])[0]
    made = []
    for entry in entries:
        made.append(
            NewSubmission(
                task=entry.task,
                track=track,
                system=validation.name(request.system or entry.system or fallback, "the system's name"),
                submitted_at=time,
                baseline=request.baseline,
                about=about,
                notes=[*entry.notes, *request.notes],
                metadata=facts,
                file=file,
                predictions=StoredPredictions.of(entry.predictions, targets.gold(entry.task).id, upload),
                dated=dated,
            )
        )
    return made
