"""Accept an upload: all of it in one transaction, or none."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from leaderboard import times
from leaderboard.accounts import teams
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.change import Change
from leaderboard.benchmarks.permissions import require_accepted
from leaderboard.benchmarks.site import Site
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.db.outages import Outage
from leaderboard.errors import Conflict, Forbidden, Invalid, LeaderboardError
from leaderboard.submissions import intake, jobs, metadata, quotas, receipts, repeats, storage
from leaderboard.submissions.intake import UploadRequest
from leaderboard.submissions.receipts import Receipt
from leaderboard.submissions.storage import Charged, NewSubmission

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Accepted:
    id: int
    new: bool
    """False when an identical upload is already stored under this id."""
    place: jobs.QueuePlace | None = None
    """In its queue, if that was looked up."""


@dataclass(frozen=True)
class _ReadUpload:
    viewer: Viewer
    request: UploadRequest
    submissions: list[NewSubmission]
    arrived: datetime
    receipt: Receipt | None


_Plan = list[Accepted | Charged]
"""For each submission of a team's upload: the stored one that it repeats, or what to store."""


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
    receipt = receipts.receipt_for(viewer, today.id, request, idempotency_key) if idempotency_key else None
    read = _ReadUpload(viewer, request, submissions, arrived, receipt)
    if today.id in viewer.entered and not (viewer.organises(today.id) or request.team):
        store = partial(_store_batch, site, today.id)
        if accepted := site.uploads.join(today.id, read, store, last=not request.give_way()):
            return accepted
    return _store_alone(site, today.id, read)


def _store_alone(site: Site, benchmark_id: int, read: _ReadUpload) -> list[Accepted]:
    viewer, request = read.viewer, read.request
    with site.change(benchmark_id, "submission") as change:
        if read.receipt and (earlier := receipts.replay(change.connection, read.receipt)):
            return [Accepted(submission_id, new=False) for submission_id in earlier]
        _require_same_gold(change.before, read)
        if not viewer.organises(benchmark_id):
            plan = _plan(site, change.before, _sending_team(change, viewer, request.team), read)
            return _carry_out(change, [(read, plan)])[0]
        request.confirmation.require(_new_teams(change, read.submissions, request))
        accepted = [_for_organiser(site, change, viewer, sent, request) for sent in read.submissions]
        receipts.keep(change.connection, {read.receipt: [each.id for each in accepted]} if read.receipt else {})
        return accepted


def _store_batch(site: Site, benchmark_id: int, batch: Sequence[_ReadUpload]) -> list[list[Accepted]]:
    """In a rush, several teams' uploads share a transaction, which costs little more than one upload's.

    An upload that gets an empty list has to be stored, or refused, alone.
    """
    if len(batch) == 1:
        return [[]]
    try:
        with site.change(benchmark_id, "submission") as change:
            plans = _plans(site, change, batch)
            stored = dict(zip(plans, _carry_out(change, [(batch[at], plans[at]) for at in plans]), strict=True))
    except Outage:
        raise
    except Exception:
        log.exception("a batch of uploads could not be stored, so each is tried alone")
        return [[] for _ in batch]
    # Every reply needs the new revision and its place in the queue. They are read once for all.
    site.today(benchmark_id)
    with site.database.read() as connection:
        places = jobs.places(connection)
    return [[replace(each, place=places.get(each.id)) for each in stored.get(at, ())] for at in range(len(batch))]


def _plans(site: Site, change: Change, batch: Sequence[_ReadUpload]) -> dict[int, _Plan]:
    """By place in the batch. A team gets one, since a plan does not count the uploads of the others."""
    today, plans = change.before, {}
    senders = [read.viewer.entered[today.id] for read in batch]
    unplanned = teams.all_registered(change.connection, today.id, senders)
    used = receipts.used_keys(change.connection, [read.receipt for read in batch if read.receipt])
    for at, (read, team_id) in enumerate(zip(batch, senders, strict=True)):
        if team_id in unplanned and not (read.receipt and read.receipt.key in used):
            with suppress(LeaderboardError):
                _require_same_gold(today, read)
                plans[at] = _plan(site, today, team_id, read)
                unplanned.remove(team_id)
    return plans


