"""Accept an upload: it is read on its own, and then all of it is stored in one transaction, or none.

Uploads that wait for the same benchmark share that transaction, which costs little more than one upload's.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from leaderboard import times
from leaderboard.accounts import entrants, teams
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import require_accepted
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.facts import FREE_PRACTICE
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.outages import Outage
from leaderboard.errors import Conflict, Forbidden, Invalid, LeaderboardError, OverQuota
from leaderboard.reading.notes import warning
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
    """In its queue, while it waits."""


@dataclass(frozen=True)
class ReadUpload:
    benchmark_id: int
    viewer: Viewer
    request: UploadRequest
    submissions: list[NewSubmission]
    arrived: datetime
    receipt: Receipt | None

    @property
    def team_id(self) -> int | None:
        """The sender's team, if that takes part already and no other is named."""
        if self.request.team or self.viewer.organises(self.benchmark_id):
            return None
        return self.viewer.entered.get(self.benchmark_id)


_Plan = list[Accepted | Charged]
"""For each submission of an upload: the stored one that it comes to, or what is yet to be stored."""
_Outcome = list[Accepted] | LeaderboardError | None
"""None means that the upload could not share this transaction."""


def check(site: Site, viewer: Viewer, slug: str, request: UploadRequest) -> list[NewSubmission]:
    """Read a file exactly as an upload is read, and store nothing."""
    today = site.today(slug)
    _require_sender(viewer, today, request)
    arrived = request.arrived or site.clock()
    submissions = intake.read_upload(site, viewer, today, request, arrived)
    checked = []
    for each in submissions:
        team_id = viewer.entered.get(today.id)
        if viewer.organises(today.id):
            with site.database.read() as connection:
                team_id = teams.find(connection, request.team or each.system) or team_id
        _with_metadata(today, team_id, each)
        checked.append(replace(each, team_id=team_id))
    if not viewer.organises(today.id) and (team_id := viewer.entered.get(today.id)):
        try:
            _for_team(site, today, team_id, ReadUpload(today.id, viewer, request, submissions, arrived, None))
        except (OverQuota, Forbidden) as refusal:
            # The file may still be checked, as for tomorrow's upload.
            obstacle = warning(f"an upload now would be refused: {refusal}")
            return [replace(each, notes=[*each.notes, obstacle]) for each in checked]
    return checked


def _with_metadata(today: Snapshot, team_id: int | None, sent: NewSubmission) -> NewSubmission:
    values = metadata.carried_over(today, team_id, sent.system, sent.metadata, require=not sent.baseline)
    return replace(sent, metadata=values)


def read(site: Site, viewer: Viewer, slug: str, request: UploadRequest, idempotency_key: str = "") -> ReadUpload:
    today, arrived = site.today(slug), request.arrived or site.clock()
    _require_sender(viewer, today, request)
    submissions = intake.read_upload(site, viewer, today, request, arrived)
    receipt = receipts.receipt_for(viewer, today.id, request, idempotency_key) if idempotency_key else None
    return ReadUpload(today.id, viewer, request, submissions, arrived, receipt)


def store(site: Site, upload: ReadUpload) -> list[Accepted]:
    """Returns after the commit."""
    outcome = site.uploads.join(upload.benchmark_id, upload, partial(_store_batch, site))
    if outcome is None:
        [outcome] = _store_batch(site, [upload])
    if isinstance(outcome, LeaderboardError):
        raise outcome
    assert outcome is not None
    return outcome


def _store_batch(site: Site, batch: Sequence[ReadUpload]) -> list[_Outcome]:
    try:
        with site.change(batch[0].benchmark_id, "submission") as change:
            earlier = receipts.earlier(change.connection, [upload.receipt for upload in batch if upload.receipt])
            plans = _plans(site, change, batch, earlier)
            planned = [(upload, plan) for upload, plan in zip(batch, plans, strict=True) if isinstance(plan, list)]
            stored = iter(_carry_out(change, planned, earlier))
    except Exception as error:
        if len(batch) == 1 or isinstance(error, Outage):
            raise
        log.exception("a batch of uploads could not be stored, so each is tried alone")
        return [None] * len(batch)
    # Every reply needs the new revision and its place in the queue. They are read once for all.
    site.today(batch[0].benchmark_id)
    with site.database.read() as connection:
        places = jobs.places(connection)
    return [
        [replace(each, place=places.get(each.id)) for each in next(stored)] if isinstance(plan, list) else plan
        for plan in plans
    ]


def _plans(
    site: Site, change: Change, batch: Sequence[ReadUpload], earlier: receipts.Earlier
) -> list[_Plan | LeaderboardError | None]:
    """Only registered teams share a transaction, and each once.

    Planning for anyone else can write, which a refusal must undo. And a plan does not count the uploads beside it.
    """
    senders = [upload.team_id for upload in batch if upload.team_id]
    unplanned = teams.all_registered(change.connection, change.before.id, senders)
    plans: list[_Plan | LeaderboardError | None] = []
    for upload in batch:
        if upload.team_id in unplanned:
            unplanned.remove(upload.team_id)
            try:
                plans.append(_plan(site, change, upload, upload.team_id, earlier))
            except LeaderboardError as refusal:
                plans.append(refusal)
        elif len(batch) == 1:
            plans.append(_plan(site, change, upload, None, earlier))
        else:
            plans.append(None)
    return plans


def _plan(site: Site, change: Change, upload: ReadUpload, team_id: int | None, earlier: receipts.Earlier) -> _Plan:
    viewer, request = upload.viewer, upload.request
    if upload.receipt and (replayed := receipts.replay(earlier, upload.receipt)):
        return [Accepted(submission_id, new=False) for submission_id in replayed]
    _require_same_gold(change.before, upload)
    if viewer.organises(upload.benchmark_id):
        request.confirmation.require(_new_teams(change, upload.submissions, request))
        return [_for_organiser(site, change, viewer, sent, request) for sent in upload.submissions]
    return _for_team(site, change.before, team_id or _sending_team(change, viewer, request.team), upload)


