"""Upload, list, withdraw and pick submissions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from apiflask import APIBlueprint
from flask import Response, request
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from leaderboard.errors import Invalid, as_flag, as_key
from leaderboard.reading.refusal import listing
from leaderboard.standings import reply_tables
from leaderboard.submissions import accept, actions, intake, storage, summaries
from leaderboard.submissions.intake import UploadRequest
from leaderboard.submissions.summaries import Submission
from leaderboard.web import upload_turns
from leaderboard.web.api.forms import File, Form, many, one_stream
from leaderboard.web.context import confirmation, flag, site, viewer
from leaderboard.web.replies import Formatted, formatted, streamed

routes = APIBlueprint("submissions_api", __name__, tag="Submissions")


class Sent(Form):
    file: File = None
    task: str | None = Field(default=None, description="Not needed for the only task, or a zip with a file per task.")
    system: str | None = Field(default=None, description="By default the name in the file, or else of the file.")
    default_system: str | None = Field(default=None, description="Stands in for the name of the file.")
    track: str | None = Field(default=None, description="By default the benchmark's first.")
    check: bool = Field(default=False, description="Only check the file: store nothing, and reply 200.")
    prediction_column: str | None = Field(
        default=None, description="The file's column of predictions. Repeat the field if the task has several."
    )
    as_is: bool = Field(default=False, description="Take outputs that look like a mistake, such as with </s>.")
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    metadata: str = Field(default="{}", description="A JSON object with values for the benchmark's fields.")
    team: str | None = Field(default=None, description="For organisers; by default a team named like the system.")
    submitted_at: str | None = Field(default=None, description="For organisers.")
    baseline: bool = Field(default=False, description="For organisers.")

    def request(self, benchmark: str) -> UploadRequest:
        """One of the benchmark's fields may also be sent as a form field of its own name."""
        try:
            given = TypeAdapter(dict[str, Any]).validate_json(self.metadata)
        except ValidationError:
            raise Invalid('metadata must be a JSON object, such as {"params": 7e9}') from None
        declared = [each.name for each in site().today(benchmark).rules.fields]
        others = [name for name in (*request.form, *request.files) if name not in (*Sent.model_fields, "agreed")]
        unknown = [name for name in others if name not in declared or name in request.files]
        ignored = f"ignored {listing(unknown)}, which the upload and the benchmark have no field for"
        about = storage.About(self.description, self.paper_url, self.code_url)
        same = ("task", "system", "default_system", "track", "team", "submitted_at", "baseline", "as_is")
        return UploadRequest(
            one_stream(),
            about=about,
            metadata={name: request.form[name] for name in others if name not in unknown} | given,
            notes=[ignored] if unknown else [],
            arrived=upload_turns.arrived(),
            confirmation=confirmation(),
            prediction_column=list(filter(None, request.form.getlist("prediction_column"))),
            wording=lambda key: f"{as_flag(key)}, or the upload's field {as_key(key)}",
            **{name: getattr(self, name) for name in same},
        )


class SubmissionsQuery(Formatted, Form):
    task: str | None = None
    mine: bool = Field(default=False, description="Only your team's.")
    after: int = Field(default=0, description="Only those with a higher id.")
    limit: int | None = Field(default=None, ge=0)


class SubmissionEdit(BaseModel):
    system: str | None = Field(default=None, description="Renames the system throughout the benchmark.")
    track: str | None = Field(default=None, description="For organisers.")
    team: str | None = Field(default=None, description="For organisers: moves the submission to this team.")
    metadata: dict[str, Any] | None = Field(default=None, description="Fields to correct; null removes a value.")
    only_this: bool = Field(
        default=False, description="Correct those fields here, and not in the system's other tasks."
    )
    description: str | None = Field(default=None, description="An empty text removes it, as for the links.")
    paper_url: str | None = None
    code_url: str | None = None


class Reason(BaseModel):
    reason: str


def _current(submission_id: int) -> Submission:
    return summaries.get(site(), viewer(), submission_id)


@routes.post("/benchmarks/<benchmark>/submissions")
@routes.input(Sent, location="files", arg_name="sent")
@routes.output(many(Submission), status_code=202)
def submit(benchmark: str, sent: Sent) -> tuple[list[Submission], int]:
    """Upload a system's output.

    One file may hold several systems or tasks; all are stored, or none. The reply comes after the commit.
    A repeat with the same Idempotency-Key header gets the same submissions.
    """
    upload = sent.request(benchmark)
    # Only checking is never taken for a real upload, wherever the flag was put.
    if sent.check or flag("check"):
        return summaries.checked(site().today(benchmark), accept.check(site(), viewer(), benchmark, upload)), 200
    accepted = upload_turns.accepted(benchmark, upload, request.headers.get("Idempotency-Key", ""))
    today = site().today(benchmark)
    places = {each.id: each.place for each in accepted if each.place}
    replies = summaries.describe(site(), viewer(), today, [today.entry(each.id) for each in accepted], places)
    for reply, each in zip(replies, accepted, strict=True):
        if not each.new:
            reply.notes += (note for note in upload.notes if note not in reply.notes)
            reply.notes.append(f"this was already stored as submission {each.id}, so nothing was added or charged")
    return replies, 202


