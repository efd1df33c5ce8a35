"""Teams and tokens."""

from datetime import datetime

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from leaderboard.accounts import tokens, users
from leaderboard.benchmarks.changes import admin
from leaderboard.web.api.forms import many
from leaderboard.web.context import site, viewer

routes = APIBlueprint("accounts_api", __name__, tag="Teams and tokens")


class NewTeam(BaseModel):
    name: str
    benchmark: str | None = Field(default=None, description="Register the team there; the token counts only there.")


class TeamToken(BaseModel):
    team: str
    token: str = Field(description="Shown once: only its hash is stored.")


class NewToken(BaseModel):
    name: str


class NamedToken(NewToken):
    token: str


class Me(users.Profile):
    name: str
    admin: bool


class UserName(BaseModel):
    name: str


class ResetLink(UserName):
    path: str = Field(description="To be opened on this site. It works once.")
    expires_at: datetime


@routes.get("/me")
@routes.output(Me)
def me() -> Me:
    """Who a token acts as."""
    viewer().require_signed_in()
    if (user_id := viewer().user_id) is None:
        return Me(name=viewer().name, admin=viewer().admin)
    with site().database.read() as connection:
        return Me(name=viewer().name, admin=viewer().admin, **dict(users.profile(connection, user_id)))


@routes.patch("/me")
@routes.input(users.Profile, arg_name="profile")
@routes.output(users.Profile)
def set_profile(profile: users.Profile) -> users.Profile:
    """Set your real name, affiliation or email. An empty text removes one."""
    with site().database.write() as connection:
        users.set_profile(connection, user_id := viewer().require_user(), profile)
        return users.profile(connection, user_id)


@routes.post("/teams")
@routes.input(NewTeam, arg_name="team")
@routes.output(TeamToken, status_code=201)
def create_team(team: NewTeam) -> TeamToken:
    """Create a team and its first token (organisers)."""
    return TeamToken(team=team.name, token=admin.team_token(site(), viewer(), team.name, team.benchmark, create=True))


@routes.post("/teams/tokens")
@routes.input(NewTeam, arg_name="team")
@routes.output(TeamToken, status_code=201)
def create_team_token(team: NewTeam) -> TeamToken:
    """Give a team another token (organisers)."""
    return TeamToken(team=team.name, token=admin.team_token(site(), viewer(), team.name, team.benchmark, create=False))


@routes.get("/tokens")
@routes.output(many(tokens.TokenInfo))
def list_tokens() -> list[tokens.TokenInfo]:
    """The tokens that you may revoke."""
    with site().database.read() as connection:
        return tokens.listing(connection, viewer())


@routes.post("/tokens")
@routes.input(NewToken, arg_name="token")
@routes.output(NamedToken, status_code=201)
def create_token(token: NewToken) -> NamedToken:
    """Create a token that acts as you: a person, or an admin."""
    with site().database.write() as connection:
        secret = tokens.create(connection, viewer(), token.name, site().clock())
    return NamedToken(name=token.name, token=secret)


@routes.delete("/tokens/<int:token_id>")
@routes.output({}, status_code=204)
def revoke_token(token_id: int) -> str:
    """Revoke a token."""
    with site().database.write() as connection:
        tokens.revoke(connection, viewer(), token_id, site().clock())
    return ""


@routes.post("/reset-links")
@routes.input(UserName, arg_name="account")
@routes.output(ResetLink, status_code=201)
def create_reset_link(account: UserName) -> ResetLink:
    """Make a link with which a person chooses a new password (admins)."""
    with site().database.write() as connection:
        link = users.reset_link(connection, viewer(), account.name, site().clock())
    return ResetLink(name=account.name, path=link.path, expires_at=link.expires_at)
