"""Who took part and how they did, for an overview paper or for grades. Only organisers see it."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Rules
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.db.models import Entrant, Registration, Team, User
from leaderboard.errors import Invalid, NotFound
from leaderboard.standings import boards, selection
from leaderboard.standings.boards import Standings
from leaderboard.standings.ranking import Row
from leaderboard.standings.view import View, cut, is_overall, task_views
from leaderboard.submissions import metadata


class TaskResult(BaseModel):
    """A team's best row on one task's own board."""

    task: str
    split: str
    metric: str
    system: str | None
    rank: int | None
    score: float | None


class Participant(BaseModel):
    """One member of a team, with the team's best row. A team with no accounts has one, without a person."""

    team: str
    user: str | None
    name: str | None
    email: str | None
    affiliation: str | None
    system: str | None = None
    rank: int | None = None
    score: float | None = None
    description: str | None = None
    paper_url: str | None = None
    code_url: str | None = None
    track: str | None = None
    task: str | None = Field(default=None, description="Of the board that gives the rank; null for the overall one.")
    split: str | None = None
    metric: str | None = Field(default=None, description="Null if there is no overall board. See `tasks` then.")
    tasks: list[TaskResult]
    disqualified: str | None = Field(description="The reason, if the team or all that it sent is disqualified.")
    metadata: dict[str, Any] = Field(description="The benchmark's fields: of its best row, or of its latest upload.")
    accepted_terms_at: datetime | None


def final_board(site: Site, viewer: Viewer, slug: str, view: View) -> Standings:
    """On the private split if there is one, revealed or not."""
    board = boards.standings(site, viewer, slug, view)
    return boards.standings(site, viewer, slug, view.but(split=view.split or boards.visible_splits(board)[-1]))


def _boards(site: Site, viewer: Viewer, facts: Snapshot, view: View) -> tuple[Standings | None, list[Standings]]:
    """The board that ranks the teams, if there is one, and each task's own."""
    slug = facts.rules.slug
    if not is_overall(facts, view):
        board = final_board(site, viewer, slug, view)
        return board, [board]
    of_tasks = []
    for each in task_views(facts, view).values():
        with suppress(Invalid, NotFound):  # it lacks the metric or the slice that was asked for
            of_tasks.append(final_board(site, viewer, slug, each))
    try:
        return final_board(site, viewer, slug, view), of_tasks
    except Invalid:
        if not of_tasks:
            raise
        return None, of_tasks


def _best_rows(board: Standings) -> dict[int, Row]:
    return {row.entry.fact.team_id: row for row in board.rows()[::-1] if not row.entry.fact.baseline}


def _in_task(board: Standings, row: Row | None) -> TaskResult:
    return TaskResult(
        task=board.first.task.slug,
        split=board.split,
        metric=board.metric,
        system=board.credit(row).system if row else None,
        rank=row.rank if row else None,
        score=row.value if row else None,
    )


def _of_team(
    facts: Snapshot, team_id: int, sent: list[Entry], board: Standings | None, row: Row | None
) -> dict[str, Any]:
    """`sent` are the team's submissions, the latest last. `row` is its best on the board that ranks."""
    found: dict[str, Any] = {"disqualified": facts.barred.get(team_id)}
    if sent and all(entry.disqualified for entry in sent):
        found["disqualified"] = found["disqualified"] or sent[-1].disqualified
    described = row.entry if row else next(reversed(sent), None)
    if board:
        found |= {"task": None if board.aggregate else board.first.task.slug}
        found |= {"split": board.split, "metric": board.metric}
    if board and row:
        found |= board.credit(row)._asdict() | {"rank": row.rank, "score": row.value, "track": row.entry.track}
    elif described and not board:
        found |= {key: getattr(described.fact, key) for key in ("description", "paper_url", "code_url")}
    return found | {"metadata": _facts(facts.rules, sent, described)}


def _facts(rules: Rules, sent: list[Entry], described: Entry | None) -> dict[str, Any]:
    """A team may give its student id with one upload only, so a fact with a single value counts wherever it is."""
    given = [metadata.current(rules, entry) for entry in sent]
    found = {}
    for name in (field.name for field in rules.fields):
        values = {each[name] for each in given if name in each}
        found[name] = values.pop() if len(values) == 1 else None
    return found | (metadata.current(rules, described) if described else {})


def participants(site: Site, viewer: Viewer, slug: str, view: View) -> list[Participant]:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    facts = cut(today, view)
    board, of_tasks = _boards(site, viewer, facts, view)
    best = _best_rows(board) if board else {}
    best_in_tasks = [(each, _best_rows(each)) for each in of_tasks]
    entries = sorted((each for task in facts.rules.tasks for each in facts.entries(task)), key=lambda each: each.order)
    sent = {own[0].fact.team_id: own for own in selection.grouped(entries, lambda entry: entry.fact.team_id)}
    with site.database.read() as connection:
        people = connection.execute(
            select(Team.id, Team.name, User.id, User.name, User.full_name, User.email, User.affiliation)
            .join_from(Team, Registration)
            .outerjoin(Entrant, (Entrant.team_id == Team.id) & (Entrant.benchmark_id == today.id) & Entrant.active)
            .outerjoin(User, User.id == Entrant.user_id)
            .where(Registration.benchmark_id == today.id)
            .order_by(Team.name_key, User.name_key)
        ).all()
    found = []
    for team_id, team, user_id, user, name, email, affiliation in people:
        result = _of_team(facts, team_id, sent.get(team_id, []), board, best.get(team_id))
        result["tasks"] = [_in_task(each, rows.get(team_id)) for each, rows in best_in_tasks]
        result["accepted_terms_at"] = today.acceptances.get(("user", user_id) if user_id else ("team", team_id))
        person = {"team": team, "user": user, "name": name, "email": email, "affiliation": affiliation}
        found.append(Participant.model_validate(result | person))
    return sorted(found, key=lambda each: (each.rank is None, each.rank or 0))
