"""Teams and tokens."""

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from leaderboard.accounts import tokens
from leaderboard.benchmarks import running
from leaderboard.benchmarks.site import audit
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


class Me(BaseModel):
    name: str
    admin: bool


@routes.get("/me")
@routes.output(Me)
@routes.doc(security="token")
def me() -> Me:
    """Who a token acts as."""
    viewer().require_signed_in()
    return Me(name=viewer().name, admin=viewer().admin)


@routes.post("/teams")
@routes.input(NewTeam, arg_name="team")
@routes.output(TeamToken, status_code=201)
@routes.doc(security="token")
def create_team(team: NewTeam) -> TeamToken:
    """Create a team and its first token (organisers)."""
    return TeamToken(team=team.name, token=running.team_token(site(), viewer(), team.name, team.benchmark, create=True))


@routes.post("/teams/tokens")
@routes.input(NewTeam, arg_name="team")
@routes.output(TeamToken, status_code=201)
@routes.doc(security="token")
def create_team_token(team: NewTeam) -> TeamToken:
    """Give a team another token (organisers)."""
    return TeamToken(
        team=team.name, token=running.team_token(site(), viewer(), team.name, team.benchmark, create=False)
    )


@routes.get("/tokens")
@routes.output(many(tokens.TokenInfo))
@routes.doc(security="token")
def list_tokens() -> list[tokens.TokenInfo]:
    """The tokens that you may revoke."""
    with site().database.read() as connection:
        return tokens.listing(connection, viewer())


@routes.post("/tokens")
@routes.input(NewToken, arg_name="token")
@routes.output(NamedToken, status_code=201)
@routes.doc(security="token")
def create_token(token: NewToken) -> NamedToken:
    """Create a token that acts as you: a person, or an admin."""
    viewer().require(viewer().admin or viewer().user_id is not None, "a team's token cannot make others")
    with site().database.write() as connection:
        audit(connection, None, site().clock(), viewer(), "create token", ascii(token.name))
        secret = tokens.issue(connection, token.name, site().clock(), user_id=viewer().user_id)
    return NamedToken(name=token.name, token=secret)


@routes.delete("/tokens/<int:token_id>")
@routes.output({}, status_code=204)
@routes.doc(security="token")
def revoke_token(token_id: int) -> str:
    """Revoke a token."""
    with site().database.write() as connection:
        tokens.revoke(connection, viewer(), token_id, site().clock())
    return ""
