"""What teams and organisers decide about stored submissions. Each decision is a new fact; nothing is erased."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from leaderboard import validation
from leaderboard.accounts import teams
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Entry, Snapshot
from leaderboard.errors import Conflict, Invalid, NotFound
from leaderboard.submissions import jobs


@contextmanager
def _deciding(
    site: Site, viewer: Viewer, submission_id: int, kind: str, *, team_may: bool = False
) -> Iterator[tuple[Change, Entry]]:
    viewer.require_signed_in()
    with site.change(site.benchmark_of(submission_id), kind) as change:
        entry = change.before.entry(submission_id)
        if not (team_may and entry.fact.team_id in viewer.teams_in(change.before.id)):
            whose = "the team that sent it, or an organiser," if team_may else "an organiser"
            viewer.require(viewer.organises(change.before.id), f"only {whose} may do this to a submission")
        yield change, entry


def withdraw(site: Site, viewer: Viewer, submission_id: int) -> None:
    with _deciding(site, viewer, submission_id, "withdrawal", team_may=True) as (change, entry):
        today = change.before
        task = today.rules.task(entry.fact.task)
        decided = today.revealed(task.slug) and (task.blind or today.gold(task.slug).private_items)
        if decided and entry.standing and not entry.late and not viewer.organises(today.id):
            # Or a team that now sees all its scores could withdraw entries until its luckiest became its final.
            raise Conflict("the final scores are revealed, so only an organiser can withdraw this now")
        if entry.withdrawn_at is None:
            change.event("withdraw", of=entry.id)
            change.audit(viewer, "withdraw", f"submission {entry.id}")


def pick(site: Site, viewer: Viewer, submission_id: int, *, picked: bool) -> None:
    """Choose, or stop choosing, a submission as one of its team's finals."""
    with _deciding(site, viewer, submission_id, "pick", team_may=True) as (change, entry):
        today = change.before
        task = today.rules.task(entry.fact.task)
        if entry.picked == picked:
            return
        if today.revealed(task.slug) and not viewer.organises(today.id):
            raise Conflict("the final scores are revealed, so picks can no longer change")
        if picked:
            if entry.late or not entry.standing:
                raise Conflict("a late, withdrawn, failed or disqualified submission cannot be a final")
            _require_room_for_final(today, entry, entry.track)
        change.event("pick", picked, of=entry.id)
        change.audit(viewer, "pick" if picked else "unpick", f"submission {entry.id}")


def _require_room_for_final(today: Snapshot, entry: Entry, track: str | None) -> None:
    others = [
        str(each.id)
        for each in today.team_entries(today.rules.task(entry.fact.task), entry.fact.team_id)
        if each.picked and each.standing and not each.late and each.track == track
    ]
    if len(others) >= (most := today.rules.final_picks):
        finals = f"{most} final{'s' * (most > 1)}{f' in the {track} track' if track else ''}"
        raise Conflict(f"a team may pick {finals}; first unpick submission {' or '.join(others)}")


def rename(site: Site, viewer: Viewer, submission_id: int, name: str) -> None:
    """Rename the system that made a submission, throughout the benchmark."""
    with _deciding(site, viewer, submission_id, "rename", team_may=True) as (change, entry):
        if (name := validation.name(name, "the system's name")) == entry.system:
            return
        for task in change.before.rules.tasks:
            for each in change.before.team_entries(task, entry.fact.team_id):
                if each.system == name:
                    raise Conflict(f'this team already has a system named "{name}"')
                if each.system == entry.system:
                    change.event("rename", name, of=each.id)
        change.audit(viewer, "rename", f"{entry.system} to {name}")


def correct_track(site: Site, viewer: Viewer, submission_id: int, track: str) -> None:
    with _deciding(site, viewer, submission_id, "track") as (change, entry):
        if (corrected := change.before.rules.track(track)) != entry.track:
            if entry.picked and entry.standing and not entry.late:
                _require_room_for_final(change.before, entry, corrected)
            change.event("track", corrected, of=entry.id)
            change.audit(viewer, "correct track", f"submission {entry.id}: {entry.track} to {corrected}")


def disqualify(site: Site, viewer: Viewer, submission_id: int, reason: str) -> None:
    with _deciding(site, viewer, submission_id, "disqualification") as (change, entry):
        if not (reason := validation.text(reason, "the reason")):
            raise Invalid("give a reason; the team will see it")
        change.event("disqualify", reason, of=entry.id)
        change.audit(viewer, "disqualify", f"submission {entry.id}: {reason}")


def reinstate(site: Site, viewer: Viewer, submission_id: int) -> None:
    with _deciding(site, viewer, submission_id, "reinstatement") as (change, entry):
        if entry.disqualified is not None:
            if entry.picked and entry.withdrawn_at is None and not entry.late:
                _require_room_for_final(change.before, entry, entry.track)
            change.event("disqualify", None, of=entry.id)
            change.audit(viewer, "reinstate", f"submission {entry.id}")


def retry(site: Site, viewer: Viewer, submission_id: int) -> None:
    """Score a failed submission again, once its cause is mended. It keeps its date."""
    with _deciding(site, viewer, submission_id, "retry") as (change, entry):
        if entry.failure is None and not entry.unscored:
            raise Conflict(f"submission {entry.id} has not failed")
        task = change.before.rules.task(entry.fact.task)
        change.event("fail", None, of=entry.id)
        for pending in jobs.missing_work(change, task, [replace(entry, failure=None, unscored={})]):
            # A failed upload is scored as a new one is, so that it can fail again.
            as_upload = entry.failure is not None and pending.gold_id == change.before.gold(task.slug).id
            jobs.enqueue(change, pending, rescoring=not as_upload)
        change.audit(viewer, "retry", f"submission {entry.id}")


def grant(site: Site, viewer: Viewer, slug: str, task: str | None, team: str, uploads: int) -> None:
    """Give a team uploads beyond its quota for one task."""
    with site.change(slug, "grant") as change:
        viewer.require_organiser(change.before.id)
        task = change.before.rules.task(task).slug
        if not 1 <= uploads <= 10_000:
            raise Invalid("grant from 1 to 10,000 uploads")
        if (team_id := teams.find(change.connection, team)) is None:
            raise NotFound(f'there is no team "{team}"')
        change.event("grant", {"team": team_id, "uploads": uploads}, task=task)
        change.audit(viewer, "grant", f"{uploads} more for {team} in {task}")
