"""Publish a benchmark, take it back, archive, rename and delete it."""

from pydantic import TypeAdapter, ValidationError

from leaderboard import validation
from leaderboard.accounts.audit import audit
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.changes import consequences, erasure
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.definitions import definition
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db import lock_site
from leaderboard.errors import Conflict, Invalid
from leaderboard.reading.refusal import count


def _set_status(change: Change, viewer: Viewer, status: str, action: str) -> None:
    if change.before.status != status:
        change.event("status", status)
        change.audit(viewer, action, f"it was {change.before.status}")


def publish(site: Site, viewer: Viewer, slug: str, confirmation: Confirmation) -> None:
    """Open a draft to others, or bring a benchmark back from the archive."""
    today = site.today(slug)
    viewer.require_organiser(today.id)
    if today.status == "draft":
        confirmation.require(grave=Exposure.of(site, viewer, today).findings())
    with site.change(today.id, "status") as change:
        if change.before.status == "draft" and change.before.revision != today.revision:
            # Something changed while the files were looked at. What was found already is not worked out again.
            confirmation.require(grave=Exposure.of(site, viewer, change.before).findings())
        _set_status(change, viewer, "published", "publish")
        attachments.keep_only(change, change.before.rules.attachments)


def has_team_entries(today: Snapshot) -> bool:
    return any(map(today.has_team_entries, today.rules.tasks))


def unpublish(site: Site, viewer: Viewer, slug: str) -> None:
    with site.change(slug, "status") as change:
        viewer.require_organiser(change.before.id)
        if has_team_entries(change.before):
            raise Conflict("a team has submitted, so this cannot be a draft again; archive it, or make it private")
        _set_status(change, viewer, "draft", "unpublish")


def archive(
    site: Site, viewer: Viewer, slug: str, task: str | None, confirmation: Confirmation, *, undo: bool = False
) -> None:
    """Take a benchmark, or one task, off the lists and close it to uploads. Its addresses still answer."""
    with site.change(slug, "rules" if task else "status") as change:
        viewer.require_organiser(change.before.id)
        rules, action = change.before.rules, "unarchive" if undo else "archive"
        if task is None:
            if change.before.status == "draft":
                raise Conflict("this is a draft, which only its organisers see; publish or delete it")
            _set_status(change, viewer, "published" if undo else "archived", action)
        elif (changed := rules.with_tasks([rules.task(task)], archived=not undo)) != rules:
            if not changed.live_tasks:
                raise Conflict(f"{task} is the last task; archive the whole benchmark instead")
            twins = Exposure.of(site, viewer, change.before).after(rules=changed, only_twins=True)
            confirmation.require(consequences.of_rules(change.before, changed, change.now), grave=twins)
            change.set_rules(changed)
            change.audit(viewer, action, f"the task {task}")


def rename(site: Site, viewer: Viewer, slug: str, new: str) -> None:
    """Once a benchmark has been published, its old addresses lead to the new ones."""
    with site.change(slug, "rules") as change:
        viewer.require_organiser(change.before.id)
        try:
            TypeAdapter(definition.Slug).validate_python(new)
        except ValidationError:
            raise Invalid(f'"{new[:100]}" is no short name; use up to 80 letters, digits and - _ .') from None
        if new != (rules := change.before.rules).slug:
            directory.require_free(site, change.connection, new, change.before.id)
            title = new if rules.title == rules.slug else rules.title
            change.set_rules(rules.model_copy(update={"slug": new, "title": title}))
            change.audit(viewer, "rename", f"{rules.slug} to {new}")


def rename_track(site: Site, viewer: Viewer, slug: str, track: str, new: str) -> None:
    with site.change(slug, "rules") as change:
        today = change.before
        viewer.require_organiser(today.id)
        if today.rules.track(validation.name(track, "the track")) == (new := validation.name(new, "its new name")):
            return
        if new in today.rules.tracks:
            raise Conflict(f'there is already a track "{new}"')
        tracks = tuple(new if each == track else each for each in today.rules.tracks)
        change.set_rules(today.rules.model_copy(update={"tracks": tracks}))
        entries = (entry for task in today.rules.tasks for entry in today.entries(task))
        change.events("track", new, (entry.id for entry in entries if entry.track == track))
        change.audit(viewer, "rename track", f"{track} to {new}")


def delete(site: Site, viewer: Viewer, slug: str, confirmed: str) -> None:
    """`confirmed` is the slug, typed again."""
    viewer.require_admin()
    with site.change(slug, "rules") as change:
        today = change.before
        if confirmed != today.rules.slug:
            submissions = count(today.submission_count(), "submission")
            raise Invalid(
                f"nothing was deleted; this removes the gold and {submissions} for good, "
                f'so confirm it with the short name "{today.rules.slug}"'
            )
        lock_site(change.connection)
        erasure.erase_benchmark(change)
        audit(change.connection, None, change.now, viewer, "delete benchmark", today.rules.slug)
    site.every()  # which lets go of what this process had cached