def _carry_out(change: Change, plans: Sequence[tuple[_ReadUpload, _Plan]]) -> list[list[Accepted]]:
    ids = iter(storage.store_all(change, [step for _, plan in plans for step in plan if isinstance(step, Charged)]))
    accepted = [
        [Accepted(next(ids), new=True) if isinstance(step, Charged) else step for step in plan] for _, plan in plans
    ]
    stored = zip((read.receipt for read, _ in plans), accepted, strict=True)
    receipts.keep(change.connection, {receipt: [each.id for each in some] for receipt, some in stored if receipt})
    return accepted


def _require_same_gold(today: Snapshot, read: _ReadUpload) -> None:
    if any(each.predictions and not today.has_gold(each.task, each.predictions.gold_id) for each in read.submissions):
        raise Conflict("the task was replaced while this file was being read; send it again")


def _require_sender(viewer: Viewer, today: Snapshot, request: UploadRequest) -> None:
    if not viewer.organises(today.id):
        elsewhere = "this token was made for another benchmark" if viewer.only_in else "create or join a team first"
        viewer.require(bool(viewer.teams_in(today.id)), elsewhere)
        require_accepted(viewer, today)
        viewer.require(not (request.submitted_at or request.baseline), "only organisers may backdate or add baselines")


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


def _plan(site: Site, today: Snapshot, team_id: int, read: _ReadUpload) -> _Plan:
    if reason := today.barred.get(team_id):
        raise Forbidden(f"your team is disqualified from this benchmark: {reason}")
    plan: _Plan = []
    charged: Counter[str] = Counter()
    for sent in (_with_metadata(today, team_id, each) for each in read.submissions):
        versions, repeated = repeats.versions(site, today, team_id, sent)
        if current := repeats.unchanged(today, versions, repeated, sent):
            plan.append(Accepted(current.id, new=False))
            continue
        if repeated:
            charge = "free"
            sent = replace(sent, notes=[*sent.notes, "you sent these predictions before, so they cost no quota"])
        else:
            task = today.rules.task(sent.task)
            allowance = quotas.quota(today, task, team_id, sent.track, read.arrived)
            charge = quotas.charge(allowance, task, charged[task.slug])
            charged[task.slug] += 1
        plan.append(Charged(sent, team_id, charge))
    return plan


def team_for(change: Change, name: str | None, new: NewSubmission) -> int:
    """The team that an organiser submits for, made and registered if need be. By default, the system's namesake."""
    if new.baseline and not name:
        # Release 0.1.0 gave each baseline a team.
        entries = (entry for task in change.before.rules.tasks for entry in change.before.entries(task))
        earlier = (entry.fact.team_id for entry in entries if entry.fact.baseline and entry.system == new.system)
        return next(earlier, None) or teams.nobody(change.connection, change.now)
    return teams.register_named(change.connection, change.before.id, name or new.system, change.now)


def _new_teams(change: Change, submissions: list[NewSubmission], request: UploadRequest) -> list[str]:
    names = dict.fromkeys(request.team or each.system for each in submissions if request.team or not each.baseline)
    unknown = (name for name in names if request.confirmation.asks and teams.find(change.connection, name) is None)
    return [f'There is no team "{name}" yet. This upload makes one, and takes its name.' for name in unknown]


def _for_organiser(site: Site, change: Change, viewer: Viewer, sent: NewSubmission, request: UploadRequest) -> Accepted:
    team, team_id = request.team or sent.system, team_for(change, request.team, sent)
    if team_id in change.before.barred:
        raise Conflict(f"{team} is disqualified from this benchmark; reinstate it first")
    sent = _with_metadata(change.before, team_id, sent)
    if earlier := repeats.already_stored(site, change.before, team_id, sent):
        return Accepted(earlier.id, new=False)
    submission_id = storage.store(change, sent, team_id, "organiser")
    dated = f", dated {times.shown(sent.submitted_at, change.before.rules.timezone)}" if request.submitted_at else ""
    change.audit(viewer, "baseline" if sent.baseline else "submit", f"submission {submission_id} for {team}{dated}")
    return Accepted(submission_id, new=True)
