"""Signed-in browsers. Only the hash of each one's secret is stored."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, insert, literal, select

from leaderboard.accounts import tokens
from leaderboard.accounts.users import Account
from leaderboard.accounts.viewer import Viewer
from leaderboard.db.models import Moment, Session, User

LIFETIME = timedelta(days=90)


def begin(connection: Connection, account: Account, now: datetime) -> str:
    """Nothing is stored if the password has changed since `account` was read, so the secret then opens nothing."""
    secret = secrets.token_urlsafe(32)
    unchanged = (User.id == account.id) & (User.password_hash == account.password_hash)
    row = select(literal(tokens.digest(secret)), User.id, literal(now, Moment)).where(unchanged)
    connection.execute(delete(Session).where(Session.created_at <= now - LIFETIME))
    connection.execute(insert(Session).from_select(["digest", "user_id", "created_at"], row))
    return secret


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(Session).where(Session.digest == tokens.digest(secret)))


def viewer_of(connection: Connection, secret: str, now: datetime) -> Viewer | None:
    live = select(Session.user_id).where(Session.digest == tokens.digest(secret), Session.created_at > now - LIFETIME)
    return tokens.viewer_where(connection, User.id.in_(live))
