"""Routes for whoever runs the site."""

from apiflask import APIBlueprint
from sqlalchemy import literal, select

from leaderboard.web.context import site

routes = APIBlueprint("health", __name__, tag="Operations")


@routes.get("/healthz")
def healthz() -> dict[str, str]:
    """Whether the server is up and reaches its database."""
    with site().database.read() as connection:
        connection.execute(select(literal(1)))
    return {"status": "ok"}