def _carry_out(
    change: Change, plans: Sequence[tuple[ReadUpload, _Plan]], earlier: receipts.Earlier
) -> list[list[Accepted]]:
    ids = iter(storage.store_all(change, [step for _, plan in plans for step in plan if isinstance(step, Charged)]))
    accepted = [
        [Accepted(next(ids), new=True) if isinstance(step, Charged) else step for step in plan] for _, plan in plans
    ]
    stored = zip((upload.receipt for upload, _ in plans), accepted, strict=True)
    new = {receipt: [each.id for each in some] for receipt, some in stored if receipt and receipt.key not in earlier}
    receipts.keep(change.connection, new)
    return accepted


def _require_same_gold(today: Snapshot, upload: ReadUpload) -> None:
    if any(each.predictions and not today.has_gold(each.task, each.predictions.gold_id) for each in upload.submissions):
        raise Conflict("the task was replaced while this file was being read; send it again")


def _require_sender(viewer: Viewer, today: Snapshot, request: UploadRequest) -> None:
    if not viewer.organises(today.id):
        elsewhere = "this token was made for another benchmark" if viewer.only_in else "create or join a team first"
        viewer.require(bool(viewer.teams_for(today.id)), elsewhere)
        require_accepted(viewer, today)
        viewer.require(not (request.submitted_at or request.baseline), "only organisers may backdate or add baselines")


def _sending_team(change: Change, viewer: Viewer, named: str | None) -> int:
    """The viewer's team in this benchmark. By uploading they take part, and where that is open, register the team."""
    connection, today = change.connection, change.before
    own = viewer.teams_in(today.id) or viewer.teams_for(today.id)
    if named:
        own &= {teams.find(connection, named)}
        viewer.require(bool(own), f'you are not in the team "{named}", and only organisers may submit for another team')
    registered = teams.all_registered(connection, today.id, own)
    if not registered and today.rules.registration == "invite":
        raise Forbidden("this benchmark is invite-only, and your team is not registered; ask its organisers")
    team_id, *others = registered or own
    if others:
        raise Invalid("you are in several teams; name the one that takes part in this benchmark")
    if viewer.user_id is None:
        teams.register(connection, today.id, team_id)
    else:
        entrants.add(connection, today.id, viewer.user_id, team_id, today.rules.max_team_size)
    return team_id


def _for_team(site: Site, today: Snapshot, team_id: int, upload: ReadUpload) -> _Plan:
    if reason := today.barred.get(team_id):
        raise Forbidden(f"your team is disqualified from this benchmark: {reason}")
    plan: _Plan = []
    charged: Counter[str] = Counter()
    for sent in (_with_metadata(today, team_id, each) for each in upload.submissions):
        versions, repeated = repeats.versions(site, today, team_id, sent)
        task = today.rules.task(sent.task)
        practice = today.is_practice(task, team_id, upload.arrived)
        if not practice:  # as when the task was opened again: what was only practice stands for nothing
            versions, repeated = ([each for each in some if not each.practice] for some in (versions, repeated))
        if current := repeats.unchanged(today, versions, repeated, sent):
            plan.append(Accepted(current.id, new=False))
            continue
        if any(each.practice == practice for each in repeated):
            charge = FREE_PRACTICE if practice else "free"
            sent = replace(sent, notes=[*sent.notes, "you sent these predictions before, so they cost no quota"])
        else:
            allowance = quotas.quota(today, task, team_id, sent.track, upload.arrived)
            charge = quotas.charge(allowance, task, charged[task.slug])
            charged[task.slug] += 1
        plan.append(Charged(sent, team_id, charge))
    return plan


def team_for(change: Change, viewer: Viewer, name: str | None, new: NewSubmission) -> int:
    """The team that an organiser submits for, made and registered if need be. By default, the system's namesake."""
    if new.baseline and not name:
        # A stored baseline may have a team of its own, and its new version must stay the same system.
        entries = (entry for task in change.before.rules.tasks for entry in change.before.entries(task))
        earlier = (entry.fact.team_id for entry in entries if entry.fact.baseline and entry.system == new.system)
        return next(earlier, None) or teams.nobody(change.connection, change.now)
    return teams.register_named(
        change.connection, change.before.id, name or new.system, change.now, by_admin=viewer.admin
    )


def _new_teams(change: Change, submissions: list[NewSubmission], request: UploadRequest) -> list[str]:
    names = dict.fromkeys(request.team or each.system for each in submissions if request.team or not each.baseline)
    unknown = (name for name in names if request.confirmation.asks and teams.find(change.connection, name) is None)
    return [f'There is no team "{name}" yet. This upload makes one, and takes its name.' for name in unknown]


def _for_organiser(site: Site, change: Change, viewer: Viewer, sent: NewSubmission, request: UploadRequest) -> Accepted:
    team, team_id = request.team or sent.system, team_for(change, viewer, request.team, sent)
    if team_id in change.before.barred:
        raise Conflict(f"{team} is disqualified from this benchmark; reinstate it first")
    sent = _with_metadata(change.before, team_id, sent)
    if earlier := repeats.already_stored(site, change.before, team_id, sent):
        return Accepted(earlier.id, new=False)
    submission_id = storage.store(change, sent, team_id, "organiser")
    dated = f", dated {times.shown(sent.submitted_at, change.before.rules.timezone)}" if request.submitted_at else ""
    change.audit(viewer, "baseline" if sent.baseline else "submit", f"submission {submission_id} for {team}{dated}")
    return Accepted(submission_id, new=True)
