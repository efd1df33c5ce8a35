"""Teams belong to the site, and register for benchmarks. A person is in one team per benchmark."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from leaderboard import validation
from leaderboard.db import lock_site
from leaderboard.db.models import Benchmark, Member, Registration, Team
from leaderboard.errors import Conflict, NotFound

_REGISTERED = select(Registration.team_id).where(
    Registration.benchmark_id == bindparam("benchmark"), Registration.team_id.in_(bindparam("teams", expanding=True))
)
_NAMED = select(Team.id).where(Team.name_key == bindparam("key"))
_ENTERED_TWICE = (
    select(Benchmark.slug)
    .join(Registration, Registration.benchmark_id == Benchmark.id)
    .join(Member, Member.team_id == Registration.team_id)
    .where(Member.user_id.in_(select(Member.user_id).where(Member.team_id == bindparam("team")).correlate(None)))
    .group_by(Benchmark.slug, Member.user_id)
    .having(func.count() > 1)
    .limit(1)
)


def find(connection: Connection, name: str) -> int | None:
    key = validation.name_key(validation.name(name, "the team's name"))
    return connection.scalar(_NAMED, {"key": key})


def name_of(connection: Connection, team_id: int) -> str:
    return connection.execute(select(Team.name).where(Team.id == team_id)).scalar_one()


def create(connection: Connection, name: str, now: datetime) -> int:
    name = validation.name(name, "the team's name")
    lock_site(connection)
    if find(connection, name) is not None:
        raise Conflict(f'there is already a team named "{name}"')
    return _insert(connection, name, now)


def _insert(connection: Connection, name: str, now: datetime) -> int:
    row = {"name": name, "name_key": validation.name_key(name), "created_at": now}
    return connection.execute(insert(Team).returning(Team.id), row).scalar_one()


def register_named(connection: Connection, benchmark_id: int, name: str, now: datetime) -> int:
    """The team of this name, made and registered if need be."""
    if not (team_id := find(connection, name)):
        lock_site(connection)
        team_id = find(connection, name)
    if team_id:
        register(connection, benchmark_id, team_id)
    else:
        team_id = _insert(connection, validation.name(name, "the team's name"), now)
        connection.execute(insert(Registration), {"benchmark_id": benchmark_id, "team_id": team_id})
    return team_id


def nobody(connection: Connection, now: datetime) -> int:
    """The team that baselines are filed under. Its name is empty, so it takes none that a real team could want."""
    lock_site(connection)
    return connection.scalar(_NAMED, {"key": ""}) or _insert(connection, "", now)


def named(connection: Connection, name: str) -> int:
    if (team_id := find(connection, name)) is None:
        raise NotFound(f'there is no team "{name}"')
    return team_id


def require_size(connection: Connection, team_id: int, most: int | None) -> None:
    if most and connection.execute(select(func.count()).where(Member.team_id == team_id)).scalar_one() > most:
        raise Conflict(f"the team would have too many members; its benchmark allows {most} in a team")


def all_registered(connection: Connection, benchmark_id: int, team_ids: Collection[int]) -> set[int]:
    """Those of these teams that take part in the benchmark."""
    return set(connection.scalars(_REGISTERED, {"benchmark": benchmark_id, "teams": list(team_ids)}))


def registered(connection: Connection, benchmark_id: int, team_ids: frozenset[int]) -> int | None:
    """The one of a person's teams that takes part in the benchmark."""
    return min(all_registered(connection, benchmark_id, team_ids), default=None)


def register(connection: Connection, benchmark_id: int, team_id: int, most_members: int | None = None) -> None:
    if registered(connection, benchmark_id, frozenset([team_id])) is not None:
        return
    lock_site(connection)
    if registered(connection, benchmark_id, frozenset([team_id])) is None:
        require_size(connection, team_id, most_members)
        connection.execute(insert(Registration).values(benchmark_id=benchmark_id, team_id=team_id))
        _require_one_team_each(connection, team_id)


def unregister(connection: Connection, benchmark_id: int, team_id: int) -> None:
    connection.execute(delete(Registration).filter_by(benchmark_id=benchmark_id, team_id=team_id))


def join(connection: Connection, team_id: int, user_id: int) -> None:
    lock_site(connection)
    if connection.scalar(select(Member.team_id).where(Member.team_id == team_id, Member.user_id == user_id)) is None:
        connection.execute(insert(Member).values(team_id=team_id, user_id=user_id))
        _require_one_team_each(connection, team_id)


def _require_one_team_each(connection: Connection, team_id: int) -> None:
    if (clash := connection.scalar(_ENTERED_TWICE, {"team": team_id})) is not None:
        raise Conflict(f"a person can be in only one team per benchmark, and this would put someone in two in {clash}")
