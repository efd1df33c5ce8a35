"""Create a benchmark, or change its rules, from a form or a zipped folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, render_template, url_for
from werkzeug import Response

from leaderboard.benchmarks import bundle, creation
from leaderboard.benchmarks.bundle import Bundle
from leaderboard.benchmarks.definition import BadDefinition
from leaderboard.benchmarks.rules import Rules
from leaderboard.errors import Conflict, Invalid
from leaderboard.rescoring import rule_changes
from leaderboard.web.api.forms import uploads
from leaderboard.web.context import site, viewer
from leaderboard.web.pages import rules_form
from leaderboard.web.pages.forms import done, field, form_on
from leaderboard.web.pages.organiser import organised, render

routes = Blueprint("benchmark_rules", __name__)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


def _form(rules: Rules | None) -> dict[str, object]:
    return {"rules": rules, "filled": rules_form.filled(rules), "form": rules_form, "zones": _zones()}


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
    notes = creation.create(site(), viewer(), given)
    address = url_for("organiser.schedule", benchmark=given.definition.slug)
    return done(address, "\n".join(["The benchmark is created.", *notes]))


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
    return render("rules", benchmark, edition=len(today.events("rules")), **_form(today.rules))


def _update(benchmark: str, given: Bundle) -> Response:
    changes = rule_changes.update(site(), viewer(), benchmark, given)
    return done(url_for(".rules", benchmark=benchmark), "\n".join(["Saved.", *changes]))


@routes.post("/benchmarks/<benchmark>/organise/rules")
@form_on(rules)
def update(benchmark: str) -> Response:
    today = organised(benchmark)
    if field("edition") != str(len(today.events("rules"))):
        # Or a form that was opened before a deadline was extended would quietly put the old one back.
        raise Conflict("the rules changed after you opened this form; open it again in a new tab and redo your changes")
    with _without_file_name():
        return _update(benchmark, rules_form.bundle(today.rules))


@routes.post("/benchmarks/<benchmark>/organise/rules/zip")
@form_on(rules)
def update_from_zip(benchmark: str) -> Response:
    organised(benchmark)
    return _update(benchmark, _zipped())
