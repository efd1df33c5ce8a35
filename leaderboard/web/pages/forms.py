"""What every form's route does: read its fields, and either move on or show its page again with the cause."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import wraps
from typing import Any

from flask import flash, g, make_response, redirect, render_template, request
from sqlalchemy import Connection, insert, select
from werkzeug import Response

from leaderboard.accounts.links import Issued
from leaderboard.accounts.tokens import digest
from leaderboard.db.models import Receipt
from leaderboard.errors import Conflict, Invalid, LeaderboardError, Unauthenticated
from leaderboard.files import Refused
from leaderboard.settings import public_address
from leaderboard.web.context import site
from leaderboard.web.problems import seconds_to_wait
from scoring import ScoringError

Action = Callable[..., Response | str]

_LONGEST_FLASH = 1200  # it travels in the cookie, which browsers drop past 4 kB


def field(name: str) -> str:
    return request.form.get(name, "").replace("\r\n", "\n").strip()


def typed_metadata() -> dict[str, str]:
    return {name.removeprefix("field-"): field(name) for name in request.form if name.startswith("field-")}


def whole_number(written: str, what: str) -> int:
    if not (written.isascii() and written.isdecimal() and len(written) < 12):
        raise Invalid(f'{what} must be a whole number, not "{written}"')
    return int(written)


@contextmanager
def writing() -> Iterator[tuple[Connection, datetime]]:
    with site().database.write() as connection:
        yield connection, site().clock()


def done(address: str, message: str) -> Response:
    flash(message if len(message) <= _LONGEST_FLASH else f"{message[:_LONGEST_FLASH]}…", "success")
    return go_to(address)


def go_to(address: str) -> Response:
    if "X-In-Place" in request.headers:
        # forms.js goes there itself; a redirect that `fetch` followed would use up the message unseen.
        return Response(status=204, headers={"Location": address})
    return redirect(address, 303)


def only_once() -> None:
    """Refuse a form that was sent before. Reloading a page that shows a new secret must not make another."""
    if field("once") and not is_first_use(f"form {field('once')}"):
        raise Conflict("this form was already sent, and its secret is shown only once; nothing more was made")


def is_first_use(what: str) -> bool:
    with site().database.write() as connection:
        if connection.scalar(select(Receipt.key).where(Receipt.key == digest(what))):
            return False
        connection.execute(insert(Receipt).values(key=digest(what), fingerprint="", submissions="[]"))
        return True


def whole_address(path: str) -> str:
    """By the site's configured address if it has one, since anyone can send any Host."""
    path = path.removeprefix(request.script_root)
    return public_address(path) or request.url_root.rstrip("/") + path


def show_link(title: str, link: Issued, advice: str, back: str) -> str:
    return show_secret(title, whole_address(link.path), advice, back, link.expires_at)


def show_secret(
    title: str, secret: str, advice: str, back: str, expires_at: datetime | None = None, **more: Any
) -> str:
    """In the reply itself, so that it is in no cookie and no address."""
    shown = {"title": title, "secret": secret, "advice": advice, "back": back, "expires_at": expires_at}
    return render_template("accounts/secret.html", **shown, **more)


def form_on(page: Callable[..., str]) -> Callable[[Action], Action]:
    """If the action is refused, answer with the form's page, which shows the cause and keeps what was typed."""

    def decorate(action: Action) -> Action:
        @wraps(action)
        def attempt(**path: Any) -> Response | str:
            try:
                return action(**path)
            except Unauthenticated:
                raise
            except (LeaderboardError, Refused, ScoringError) as error:
                g.refusal = error
                response = make_response(page(**path), error.status if isinstance(error, LeaderboardError) else 422)
                if seconds := seconds_to_wait(error):
                    response.headers["Retry-After"] = str(seconds)
                return response

        return attempt

    return decorate