@routes.get("/benchmarks/<benchmark>/submissions")
@routes.input(SubmissionsQuery, location="query", arg_name="wanted")
@routes.output(many(Submission))
def list_submissions(benchmark: str, wanted: SubmissionsQuery) -> Response:
    """A benchmark's submissions, in the order in which they were stored."""
    today = site().today(benchmark)
    entries = summaries.select(today, wanted.task, viewer().teams_in(today.id) if wanted.mine else None)
    entries = [entry for entry in entries if entry.id > wanted.after][: wanted.limit]
    replies = summaries.describe(site(), viewer(), today, entries)
    return formatted(replies, wanted.format, reply_tables.submissions, f"{benchmark}-submissions")


@routes.get("/submissions/<int:submission_id>")
@routes.output(Submission)
def get_submission(submission_id: int) -> Submission:
    """One submission, with its status and scores."""
    return _current(submission_id)


@routes.get("/submissions/<int:submission_id>/file")
def get_file(submission_id: int) -> Response:
    """The file as it was uploaded (its team and the organisers)."""
    return streamed(*storage.uploaded(site(), viewer(), submission_id))


@routes.delete("/submissions/<int:submission_id>")
@routes.output(Submission)
def withdraw(submission_id: int) -> Submission:
    """Take a submission off today's board. Past boards keep it."""
    actions.withdraw(site(), viewer(), submission_id, confirmation())
    return _current(submission_id)


@routes.delete("/submissions/<int:submission_id>/withdrawal")
@routes.output(Submission)
def undo_withdrawal(submission_id: int) -> Submission:
    """Put a withdrawn submission back (organisers)."""
    actions.undo_withdrawal(site(), viewer(), submission_id)
    return _current(submission_id)


@routes.patch("/submissions/<int:submission_id>")
@routes.input(SubmissionEdit, arg_name="correction")
@routes.output(Submission)
def correct(submission_id: int, correction: SubmissionEdit) -> Submission:
    """Rename a submission's system, edit its description and links, correct its track or fields, or move it."""
    edits: dict[str, Callable[..., None]] = {
        "metadata": partial(actions.correct_metadata, only_this=correction.only_this),
        "system": actions.rename,
        "track": actions.correct_track,
        "team": actions.move,
    }
    given = {key: value for key, value in correction if value is not None and key != "only_this"}
    about: dict[str, str] = {key: given.pop(key) for key in ("description", "paper_url", "code_url") if key in given}
    if len(given) > 1 or not (given or about):
        viewer().require(summaries.is_own(site(), viewer(), submission_id), "this submission is another team's")
        raise Invalid("give one of `system`, `track`, `team` and `metadata`, or any of the description and the links")
    intake.checked(storage.About(**about))  # before anything is changed
    for key, value in given.items():
        edits[key](site(), viewer(), submission_id, value)
    if about:
        actions.edit_about(site(), viewer(), submission_id, about)
    return _current(submission_id)


@routes.put("/submissions/<int:submission_id>/pick")
@routes.output(Submission)
def pick(submission_id: int) -> Submission:
    """Pick a submission as one of its team's finals."""
    actions.pick(site(), viewer(), submission_id, picked=True)
    return _current(submission_id)


@routes.delete("/submissions/<int:submission_id>/pick")
@routes.output(Submission)
def unpick(submission_id: int) -> Submission:
    """Undo a pick."""
    actions.pick(site(), viewer(), submission_id, picked=False)
    return _current(submission_id)


@routes.put("/submissions/<int:submission_id>/accepted-drop")
@routes.output(Submission)
def accept_drop(submission_id: int) -> Submission:
    """Let a submission pass the gate, so that later ones are compared with it."""
    actions.accept_drop(site(), viewer(), submission_id, accepted=True)
    return _current(submission_id)


@routes.delete("/submissions/<int:submission_id>/accepted-drop")
@routes.output(Submission)
def undo_accepting_drop(submission_id: int) -> Submission:
    """Undo accepting a drop."""
    actions.accept_drop(site(), viewer(), submission_id, accepted=False)
    return _current(submission_id)


@routes.put("/submissions/<int:submission_id>/disqualification")
@routes.input(Reason, arg_name="disqualification")
@routes.output(Submission)
def disqualify(submission_id: int, disqualification: Reason) -> Submission:
    """Disqualify a submission (organisers)."""
    actions.disqualify(site(), viewer(), submission_id, disqualification.reason)
    return _current(submission_id)


@routes.delete("/submissions/<int:submission_id>/disqualification")
@routes.output(Submission)
def reinstate(submission_id: int) -> Submission:
    """Undo a disqualification (organisers)."""
    actions.reinstate(site(), viewer(), submission_id)
    return _current(submission_id)


@routes.put("/submissions/<int:submission_id>/on-time")
@routes.input(Reason, arg_name="body")
@routes.output(Submission)
def accept_as_on_time(submission_id: int, body: Reason) -> Submission:
    """Accept a late upload as on time (organisers)."""
    actions.accept_as_on_time(site(), viewer(), submission_id, body.reason, confirmation())
    return _current(submission_id)


@routes.delete("/submissions/<int:submission_id>/on-time")
@routes.output(Submission)
def count_as_late(submission_id: int) -> Submission:
    """Undo accepting a late upload (organisers)."""
    actions.count_as_late(site(), viewer(), submission_id)
    return _current(submission_id)


@routes.post("/submissions/<int:submission_id>/retry")
@routes.output(Submission, status_code=202)
def retry(submission_id: int) -> Submission:
    """Score a failed submission again (organisers)."""
    actions.retry(site(), viewer(), submission_id)
    return _current(submission_id)
