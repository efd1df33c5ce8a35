"""Create a benchmark, or change its rules, from a form or a zipped folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.definitions import bundle
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.definitions.definition import BadDefinition
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, Invalid
from leaderboard.reading.notes import warnings_in
from leaderboard.rescoring import rule_changes
from leaderboard.web.api.forms import uploads
from leaderboard.web.context import confirmation, site, viewer
from leaderboard.web.pages import rules_form
from leaderboard.web.pages.forms import done, field, form_on
from leaderboard.web.pages.organiser import organised, render

routes = Blueprint("benchmark_rules", __name__)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def _form(today: Snapshot | None) -> dict[str, object]:
    return {"today": today, "filled": rules_form.filled(today), "form": rules_form, "zones": _zones()}


def _edition(today: Snapshot) -> str:
    return str(today.events("rules")[-1].revision)


def _zipped() -> Bundle:
    if len(sent := uploads()) != 1:
        raise Invalid("choose a zip of the folder that holds benchmark.toml")
    return bundle.unpack(sent[0].data, site().limits)


@contextmanager
def _without_file_name() -> Iterator[None]:
    """Whoever fills in the form has no benchmark.toml, so messages must not name it."""
    try:
        yield
    except BadDefinition as error:
        raise Invalid("\n".join(error.causes)) from None


@routes.get("/new-benchmark")
def new() -> str:
    viewer().require_admin()
    return render_template("campaign/new.html", **_form(None))


def _create(given: Bundle) -> Response:
    notes = creation.create(site(), viewer(), given, as_draft=True)
    address = url_for("lifecycle.review_page", benchmark=given.definition.slug)
    outcome = "created as a draft, with warnings below" if warnings_in(notes) else "created as a draft"
    return done(address, f"The benchmark is {outcome}. Look it over.")


@routes.post("/new-benchmark")
@form_on(new)
def create() -> Response:
    viewer().require_admin()
    with _without_file_name():
        return _create(rules_form.bundle(None))


@routes.post("/new-benchmark/zip")
@form_on(new)
def create_from_zip() -> Response:
    viewer().require_admin()
    return _create(_zipped())


@routes.get("/benchmarks/<benchmark>/organise/rules")
def rules(benchmark: str) -> str:
    today = organised(benchmark)
    return render("rules", benchmark, edition=_edition(today), **_form(today))


def _update(benchmark: str, given: Bundle) -> Response:
    today = site().today(benchmark)
    changes = rule_changes.update(site(), viewer(), benchmark, given, confirmation())
    page = "lifecycle.review_page" if today.status == "draft" else ".rules"
    return done(url_for(page, benchmark=site().today(today.id).rules.slug), "\n".join(["Saved.", *changes]))


@routes.post("/benchmarks/<benchmark>/organise/rules")
@form_on(rules)
def update(benchmark: str) -> Response:
    today = organised(benchmark)
    if field("edition") != _edition(today):
        # Or a form that was opened before a deadline was extended would quietly put the old one back.
        raise Conflict("the rules changed after you opened this form; open it again in a new tab and redo your changes")
    with _without_file_name():
        return _update(benchmark, rules_form.bundle(today))


@routes.post("/benchmarks/<benchmark>/organise/rules/zip")
@form_on(rules)
def update_from_zip(benchmark: str) -> Response:
    organised(benchmark)
    return _update(benchmark, _zipped())
