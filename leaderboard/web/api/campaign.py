"""Announcements, scheduled reveals, practice and extensions; and, for admins, the outbox."""

from apiflask import APIBlueprint
from pydantic import BaseModel, Field

from leaderboard.benchmarks.access.schemas import BenchmarkInfo
from leaderboard.db.models import LARGEST_ID
from leaderboard.notices import announcements, outbox
from leaderboard.notices.announcements import Announcement
from leaderboard.schedule import deadlines, reveals
from leaderboard.web.api import organiser
from leaderboard.web.api.benchmarks import info
from leaderboard.web.api.forms import Form, many
from leaderboard.web.api.organiser import AT, OfTask
from leaderboard.web.context import confirmation, site, viewer

routes = APIBlueprint("notices_api", __name__, tag="Notices")
organiser_routes = APIBlueprint("campaign_api", __name__, tag="Announcements and exceptions")
organiser_routes.before_request(organiser.require_organiser)


class NewAnnouncement(BaseModel):
    text: str = Field(description="Markdown.")


class RevealTime(OfTask):
    at: str | None = Field(description="A time; null cancels the scheduled reveal.")


class Practice(OfTask):
    per_day: int | None = Field(description="Uploads a day for each team and track; null ends the practice.")


class OutboxQuery(Form):
    limit: int = Field(default=100, ge=1, le=10_000)
    offset: int = Field(default=0, ge=0, le=LARGEST_ID)


@routes.get(f"{AT}/announcements")
@routes.output(many(Announcement))
def list_announcements(benchmark: str) -> list[Announcement]:
    """A benchmark's announcements, newest first."""
    return list(announcements.newest_first(site().today(benchmark)))


@routes.get("/notices")
@routes.input(OutboxQuery, location="query", arg_name="query")
@routes.output(many(outbox.Waiting))
def list_notices(query: OutboxQuery) -> list[outbox.Waiting]:
    """The mails and posts that wait to be sent, oldest first (admins)."""
    with site().database.read() as connection:
        return outbox.waiting(connection, viewer(), query.limit, query.offset)


@organiser_routes.post(f"{AT}/announcements")
@organiser_routes.input(NewAnnouncement, arg_name="new")
@organiser_routes.output(Announcement, status_code=201)
def announce(benchmark: str, new: NewAnnouncement) -> Announcement:
    """Post an announcement, and send it to those who take part."""
    return announcements.announce(site(), viewer(), benchmark, new.text)


@organiser_routes.delete(f"{AT}/announcements/<int:number>")
@organiser_routes.output({}, status_code=204)
def retract(benchmark: str, number: int) -> str:
    """Remove an announcement. What was already sent stays sent."""
    announcements.retract(site(), viewer(), benchmark, number, confirmation())
    return ""


@organiser_routes.get(f"{AT}/extensions")
@organiser_routes.output(many(deadlines.Extension))
def list_extensions(benchmark: str) -> list[deadlines.Extension]:
    """The teams that have a later deadline."""
    return deadlines.extensions(site(), viewer(), benchmark)


@organiser_routes.put(f"{AT}/reveal/schedule")
@organiser_routes.input(RevealTime, arg_name="body")
@organiser_routes.output(BenchmarkInfo)
def schedule_reveal(benchmark: str, body: RevealTime) -> BenchmarkInfo:
    """Schedule a reveal, or cancel that."""
    if body.at is None:
        reveals.cancel(site(), viewer(), benchmark, body.task)
    else:
        reveals.schedule(site(), viewer(), benchmark, body.task, body.at, confirmation())
    return info(benchmark)


@organiser_routes.put(f"{AT}/practice")
@organiser_routes.input(Practice, arg_name="body")
@organiser_routes.output(BenchmarkInfo)
def set_practice(benchmark: str, body: Practice) -> BenchmarkInfo:
    """Keep a task open for practice after its reveal."""
    reveals.set_practice(site(), viewer(), benchmark, body.task, body.per_day, confirmation())
    return info(benchmark)
