"""Replies that the API and the pages share: downloads, and results in a chosen format."""

import io
from collections.abc import Callable, Sequence
from typing import Any, Literal

from flask import Response, jsonify, send_file
from pydantic import BaseModel, Field
from werkzeug.utils import secure_filename

from leaderboard.files import Upload
from leaderboard.table_output import OutputTable, render

_KINDS = {"csv": ("csv", "text/csv"), "markdown": ("md", "text/markdown"), "latex": ("tex", "application/x-latex")}


class Formatted(BaseModel):
    format: Literal["json", "csv", "markdown", "latex"] | None = Field(default=None, description="JSON by default.")


def download(file: Upload, mimetype: str = "application/octet-stream") -> Response:
    """Always an attachment of a fixed type, so that no browser shows a user's file as a page."""
    name = secure_filename(file.name) or "download"
    return send_file(io.BytesIO(file.data), mimetype, as_attachment=True, download_name=name)


def formatted(
    reply: BaseModel | Sequence[Any], fmt: str | None, table: Callable[[Any], OutputTable], name: str
) -> Response:
    if isinstance(reply, BaseModel):
        data: Any = reply.model_dump(mode="json")
    else:
        data = [each.model_dump(mode="json") if isinstance(each, BaseModel) else each for each in reply]
    if fmt in (None, "json"):
        return jsonify(data)
    suffix, mimetype = _KINDS[str(fmt)]
    return download(Upload(f"{name}.{suffix}", render(table(data), str(fmt)).encode()), mimetype)
