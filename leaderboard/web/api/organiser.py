"""What organisers do to their benchmark.

A change that would also delete something, or open what is hidden, answers 409 and names that. With `ask=true`, so does
one with any other consequences.
"""

from apiflask import APIBlueprint
from flask import Response, request
from pydantic import BaseModel, Field

from leaderboard.analysis import view as analysis
from leaderboard.benchmarks.access.schemas import BenchmarkInfo
from leaderboard.benchmarks.changes import lifecycle, review
from leaderboard.benchmarks.definitions import bundle
from leaderboard.errors import Invalid
from leaderboard.rescoring import gold_revision, preview, rule_changes
from leaderboard.schedule import deadlines, reveals
from leaderboard.standings import participants, reply_tables
from leaderboard.submissions import imports, team_actions
from leaderboard.submissions.summaries import Submission
from leaderboard.web import access
from leaderboard.web.api.benchmarks import Zipped, info
from leaderboard.web.api.forms import File, Files, Form, many, one_upload, uploads
from leaderboard.web.api.submissions import Sent
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.queries import ViewQuery
from leaderboard.web.replies import formatted

routes = APIBlueprint("organiser_api", __name__, tag="Organising")
AT = "/benchmarks/<benchmark>"


@routes.before_request
def require_organiser() -> None:
    """Before the body is parsed, so that anyone else hears 403 whatever they sent."""
    access.check()
    viewer().require_organiser(site().today((request.view_args or {})["benchmark"]).id)


class OfTask(Form):
    task: str | None = Field(default=None, description="Without it, every task.")


def _task_of(query: OfTask) -> str | None:
    """A task that is named in the body counts too. Overlooking it would act on every task."""
    body = request.form or request.get_json(force=True, silent=True)
    return query.task or (str(body["task"]) if isinstance(body, dict) and body.get("task") else None)


class Deadline(OfTask):
    closes: str | None = Field(description="A time; null removes the deadline.")
    team: str | None = Field(default=None, description="Extends this team's alone; a null time takes that back.")
    reason: str = Field(default="", description="Of a team's extension, for the audit log.")


class NewSlug(BaseModel):
    slug: str


class NewTrackName(BaseModel):
    track: str
    name: str


class OfTeam(Form):
    team: str


class TeamInTask(OfTeam):
    task: str | None = None


class Grant(TeamInTask):
    uploads: int


class TeamDisqualification(OfTeam):
    reason: str


class GoldChange(Form):
    task: str | None = None
    reason: str = Field(default="", description="Shown to everyone.")
    preview: bool = False
    previewed: str | None = Field(default=None, description="A preview's fingerprint: apply exactly that, or nothing.")

    def intent(self) -> gold_revision.Intent:
        return gold_revision.Intent(self.reason, self.preview, self.previewed, confirmation())


class RevisedGold(GoldChange):
    file: Files = Field(default=None, description="The corrected gold: one file, or one per reference.")
    drop: str | None = Field(default=None, description="An item's id. Repeat the field for more.")
    accept: str | None = Field(default=None, description="Instead: a suspected item's id, whose suggestion is taken.")
    metric: str | None = Field(default=None, description="With `accept`: that of the analysis which suspects them.")


class RestoredGold(GoldChange):
    version: int


class Campaign(Form):
    file: File = Field(default=None, description="The table.")
    attached: Files = Field(default=None, description="The table's files, in the order in which it first names them.")


class ParticipantsQuery(ViewQuery):
    def export(self, benchmark: str) -> Response:
        found = participants.participants(site(), viewer(), benchmark, self.but())
        return formatted(found, self.format, reply_tables.participants, f"{benchmark}-participants")


@routes.put(AT)
@routes.input(Zipped, location="files", arg_name="form")
@routes.output(BenchmarkInfo)
def update_benchmark(benchmark: str, form: Zipped) -> BenchmarkInfo:
    """Change the rules, or add tasks and metrics. A task that no team has submitted to can be replaced."""
    unpacked, benchmark_id = bundle.unpack(one_upload().data, site().limits), site().today(benchmark).id
    notes = rule_changes.update(site(), viewer(), benchmark, unpacked, confirmation())
    return info(site().today(benchmark_id).rules.slug, notes)


