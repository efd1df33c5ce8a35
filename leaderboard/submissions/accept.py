"""Accept an upload: all of it in one transaction, or none."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, insert, select

from leaderboard import times
from leaderboard.accounts import teams
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.permissions import require_accepted
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Entry, Snapshot
from leaderboard.db.models import Receipt
from leaderboard.errors import Conflict, Forbidden, Invalid
from leaderboard.submissions import intake, metadata, quotas, storage
from leaderboard.submissions.intake import UploadRequest
from leaderboard.submissions.storage import NewSubmission


@dataclass(frozen=True)
class Accepted:
    id: int
    new: bool
    """False when an identical upload is already stored under this id."""


def check(site: Site, viewer: Viewer, slug: str, request: UploadRequest) -> list[NewSubmission]:
    """Read a file exactly as `accept` would, and store nothing."""
    today = site.today(slug)
    _require_sender(viewer, today, request)
    submissions = intake.read_upload(site, viewer, today, request, request.arrived or site.clock())
    for each in submissions if today.rules.fields else ():
        with site.database.read() as connection:
            named = teams.find(connection, request.team or each.system) if viewer.organises(today.id) else None
        _with_metadata(today, named or viewer.entered.get(today.id), each)
    return submissions


def _with_metadata(today: Snapshot, team_id: int | None, sent: NewSubmission) -> NewSubmission:
    values = metadata.carried_over(today, team_id, sent.system, sent.metadata, require=not sent.baseline)
    return replace(sent, metadata=values)


def accept(site: Site, viewer: Viewer, slug: str, request: UploadRequest, idempotency_key: str = "") -> list[Accepted]:
    today, arrived = site.today(slug), request.arrived or site.clock()
    _require_sender(viewer, today, request)
    submissions = intake.read_upload(site, viewer, today, request, arrived)
    receipt = _receipt(viewer, today, request, idempotency_key) if idempotency_key else None
    with site.change(slug, "submission") as change:
        if receipt and (earlier := _replay(change.connection, receipt)):
            return earlier
        if any(
            each.predictions and not change.before.has_gold(each.task, each.predictions.gold_id) for each in submissions
        ):
            raise Conflict("the task was replaced while this file was being read; send it again")
        if viewer.organises(today.id):
            request.confirmation.require(_new_teams(change, submissions, request))
            accepted = [_for_organiser(site, change, viewer, sent, request) for sent in submissions]
        else:
            accepted = _for_team(site, change, _sending_team(change, viewer, request.team), submissions, arrived)
        if receipt:
            ids = json.dumps([each.id for each in accepted])
            change.connection.execute(insert(Receipt).values(submissions=ids, **receipt))
    return accepted


def _require_sender(viewer: Viewer, today: Snapshot, request: UploadRequest) -> None:
    if not viewer.organises(today.id):
        elsewhere = "this token was made for another benchmark" if viewer.only_in else "create or join a team first"
        viewer.require(bool(viewer.teams_in(today.id)), elsewhere)
        require_accepted(viewer, today)
        viewer.require(not (request.submitted_at or request.baseline), "only organisers may backdate or add baselines")


def _receipt(viewer: Viewer, today: Snapshot, request: UploadRequest, key: str) -> dict[str, str]:
    def digest(*parts: object) -> str:
        return hashlib.sha256(ascii(parts).encode()).hexdigest()

    content = hashlib.sha256(request.upload.data).hexdigest()
    fields: tuple[object, ...] = (
        request.task,
        request.system,
        request.track,
        request.team,
        request.submitted_at,
        request.baseline,
    )
    fields += (*request.prediction_column, *request.metadata.items())
    return {"key": digest(today.id, viewer.user_id, viewer.name, key), "fingerprint": digest(content, *fields)}


def _replay(connection: Connection, receipt: dict[str, str]) -> list[Accepted] | None:
    stored = connection.execute(select(Receipt).where(Receipt.key == receipt["key"])).first()
    if stored is None:
        return None
    if stored.fingerprint != receipt["fingerprint"]:
        raise Invalid("this Idempotency-Key was already used for a different upload; choose a new one")
    return [Accepted(submission_id, new=False) for submission_id in json.loads(stored.submissions)]


def _sending_team(change: Change, viewer: Viewer, named: str | None) -> int:
    """The viewer's team in this benchmark. Where registration is open, the first upload registers it."""
    own = viewer.teams_in(change.before.id)
    if named:
        own &= {teams.find(change.connection, named)}
        viewer.require(bool(own), f'you are not in the team "{named}", and only organisers may submit for another team')
    if (team_id := teams.registered(change.connection, change.before.id, own)) is not None:
        return team_id
    if change.before.rules.registration == "invite":
        raise Forbidden("this benchmark is invite-only, and your team is not registered; ask its organisers")
    if len(own) > 1:
        raise Invalid("you are in several teams; name the one that takes part in this benchmark")
    teams.register(change.connection, change.before.id, min(own), change.before.rules.max_team_size)
    return min(own)


