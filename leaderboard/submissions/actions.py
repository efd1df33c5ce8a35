"""What teams and organisers decide about stored submissions. Each decision is a new fact; nothing is erased."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid
from leaderboard.submissions import decisions, intake, jobs, metadata, team_actions
from leaderboard.submissions.storage import About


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


def withdraw(site: Site, viewer: Viewer, submission_id: int, confirmation: Confirmation) -> None:
    with _deciding(site, viewer, submission_id, "withdrawal", team_may=True) as (change, entry):
        today = change.before
        if cause := decisions.why_not_withdraw(today, viewer, entry, change.now):
            raise Conflict(cause)
        if entry.withdrawn_at is None:
            if entry.fact.team_id not in viewer.teams_in(today.id) and not entry.fact.baseline:
                confirmation.require(
                    [
                        f'This takes "{entry.system}" of {entry.fact.team} off the board. '
                        "The team is given no reason and no upload back. To give a reason, disqualify it instead."
                    ]
                )
            change.event("withdraw", of=entry.id)
            change.audit(viewer, "withdraw", f"submission {entry.id}")


def undo_withdrawal(site: Site, viewer: Viewer, submission_id: int) -> None:
    with _deciding(site, viewer, submission_id, "withdrawal") as (change, entry):
        if entry.withdrawn_at is not None:
            if entry.picked and entry.disqualified is None and not entry.late:
                _require_room_for_final(change.before, entry, entry.track)
            change.event("withdraw", False, of=entry.id)
            change.audit(viewer, "undo withdrawal", f"submission {entry.id}")


def move(site: Site, viewer: Viewer, submission_id: int, team: str) -> None:
    """Give a submission to another of the benchmark's teams, whose quota it then counts against."""
    with _deciding(site, viewer, submission_id, "move") as (change, entry):
        if (team_id := team_actions.taking_part(change, team)) != entry.fact.team_id:
            team_actions.hand_over(change, [entry], team_id)
            change.audit(viewer, "move", f"submission {entry.id}: {entry.fact.team} to {team}")


def pick(site: Site, viewer: Viewer, submission_id: int, *, picked: bool, instead_of: int | None = None) -> None:
    """Choose, or stop choosing, a submission as one of its team's finals. `instead_of` is a pick that it replaces."""
    with _deciding(site, viewer, submission_id, "pick", team_may=True) as (change, entry):
        today = change.before
        if entry.picked == picked and (entry.may_rank or not picked):
            return
        if cause := decisions.why_not_pick(today, viewer, entry, change.now, picked=picked):
            raise Conflict(cause)
        if picked:
            picks = decisions.picks_beside(today, entry, entry.track)
            decisions.require_room(today, [each for each in picks if each.id != instead_of])
            if any(each.id == instead_of for each in picks):
                change.event("pick", False, of=instead_of)
                change.audit(viewer, "unpick", f"submission {instead_of}")
        change.event("pick", picked, of=entry.id)
        change.audit(viewer, "pick" if picked else "unpick", f"submission {entry.id}")


def _require_room_for_final(today: Snapshot, entry: Entry, track: str | None) -> None:
    decisions.require_room(today, decisions.picks_beside(today, entry, track))


def accept_drop(site: Site, viewer: Viewer, submission_id: int, *, accepted: bool) -> None:
    """Let a submission pass the gate, so that later ones are compared with it."""
    with _deciding(site, viewer, submission_id, "gate", team_may=True) as (change, entry):
        if entry.drop_accepted != accepted:
            change.event("accept drop", accepted, of=entry.id)
            change.audit(viewer, "accept drop" if accepted else "undo accepting a drop", f"submission {entry.id}")


def rename(site: Site, viewer: Viewer, submission_id: int, name: str) -> None:
    """Rename a system throughout the benchmark. It may join another of its team's, if they share no task."""
    with _deciding(site, viewer, submission_id, "rename", team_may=True) as (change, entry):
        if (name := validation.name(name, "the system's name")) == entry.system:
            return
        today = change.before
        own = [each for task in today.rules.tasks for each in today.team_entries(task, entry.fact.team_id)]
        renamed, namesakes = ([each for each in own if each.system == system] for system in (entry.system, name))
        places = [{(each.fact.task, each.track) for each in some if each.standing} for some in (renamed, namesakes)]
        if shared := sorted(task for task, _ in places[0] & places[1]):
            raise Conflict(
                f'this team already has a system named "{name}" in {shared[0]}, and one would hide the other'
            )
        decided = (task for task in today.rules.tasks if decisions.has_hidden_scores(today, task))
        if namesakes and not viewer.organises(today.id) and any(today.revealed(task.slug) for task in decided):
            # Or a team that now sees all its scores could put together its luckiest overall row.
            raise Conflict("the final scores are revealed, so only an organiser can join two systems now")
        change.events("rename", name, (each.id for each in renamed))
        change.audit(viewer, "rename", f"{entry.system} to {name}")


