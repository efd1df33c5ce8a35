"""What happens to a whole team in a benchmark: it registers, merges, is granted uploads, or is put out."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from leaderboard import validation
from leaderboard.accounts import entrants, links, membership, participation, teams, tokens
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import may_know_of
from leaderboard.benchmarks.changes.confirmation import Confirmation
from leaderboard.benchmarks.record.change import Change
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db import lock_site
from leaderboard.errors import Conflict, Invalid, NotFound
from leaderboard.reading.refusal import count
from leaderboard.submissions import quotas


class Granted(BaseModel):
    team: str
    task: str
    uploads: int
    unused: int = Field(description="Only these can be taken back.")


def _entries(today: Snapshot, team_id: int) -> list[Entry]:
    return [entry for task in today.rules.tasks for entry in today.team_entries(task, team_id)]


def taking_part(change: Change, name: str) -> int:
    team_id = teams.find(change.connection, name)
    if not (team_id and teams.registered(change.connection, change.before.id, frozenset([team_id]))):
        raise NotFound(f'no team "{name}" takes part in this benchmark')
    return team_id


def register(site: Site, viewer: Viewer, benchmark: str | int, team: str, *, invited: bool = False) -> None:
    with site.change(benchmark, "registration") as change:
        today = change.before
        if today.status != "published":
            raise Conflict(f"this benchmark is {'archived' if today.status == 'archived' else 'not published yet'}")
        may, most = invited or today.rules.registration == "open", today.rules.max_team_size
        participation.enter(change.connection, viewer, today.id, team, change.now, may=may, most_members=most)


def hand_over(change: Change, entries: Sequence[Entry], team_id: int) -> None:
    """Picks are undone, since the other team may have its finals already. So is a former team's disqualification."""
    team, barred = {"id": team_id, "name": teams.name_of(change.connection, team_id)}, change.before.barred
    if entries and team_id in barred:
        raise Conflict(f"{team['name']} is disqualified from this benchmark, so it can be given no submission")
    with_their_team = (
        each for each in entries if each.disqualified and each.disqualified == barred.get(each.fact.team_id)
    )
    change.events("disqualify", None, (entry.id for entry in with_their_team))
    change.events("team", team, (entry.id for entry in entries))
    change.events("pick", False, (entry.id for entry in entries if entry.picked))


def join(site: Site, viewer: Viewer, secret: str, confirmation: Confirmation) -> int:
    """Accept a team's invitation. Where the person took part alone, their submissions come with them."""
    viewer.require_user()
    with site.database.read() as connection:
        team_id = links.find(connection, secret, site.clock(), "team").subject
        benchmarks = list(membership.benchmarks_of(connection, team_id))
    with site.changes(benchmarks, "merger") as (connection, changes):
        lock_site(connection)
        links.find(connection, secret, now := site.clock(), "team")
        mergers = [
            (change, own)
            for change in changes
            if (own := viewer.entered.get(change.before.id, team_id)) != team_id
            and team_id not in viewer.teams
            and entrants.count(connection, change.before.id, own) == 1
        ]
        confirmation.require([each for change, own in mergers for each in _merge(change, viewer, own, team_id)])
        limits = {change.before.id: change.before.rules.max_team_size for change in changes}
        membership.add(connection, viewer, team_id, now, limits)
    return team_id


def _merge(change: Change, viewer: Viewer, own: int, team_id: int) -> list[str]:
    today, entries = change.before, _entries(change.before, own)
    where = today.rules.title if may_know_of(viewer, today) else "a benchmark"
    if own in today.barred:
        raise Conflict(f"your team is disqualified from {where}, so you cannot join another there")
    for task in {today.rules.task(entry.fact.task) for entry in entries}:
        if today.revealed(task.slug) or not quotas.could_share(today, task, [own, team_id], change.now):
            cause = "is revealed" if today.revealed(task.slug) else "would be over its quota with both teams' uploads"
            raise Conflict(f"the teams cannot merge, because {task.slug} of {where} {cause}; ask its organisers")
    hand_over(change, entries, team_id)
    teams.unregister(change.connection, today.id, own)
    tokens.revoke_of_team(change.connection, own, change.now, today.id)
    names = [teams.name_of(change.connection, each) for each in (own, team_id)]
    change.audit(viewer, "merge teams", " into ".join(names))
    moved = (
        f"Your {count(len(entries), 'submission')} to {where} will belong to {names[1]}, and count against its quota."
    )
    return [moved] if entries else []


