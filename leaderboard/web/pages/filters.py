"""What templates use to show values and to link to other views."""

import shlex
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import nh3
from flask import Flask, request, url_for
from jinja2 import ChoiceLoader, PackageLoader, pass_context
from jinja2.runtime import Context
from markdown_it import MarkdownIt
from markupsafe import Markup

from leaderboard import times
from leaderboard.standings import reply_tables
from leaderboard.web.context import viewer

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def markdown(text: str) -> Markup:
    """HTML in the text stays text, and only http(s) links survive."""
    html = nh3.clean(
        _MARKDOWN.render(text),
        tags=nh3.ALLOWED_TAGS - {"img"},
        url_schemes={"http", "https"},
        link_rel="nofollow noopener noreferrer",
    )
    return Markup(html)


def when(time: datetime, timezone: str = "UTC", *, day_only: bool = False, seconds: bool = False) -> Markup:
    shown = times.local(time, timezone).date().isoformat() if day_only else times.shown(time, timezone, seconds=seconds)
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(times.iso(time), shown)


def deadline(time: datetime, timezone: str) -> Markup:
    """With its seconds, unless it lasts to the end of its minute."""
    return when(time, timezone, seconds=time.second != 59)


def detail(value: Any) -> str:
    if isinstance(value, list):
        return " / ".join(map(detail, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def with_query(path: str, *sources: Any, **changes: Any) -> str:
    """An address with parameters from some mappings, then from `changes`. None or "" leaves one out."""
    merged = {name: value for source in (*sources, changes) for name, value in source.items()}
    kept = {name: value for name, value in merged.items() if value is not None and value is not False and value != ""}
    return f"{path}?{urlencode(kept)}" if kept else path


def here(**changes: Any) -> str:
    """This page's address with some parameters changed."""
    return with_query(url_for(str(request.endpoint), **(request.view_args or {})), request.args, **changes)


@pass_context
def asset(context: Context, name: str) -> str:
    return name if context.get("archived") else url_for("static", filename=name)


def install(app: Flask) -> None:
    app.jinja_env.loader = ChoiceLoader([app.create_global_jinja_loader(), PackageLoader("leaderboard.tasks")])
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        markdown=markdown, when=when, deadline=deadline, score=reply_tables.shown, span=reply_tables.span, iso=times.iso
    )
    app.jinja_env.filters.update(
        thousands="{:,}".format, detail=detail, shell=shlex.quote, twice=lambda value: (value, value)
    )
    app.jinja_env.globals.update(asset=asset, here=here, with_query=with_query, viewer=viewer, new_uuid=uuid4)