def _versions(site: Site, change: Change, team_id: int, sent: NewSubmission) -> tuple[list[Entry], list[Entry]]:
    """The system's submissions to this task and track that did not fail, and those of them that `sent` repeats."""
    entries = change.before.team_entries(change.before.rules.task(sent.task), team_id)
    versions = [each for each in entries if (each.system, each.track, each.failure) == (sent.system, sent.track, None)]
    return versions, [each for each in versions if storage.repeats(site, change.before, sent, each.fact)]


def _unchanged(today: Snapshot, versions: list[Entry], repeated: list[Entry], sent: NewSubmission) -> Entry | None:
    """The system's current submission, if storing this one would add nothing to it."""
    current = next((entry for entry in reversed(versions) if entry.withdrawn_at is None), None)
    if current is None or current not in repeated or current.fact.baseline != sent.baseline:
        return None
    if today.rules.counts == "last":
        # Sending it again makes it the team's last, if another system has been sent since.
        others = today.team_entries(today.rules.task(sent.task), current.fact.team_id)
        later = (each for each in others if each.fact.submitted_at > current.fact.submitted_at)
        if not sent.baseline and any(each.standing and each.track == sent.track for each in later):
            return None
    described = all(value in ("", getattr(current.fact, key)) for key, value in vars(sent.about).items())
    return current if described and sent.metadata == metadata.current(today.rules, current) else None


def _for_team(
    site: Site, change: Change, team_id: int, submissions: list[NewSubmission], arrived: datetime
) -> list[Accepted]:
    if reason := change.before.barred.get(team_id):
        raise Forbidden(f"your team is disqualified from this benchmark: {reason}")
    accepted = []
    charged: Counter[str] = Counter()
    for sent in (_with_metadata(change.before, team_id, each) for each in submissions):
        versions, repeated = _versions(site, change, team_id, sent)
        if current := _unchanged(change.before, versions, repeated, sent):
            accepted.append(Accepted(current.id, new=False))
            continue
        if repeated:
            charge = "free"
            sent = replace(sent, notes=[*sent.notes, "you sent these predictions before, so they cost no quota"])
        else:
            task = change.before.rules.task(sent.task)
            allowance = quotas.quota(change.before, task, team_id, sent.track, arrived)
            charge = quotas.charge(allowance, task, charged[task.slug])
            charged[task.slug] += 1
        accepted.append(Accepted(storage.store(change, sent, team_id, charge), new=True))
    return accepted


def team_for(change: Change, name: str | None, new: NewSubmission) -> int:
    """The team that an organiser submits for, made and registered if need be. By default, the system's namesake."""
    if new.baseline and not name:
        # Release 0.1.0 gave each baseline a team.
        entries = (entry for task in change.before.rules.tasks for entry in change.before.entries(task))
        earlier = (entry.fact.team_id for entry in entries if entry.fact.baseline and entry.system == new.system)
        return next(earlier, None) or teams.nobody(change.connection, change.now)
    team_id = teams.find_or_create(change.connection, name or new.system, change.now)
    teams.register(change.connection, change.before.id, team_id)
    return team_id


def _new_teams(change: Change, submissions: list[NewSubmission], request: UploadRequest) -> list[str]:
    names = dict.fromkeys(request.team or each.system for each in submissions if request.team or not each.baseline)
    unknown = (name for name in names if request.confirmation.asks and teams.find(change.connection, name) is None)
    return [f'There is no team "{name}" yet. This upload makes one, and takes its name.' for name in unknown]


def _already_stored(site: Site, change: Change, team_id: int, sent: NewSubmission) -> Entry | None:
    """The submission that an organiser's upload would repeat."""
    versions, repeated = _versions(site, change, team_id, sent)
    if not sent.dated:
        return _unchanged(change.before, versions, repeated, sent)
    return next((each for each in repeated if sent.is_dated_as(each.order[0])), None)


def _for_organiser(site: Site, change: Change, viewer: Viewer, sent: NewSubmission, request: UploadRequest) -> Accepted:
    team, team_id = request.team or sent.system, team_for(change, request.team, sent)
    if team_id in change.before.barred:
        raise Conflict(f"{team} is disqualified from this benchmark; reinstate it first")
    sent = _with_metadata(change.before, team_id, sent)
    if earlier := _already_stored(site, change, team_id, sent):
        return Accepted(earlier.id, new=False)
    submission_id = storage.store(change, sent, team_id, "organiser")
    dated = f", dated {times.shown(sent.submitted_at, change.before.rules.timezone)}" if request.submitted_at else ""
    change.audit(viewer, "baseline" if sent.baseline else "submit", f"submission {submission_id} for {team}{dated}")
    return Accepted(submission_id, new=True)
