"""What organisers do for language models: import a harness's logs, and change the rule that finds answers."""

from typing import Literal

from apiflask import APIBlueprint
from flask import request
from pydantic import BaseModel, Field

from leaderboard.errors import as_flag, as_key
from leaderboard.rescoring import answer_rules
from leaderboard.rescoring.gold_revision import GoldRevision, Intent
from leaderboard.submissions import log_imports, summaries
from leaderboard.submissions.summaries import Submission
from leaderboard.web import access
from leaderboard.web.api.forms import Files, Form, many, streams
from leaderboard.web.context import confirmation, site, viewer

routes = APIBlueprint("language_models_api", __name__, tag="Language models")


@routes.before_request
def require_organiser() -> None:
    """Before the body is parsed, so that anyone else hears 403 whatever they sent."""
    access.check()
    if benchmark := (request.view_args or {}).get("benchmark"):
        viewer().require_organiser(site().today(benchmark).id)
    else:
        # The benchmark is named in the body, so the use case checks that it is this organiser's.
        viewer().require(viewer().admin or bool(viewer().benchmarks), "only organisers may import logs")


class Logs(Form):
    benchmark: str = Field(description="It is made if there is none (admins).")
    file: Files = Field(default=None, description="A log for each task of one run. All are stored, or none.")
    task: str | None = Field(default=None, description="By default the one that the log names.")
    system: str | None = Field(default=None, description="By default the model that the log names.")
    default_system: str | None = Field(default=None, description="For a log that names no model.")
    as_is: bool = Field(default=False, description="Take logs whose prompts or items differ from the task's.")
    missing: Literal["refuse", "skip"] | None = Field(default=None, description="For the tasks that are made.")
    counts: str | None = Field(default=None, description="For a benchmark that is made.")


class AnswerRule(BaseModel):
    """A key that is left out stays as it is. An empty text gives it its default."""

    task: str | None = None
    answer: str | None = None
    answer_pattern: str | None = None
    answer_position: str | None = None
    gold_pattern: str | None = None
    reason: str = Field(default="", description="Shown to everyone.")
    preview: bool = False
    previewed: str | None = Field(default=None, description="A preview's fingerprint: apply exactly that, or nothing.")


@routes.post("/log-imports")
@routes.input(Logs, location="files", arg_name="form")
@routes.output(many(Submission), status_code=202)
def import_logs(form: Logs) -> list[Submission]:
    """Import the logs of lm-evaluation-harness or Inspect. A log that is already stored adds nothing."""
    fields = form.model_dump(exclude={"benchmark", "file"})
    sent = log_imports.LogImport(streams(), wording=lambda key: f"{as_flag(key)}, or the field {as_key(key)}", **fields)
    accepted = log_imports.import_logs(site(), viewer(), form.benchmark, sent)
    today = site().today(form.benchmark)
    replies = summaries.describe(site(), viewer(), today, [today.entry(each.id) for each in accepted])
    for reply, each in zip(replies, accepted, strict=True):
        if not each.new:
            reply.notes.append(f"this was already stored as submission {each.id}, so nothing was added")
    return replies


@routes.post("/benchmarks/<benchmark>/gold/rule")
@routes.input(AnswerRule, arg_name="body")
@routes.output(GoldRevision)
def revise_rule(benchmark: str, body: AnswerRule) -> GoldRevision:
    """Make, or preview, a new gold version with another rule for finding the answers."""
    keys = body.model_dump(include=set(answer_rules.KEYS), exclude_none=True)
    intent = Intent(body.reason, body.preview, body.previewed, confirmation())
    return answer_rules.revise(site(), viewer(), benchmark, body.task, keys, intent)