def remove(site: Site, viewer: Viewer, slug: str, team: str, confirmation: Confirmation) -> None:
    with site.change(slug, "removal") as change:
        viewer.require_organiser(change.before.id)
        team_id = taking_part(change, team)
        standing = [entry.id for entry in _entries(change.before, team_id) if entry.withdrawn_at is None]
        consequence = f"{team} will no longer take part, and its tokens for this benchmark will be revoked."
        if standing:
            consequence += f" Its {count(len(standing), 'submission')} will be withdrawn."
        confirmation.require([f"{consequence} To keep it out, disqualify it instead."])
        change.events("withdraw", None, standing)
        teams.unregister(change.connection, change.before.id, team_id)
        tokens.revoke_of_team(change.connection, team_id, change.now, change.before.id)
        change.audit(viewer, "remove team", team)


def disqualify(site: Site, viewer: Viewer, slug: str, team: str, reason: str | None) -> None:
    """All a team's submissions leave the board, and it can send no more. With no reason, that is undone."""
    with site.change(slug, "disqualification") as change:
        today = change.before
        viewer.require_organiser(today.id)
        if reason is not None and not (reason := validation.text(reason, "the reason")):
            raise Invalid("give a reason; the team will see it")
        team_id = taking_part(change, team)
        # A submission that was disqualified for a reason of its own keeps it.
        affected = [entry.id for entry in _entries(today, team_id) if entry.disqualified == today.barred.get(team_id)]
        if reason != today.barred.get(team_id):
            change.event("bar", {"team": team_id, "reason": reason})
            change.events("disqualify", reason, affected)
            change.audit(
                viewer, "disqualify team" if reason else "reinstate team", f"{team}: {reason}" if reason else team
            )


def grant(site: Site, viewer: Viewer, slug: str, task: str | None, team: str, uploads: int) -> None:
    """Give a team uploads beyond its quota for one task."""
    with site.change(slug, "grant") as change:
        viewer.require_organiser(change.before.id)
        task = change.before.rules.task(task).slug
        if not 1 <= uploads <= 10_000:
            raise Invalid("grant from 1 to 10,000 uploads")
        change.event("grant", {"team": teams.named(change.connection, team), "uploads": uploads}, task=task)
        change.audit(viewer, "grant", f"{uploads} more for {team} in {task}")


def take_back(site: Site, viewer: Viewer, slug: str, task: str | None, team: str) -> None:
    """The granted uploads that the team has not used."""
    with site.change(slug, "grant") as change:
        today = change.before
        viewer.require_organiser(today.id)
        granted, team_id = today.rules.task(task), teams.named(change.connection, team)
        if not (unused := quotas.unused_grants(today, granted, team_id)):
            raise Conflict(f"{team} has no granted upload left in {granted.slug}")
        change.event("grant", {"team": team_id, "uploads": -unused}, task=granted.slug)
        change.audit(viewer, "take back grant", f"{unused} from {team} in {granted.slug}")


def grants(site: Site, viewer: Viewer, slug: str) -> list[Granted]:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    pairs = {
        (task, event.value["team"]): None for task in today.rules.tasks for event in today.events("grant", task.slug)
    }
    with site.database.read() as connection:
        return [
            Granted(
                team=teams.name_of(connection, team_id),
                task=task.slug,
                uploads=uploads,
                unused=quotas.unused_grants(today, task, team_id),
            )
            for task, team_id in pairs
            if (uploads := quotas.granted(today, task, team_id))
        ]
