"""What templates use to show values and to link to other views."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

import nh3
from flask import Flask, request, url_for
from jinja2 import ChoiceLoader, PackageLoader, pass_context
from jinja2.runtime import Context
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from leaderboard import times
from leaderboard.benchmarks.access.schemas import BenchmarkInfo
from leaderboard.benchmarks.definitions.bundle import image_path
from leaderboard.reading.refusal import count
from leaderboard.standings import reply_tables
from leaderboard.table_output import Number
from leaderboard.web.context import viewer

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Mapping[str, Any]) -> str:
    info, words = env["info"], tokens[at].content
    if not (info and (name := image_path(str(tokens[at].attrs["src"]))) in info.images):
        return str(escape(words))
    address = url_for("benchmarks.image", benchmark=info.slug, name=name)
    return str(Markup('<img src="{}" alt="{}">').format(address, words))


_MARKDOWN.add_render_rule("image", _image)


def markdown(text: str, info: BenchmarkInfo | None = None) -> Markup:
    """HTML in the text stays text. Only http(s) links survive, and only the images of the benchmark that is given."""
    html = _MARKDOWN.render(text, {"info": info})
    return Markup(nh3.clean(html, url_schemes={"http", "https"}, link_rel="nofollow noopener noreferrer"))


def when(time: datetime, timezone: str = "UTC", *, day_only: bool = False, seconds: bool = False) -> Markup:
    shown = times.local(time, timezone).date().isoformat() if day_only else times.shown(time, timezone, seconds=seconds)
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(times.iso(time), shown)


def deadline(time: datetime, timezone: str) -> Markup:
    """With its seconds, unless it lasts to the end of its minute."""
    return when(time, timezone, seconds=time.second != 59)


def interval(ends: Sequence[float], scale: tuple[float, float] | None) -> str:
    """Beside a minus sign, a dash would be hard to read."""
    return (" to " if min(ends, default=0) < 0 else "–").join(reply_tables.shown(end, scale) for end in ends)


def sentence(text: str) -> str:
    end = "" if text.endswith((".", "?", "!")) else "."
    return text[:1].upper() + text[1:] + end


def fact(value: Any) -> str:
    return facts([value])


def facts(values: Sequence[Any]) -> str:
    cell = reply_tables.facts(values)
    return cell.text if isinstance(cell, Number) else str(cell or "")


def detail(value: Any) -> str:
    if isinstance(value, list):
        return " / ".join(map(detail, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def with_query(path: str, *sources: Any, **changes: Any) -> str:
    """An address with parameters from some mappings, then from `changes`. None or "" leaves one out."""
    merged = {name: value for source in (*sources, changes) for name, value in source.items()}
    kept = {name: value for name, value in merged.items() if value is not False and value not in (None, "", [])}
    return f"{path}?{urlencode(kept, doseq=True)}" if kept else path


def here(**changes: Any) -> str:
    """This page's address with some parameters changed."""
    return with_query(
        url_for(str(request.endpoint), **(request.view_args or {})), request.args.to_dict(flat=False), **changes
    )


def chosen_files() -> list[str]:
    return [file.filename for _, file in request.files.items(multi=True) if file.filename]


@pass_context
def asset(context: Context, name: str) -> str:
    return name if context.get("archived") else url_for("static", filename=name)


def install(app: Flask) -> None:
    app.jinja_env.loader = ChoiceLoader([app.create_global_jinja_loader(), PackageLoader("leaderboard.tasks")])
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(
        markdown=markdown,
        when=when,
        fact=fact,
        facts=facts,
        uploads=reply_tables.uploads,
        as_dict=dict,
        zip=zip,
        distinct_names=reply_tables.distinct_names,
        deadline=deadline,
        sentence=sentence,
        counted=count,
        score=reply_tables.shown,
        interval=interval,
        span=reply_tables.span,
        iso=times.iso,
    )
    app.jinja_env.filters.update(
        thousands="{:,}".format, detail=detail, shell=shlex.quote, twice=lambda value: (value, value)
    )
    app.jinja_env.globals.update(asset=asset, here=here, with_query=with_query, viewer=viewer, new_uuid=uuid4)
    app.jinja_env.globals.update(has_files=lambda: any(request.files.values()), chosen_files=chosen_files)
