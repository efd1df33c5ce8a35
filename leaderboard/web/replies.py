"""Replies that the API and the pages share: downloads, and results in a chosen format."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from flask import Response, jsonify, send_file
from pydantic import BaseModel, Field
from werkzeug.utils import secure_filename

from leaderboard.files import Upload
from leaderboard.table_output import OutputTable, render
from leaderboard.web.context import in_api

_KINDS = {"csv": ("csv", "text/csv"), "markdown": ("md", "text/markdown"), "latex": ("tex", "application/x-latex")}


class Formatted(BaseModel):
    format: Literal["json", "csv", "markdown", "latex"] | None = Field(default=None, description="JSON by default.")


def download(file: Upload, mimetype: str = "application/octet-stream") -> Response:
    """Always an attachment of a fixed type, so that no browser shows a user's file as a page."""
    name = secure_filename(file.name) or "download"
    return send_file(io.BytesIO(file.data), mimetype, as_attachment=True, download_name=name)


def streamed(name: str, size: int, parts: Iterable[bytes]) -> Response:
    """A download that is never in memory as a whole."""
    response = Response(parts, mimetype="application/octet-stream", headers={"Content-Length": str(size)})
    response.headers.set("Content-Disposition", "attachment", filename=secure_filename(name) or "download")
    return response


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
    # Excel needs a byte-order mark to read accents. A program that calls the API would find it in a column's name.
    encoding = "utf-8-sig" if fmt == "csv" and not in_api() else "utf-8"
    return download(Upload(f"{name}.{suffix}", render(table(data), str(fmt)).encode(encoding)), mimetype)
