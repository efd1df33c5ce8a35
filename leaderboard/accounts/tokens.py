"""API tokens. Only their hashes are stored; being 256 random bits, they need no salt or slow hash."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, bindparam, false, insert, or_, select, true, update

from leaderboard import validation
from leaderboard.accounts.audit import audit
from leaderboard.accounts.viewer import Viewer
from leaderboard.db.models import Entrant, Member, Organiser, Registration, Team, Token, User
from leaderboard.errors import NotFound, Unauthenticated


class TokenInfo(BaseModel):
    id: int
    name: str
    user: str | None
    team: str | None
    created_at: datetime


def new_secret() -> str:
    return "lb_" + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(
    connection: Connection,
    name: str,
    now: datetime,
    *,
    user_id: int | None = None,
    team_id: int | None = None,
    benchmark_id: int | None = None,
) -> str:
    """A new token for a user or a team; with neither, an admin's."""
    secret = new_secret()
    connection.execute(
        insert(Token).values(
            digest=digest(secret),
            name=validation.name(name, "the token's name"),
            user_id=user_id,
            team_id=team_id,
            benchmark_id=benchmark_id,
            created_at=now,
        )
    )
    return secret


def create(connection: Connection, viewer: Viewer, name: str, now: datetime) -> str:
    """A new token that acts as the viewer: a person, or an admin."""
    viewer.require(viewer.admin or viewer.user_id is not None, "a team's token cannot make others")
    secret = issue(connection, name, now, user_id=viewer.user_id)
    audit(connection, None, now, viewer, "create token", name)
    return secret


def _entered(rows: Sequence[Any]) -> dict[int, int]:
    return {row.entered: row.team_id for row in rows if row.entered}


_PERSON = (
    select(User.id, User.name, User.admin, Member.team_id, Organiser.benchmark_id)
    .add_columns(Entrant.benchmark_id.label("entered"))
    .select_from(User)
    .outerjoin(Member, Member.user_id == User.id)
    .outerjoin(Entrant, (Entrant.user_id == User.id) & (Entrant.team_id == Member.team_id) & Entrant.active)
    .outerjoin(Organiser, Organiser.user_id == User.id)
)
_TOKEN = (
    select(Token.name, Token.user_id, Token.team_id, Token.benchmark_id, Team.name.label("team"))
    .add_columns(Registration.benchmark_id.label("entered"))
    .select_from(Token)
    .outerjoin(Team, Team.id == Token.team_id)
    .outerjoin(Registration, Registration.team_id == Token.team_id)
    .where(Token.digest == bindparam("digest"), Token.revoked_at.is_(None))
)


def viewer_where(connection: Connection, who: ColumnElement[bool]) -> Viewer | None:
    """In one query, since every request of a signed-in person runs it."""
    if not (rows := connection.execute(_PERSON.where(who)).all()):
        return None
    return Viewer(
        name=rows[0].name,
        admin=rows[0].admin,
        user_id=rows[0].id,
        teams=frozenset(row.team_id for row in rows if row.team_id),
        benchmarks=frozenset(row.benchmark_id for row in rows if row.benchmark_id),
        entered=_entered(rows),
    )


def viewer_of_user(connection: Connection, user_id: int) -> Viewer:
    found = viewer_where(connection, User.id == user_id)
    assert found, "accounts are never deleted"
    return found


def authenticate(connection: Connection, secret: str) -> Viewer:
    if not (rows := connection.execute(_TOKEN, {"digest": digest(secret)}).all()):
        raise Unauthenticated("this token is unknown or was revoked")
    token = rows[0]
    if token.user_id is not None:
        return viewer_of_user(connection, token.user_id)
    if token.team_id is not None:
        entered = _entered([row for row in rows if token.benchmark_id in (None, row.entered)])
        return Viewer(
            f"team {token.team}", teams=frozenset([token.team_id]), only_in=token.benchmark_id, entered=entered
        )
    return Viewer(name=f"admin token {token.name}", admin=True)


def _managed_by(viewer: Viewer) -> ColumnElement[bool]:
    viewer.require_signed_in()
    if viewer.admin:
        return Token.revoked_at.is_(None)
    if viewer.user_id is None:
        return false()
    mine = or_(Token.user_id == viewer.user_id, Token.team_id.in_(viewer.teams))
    return Token.revoked_at.is_(None) & (mine | Token.benchmark_id.in_(viewer.benchmarks))


def listing(connection: Connection, viewer: Viewer, team_id: int | None = None) -> list[TokenInfo]:
    """The live tokens that the viewer may revoke: their own, their teams', and those made for their benchmarks."""
    rows = connection.execute(
        select(Token.id, Token.name, User.name.label("user"), Team.name.label("team"), Token.created_at)
        .outerjoin(User, User.id == Token.user_id)
        .outerjoin(Team, Team.id == Token.team_id)
        .where(_managed_by(viewer), Token.team_id == team_id if team_id else true())
        .order_by(Token.id)
    )
    return [TokenInfo(**row._asdict()) for row in rows]


def revoke(connection: Connection, viewer: Viewer, token_id: int, now: datetime) -> TokenInfo:
    if not (token := next((each for each in listing(connection, viewer) if each.id == token_id), None)):
        raise NotFound(f"you have no token {token_id}")
    connection.execute(update(Token).where(Token.id == token_id).values(revoked_at=now))
    audit(connection, None, now, viewer, "revoke token", f"token {token_id}")
    return token


def revoke_of_team(connection: Connection, team_id: int, now: datetime, benchmark_id: int | None = None) -> None:
    """All a team's tokens, or those that were made for one benchmark."""
    live = update(Token).filter_by(team_id=team_id, revoked_at=None)
    if benchmark_id is not None:
        live = live.filter_by(benchmark_id=benchmark_id)
    connection.execute(live.values(revoked_at=now))