@routes.patch(AT)
@routes.input(NewSlug, arg_name="new")
@routes.output(BenchmarkInfo)
def rename_benchmark(benchmark: str, new: NewSlug) -> BenchmarkInfo:
    """Rename a benchmark. Its old addresses keep working."""
    lifecycle.rename(site(), viewer(), benchmark, new.slug)
    return info(new.slug)


@routes.patch(f"{AT}/tracks")
@routes.input(NewTrackName, arg_name="new")
@routes.output(BenchmarkInfo)
def rename_track(benchmark: str, new: NewTrackName) -> BenchmarkInfo:
    """Rename a track."""
    lifecycle.rename_track(site(), viewer(), benchmark, new.track, new.name)
    return info(benchmark)


@routes.get(f"{AT}/review")
@routes.output(review.Review)
def get_review(benchmark: str) -> review.Review:
    """How each gold file was read, and what a stranger will see."""
    return review.of_benchmark(site(), viewer(), benchmark)


@routes.post(f"{AT}/trials")
@routes.input(Sent, location="files", arg_name="sent")
@routes.output(many(Submission))
def try_upload(benchmark: str, sent: Sent) -> list[Submission]:
    """Score a file, and store nothing."""
    return preview.of_upload(site(), viewer(), benchmark, sent.request(benchmark))


@routes.post(f"{AT}/publish")
@routes.output(BenchmarkInfo)
def publish(benchmark: str) -> BenchmarkInfo:
    """Publish a draft."""
    lifecycle.publish(site(), viewer(), benchmark, confirmation())
    return info(benchmark)


@routes.post(f"{AT}/unpublish")
@routes.output(BenchmarkInfo)
def unpublish(benchmark: str) -> BenchmarkInfo:
    """Make a benchmark a draft again, while no team has submitted."""
    lifecycle.unpublish(site(), viewer(), benchmark)
    return info(benchmark)