def correct_metadata(
    site: Site, viewer: Viewer, submission_id: int, given: Mapping[str, Any], *, only_this: bool = False
) -> None:
    """It holds for past dates too, and for the system's other tasks where they gave the same value or none."""
    with _deciding(site, viewer, submission_id, "metadata", team_may=True) as (change, entry):
        today, fact = change.before, entry.fact
        checked = metadata.checked(today.rules, given)
        values = metadata.merged(today.rules, entry, checked, require=None in checked.values() and not fact.baseline)
        if values == entry.metadata:
            return
        change.event("metadata", values, of=entry.id)
        wrong = {name: entry.metadata.get(name) for name in checked if checked[name] != entry.metadata.get(name)}
        for other in () if only_this else _of_the_same_system(today, entry):
            shared = {name: checked[name] for name in wrong if other.metadata.get(name) in (wrong[name], None)}
            if shared:
                change.event("metadata", metadata.merged(today.rules, other, shared, require=False), of=other.id)
        change.audit(viewer, "correct facts", f"submission {entry.id}: {', '.join(checked)}")


def _of_the_same_system(today: Snapshot, entry: Entry) -> list[Entry]:
    """Its other uploads to the same task are other versions of it, unless a row is their mean."""
    tasks = [task for task in today.rules.tasks if task.slug != entry.fact.task or today.rules.counts == "mean"]
    own = (each for task in tasks for each in today.team_entries(task, entry.fact.team_id))
    return [each for each in own if each.system == entry.system and each.id != entry.id]


def _from_the_same_file(today: Snapshot, entry: Entry) -> list[int]:
    """The submission, and those that its file made for the same system in other tasks."""
    fact = entry.fact
    if fact.upload_id is None:
        return [entry.id]
    own = (each for task in today.rules.tasks for each in today.team_entries(task, fact.team_id))
    return [each.id for each in own if (each.fact.upload_id, each.system) == (fact.upload_id, entry.system)]


def edit_about(site: Site, viewer: Viewer, submission_id: int, given: Mapping[str, str]) -> None:
    """Change a description or links, at any time. That holds for all that came from the same file."""
    with _deciding(site, viewer, submission_id, "description", team_may=True) as (change, entry):
        checked = intake.checked(About(**given))
        if changed := {
            key: getattr(checked, key) for key in given if getattr(checked, key) != getattr(entry.fact, key)
        }:
            change.events("about", changed, _from_the_same_file(change.before, entry))
            change.audit(viewer, "edit", f"submission {entry.id}: {', '.join(changed)}")


def accept_as_on_time(site: Site, viewer: Viewer, submission_id: int, reason: str, confirmation: Confirmation) -> None:
    """A late upload is ranked, and keeps its true date."""
    with _deciding(site, viewer, submission_id, "exception") as (change, entry):
        today = change.before
        if not (reason := validation.text(reason, "the reason")):
            raise Invalid("give a reason, for the audit log")
        if entry.practice:
            raise Conflict(f"submission {entry.id} was sent for practice after the reveal, so it cannot be ranked")
        if not entry.late:
            raise Conflict(f"submission {entry.id} is not late")
        if entry.picked and entry.standing:
            _require_room_for_final(today, entry, entry.track)
        grave = Exposure.of(site, viewer, today).of_late_uploads(entry.fact.task, [entry.fact.submitted_at])
        if today.revealed(entry.fact.task):
            grave.append(f"{entry.fact.task} is revealed, so this changes final ranks that teams have seen.")
        confirmation.require(grave=grave)
        change.event("on time", True, of=entry.id)
        change.audit(viewer, "accept as on time", f"submission {entry.id} of {entry.fact.team}: {reason}")


def count_as_late(site: Site, viewer: Viewer, submission_id: int) -> None:
    with _deciding(site, viewer, submission_id, "exception") as (change, entry):
        if entry.excused:
            change.event("on time", False, of=entry.id)
            change.audit(viewer, "count as late", f"submission {entry.id} of {entry.fact.team}")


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
            jobs.enqueue(change, [pending], rescoring=not as_upload)
        change.audit(viewer, "retry", f"submission {entry.id}")