@routes.post(f"{AT}/archive")
@routes.input(OfTask, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
def archive(benchmark: str, which: OfTask) -> BenchmarkInfo:
    """Archive a benchmark, or one task."""
    lifecycle.archive(site(), viewer(), benchmark, _task_of(which), confirmation())
    return info(benchmark)


@routes.delete(f"{AT}/archive")
@routes.input(OfTask, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
def unarchive(benchmark: str, which: OfTask) -> BenchmarkInfo:
    """Bring a benchmark, or one task, back from the archive."""
    lifecycle.archive(site(), viewer(), benchmark, _task_of(which), confirmation(), undo=True)
    return info(benchmark)


@routes.post(f"{AT}/reveal")
@routes.input(OfTask, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
def reveal(benchmark: str, which: OfTask) -> BenchmarkInfo:
    """Open blind and private scores and anonymous names, and close the tasks that hid scores. It cannot be undone."""
    body = request.get_json(force=True, silent=True)
    if "at" in request.values or (isinstance(body, dict) and "at" in body):
        raise Invalid("nothing was revealed, because this route reveals at once; a time goes to reveal/schedule")
    revealed = reveals.reveal(site(), viewer(), benchmark, _task_of(which), confirmation())
    return info(benchmark, [f"revealed {', '.join(revealed)}", *reveals.after_reveal(site(), benchmark)])


@routes.put(f"{AT}/deadline")
@routes.input(Deadline, arg_name="deadline")
@routes.output(BenchmarkInfo)
def set_deadline(benchmark: str, deadline: Deadline) -> BenchmarkInfo:
    """Move a deadline, for all teams or for one."""
    task, closes = deadline.task, deadline.closes
    if "team" in request.args or request.get_json().get("team") == "":
        raise Invalid("name the team in the body's `team`; to move every team's deadline, leave that out")
    if deadline.team is None:
        deadlines.set_deadline(site(), viewer(), benchmark, task, closes, confirmation())
        return info(benchmark)
    deadlines.set_team_deadline(
        site(), viewer(), benchmark, task, deadline.team, closes, deadline.reason, confirmation()
    )
    return info(benchmark)


@routes.get(f"{AT}/participants")
@routes.input(ParticipantsQuery, location="query", arg_name="query")
@routes.output(many(participants.Participant))
def list_participants(benchmark: str, query: ParticipantsQuery) -> Response:
    """Each team's members, with its final rank."""
    return query.export(benchmark)


@routes.delete(f"{AT}/teams")
@routes.input(OfTeam, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
def remove_team(benchmark: str, which: OfTeam) -> BenchmarkInfo:
    """Unregister a team, and withdraw its submissions."""
    team_actions.remove(site(), viewer(), benchmark, which.team, confirmation())
    return info(benchmark)


@routes.put(f"{AT}/teams/disqualification")
@routes.input(TeamDisqualification, arg_name="which")
@routes.output(BenchmarkInfo)
def disqualify_team(benchmark: str, which: TeamDisqualification) -> BenchmarkInfo:
    """Disqualify a team and all its submissions."""
    team_actions.disqualify(site(), viewer(), benchmark, which.team, which.reason)
    return info(benchmark)


@routes.delete(f"{AT}/teams/disqualification")
@routes.input(OfTeam, location="query", arg_name="which")
@routes.output(BenchmarkInfo)
def reinstate_team(benchmark: str, which: OfTeam) -> BenchmarkInfo:
    """Undo a team's disqualification."""
    team_actions.disqualify(site(), viewer(), benchmark, which.team, None)
    return info(benchmark)


@routes.get(f"{AT}/grants")
@routes.output(many(team_actions.Granted))
def list_grants(benchmark: str) -> list[team_actions.Granted]:
    """The uploads that teams were given beyond their quota."""
    return team_actions.grants(site(), viewer(), benchmark)


@routes.post(f"{AT}/grants")
@routes.input(Grant, arg_name="grant")
@routes.output(Grant, status_code=201)
def grant_uploads(benchmark: str, grant: Grant) -> Grant:
    """Give a team uploads beyond its quota."""
    team_actions.grant(site(), viewer(), benchmark, grant.task, grant.team, grant.uploads)
    return grant


@routes.delete(f"{AT}/grants")
@routes.input(TeamInTask, location="query", arg_name="which")
@routes.output({}, status_code=204)
def take_back_grant(benchmark: str, which: TeamInTask) -> str:
    """Take back the granted uploads that a team has not used."""
    team_actions.take_back(site(), viewer(), benchmark, which.task, which.team)
    return ""


@routes.post(f"{AT}/gold")
@routes.input(RevisedGold, location="files", arg_name="form")
@routes.output(gold_revision.GoldRevision)
def revise_gold(benchmark: str, form: RevisedGold) -> gold_revision.GoldRevision:
    """Make, or preview, a new gold version."""
    drop = [item for item in request.form.getlist("drop") if item]
    if accepted := [item for item in request.form.getlist("accept") if item]:
        if drop or uploads():
            raise Invalid("accept suggestions in one revision, and send files or drop items in another")
        subject = analysis.Subject(form.task, form.metric)
        return analysis.accept(site(), viewer(), benchmark, subject, accepted, form.intent())
    return gold_revision.revise(site(), viewer(), benchmark, form.task, uploads(), drop, form.intent())


@routes.post(f"{AT}/gold/restore")
@routes.input(RestoredGold, arg_name="body")
@routes.output(gold_revision.GoldRevision)
def restore_gold(benchmark: str, body: RestoredGold) -> gold_revision.GoldRevision:
    """Make, or preview, a new gold version that equals an earlier one."""
    return gold_revision.restore(site(), viewer(), benchmark, body.task, body.version, body.intent())


@routes.post(f"{AT}/imports")
@routes.input(Campaign, location="files", arg_name="form")
@routes.output(imports.Imported)
def import_table(benchmark: str, form: Campaign) -> imports.Imported:
    """Import dated files and reported numbers from a table."""
    attached = [each.data for each in uploads("attached")]
    return imports.import_table(site(), viewer(), benchmark, one_upload(), attached, confirmation())
