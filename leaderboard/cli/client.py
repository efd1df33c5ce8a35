"""Every command is an HTTP client: of `--url`, of the server that owns `--data`, or of the app in this process."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO
from urllib.parse import quote

import click
import httpx

from leaderboard.cli import ownership
from leaderboard.cli.options import Options


class Refusal(ValueError):
    """The server's answer to a request that it did not carry out."""


def _refusal(response: httpx.Response) -> Refusal:
    if response.headers.get("Content-Type") == "application/problem+json":
        return Refusal(json.loads(response.read())["detail"])
    moved = f"; try {response.headers['Location']}" if response.has_redirect_location else ""
    return Refusal(f"the server answered {response.status_code} {response.reason_phrase}{moved}")


class Client:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http

    @contextmanager
    def _reply(self, method: str, path: tuple[str | int, ...], **request: Any) -> Iterator[httpx.Response]:
        """A success, with its body still to be read."""
        address = "/api/v1/" + "/".join(quote(str(part), safe="") for part in path)
        try:
            with self._http.stream(method, address, **request) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx.HTTPError as error:
            raise OSError(f"no answer from {self._http.base_url.copy_with(userinfo=b'')}: {error}") from None

    def send(
        self, method: str, *path: str | int, params: dict[str, Any] | None = None, **request: Any
    ) -> httpx.Response:
        with self._reply(method, path, params=given(params or {}), **request) as response:
            response.read()
        return response

    def download(self, output: BinaryIO, *path: str) -> None:
        with self._reply("GET", path) as response:
            output.writelines(response.iter_bytes())

    def call(self, method: str, *path: str | int, **request: Any) -> Any:
        response = self.send(method, *path, **request)
        if response.headers.get("Content-Type") != "application/json":
            raise Refusal(f"{self._http.base_url.host} did not answer as a leaderboard does; check --url")
        return response.json()


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out."""
    return {name: value for name, value in fields.items() if value is not None and value is not False}


def split_target(target: str) -> tuple[str, str | None]:
    benchmark, _, task = target.partition("/")
    if not benchmark:
        raise click.UsageError(f'"{target}" should be BENCHMARK or BENCHMARK/TASK')
    return benchmark, task or None


def _http(url: str, token: str | None, **more: Any) -> httpx.Client:
    if token and not (token.strip().isascii() and token.strip().isprintable()):
        raise Refusal("the token holds characters that no token has; copy it again")
    headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
    try:
        return httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(None, connect=10), **more)
    except httpx.InvalidURL as error:
        raise Refusal(f"--url is not an address: {error}") from None


@contextmanager
def connect(options: Options, *, scores: bool = False, creates: bool = False) -> Iterator[Client]:
    """With no server, `scores` runs a worker meanwhile, and `creates` allows starting a new site."""
    with ExitStack() as stack:
        if options.url:
            http = _http(options.url if "://" in options.url else f"http://{options.url}", options.token)
        elif ownership.database_url():
            http = _in_process(stack, options, scores=scores)
        else:
            folder = options.folder
            if not (creates or options.data or ownership.started(folder)):
                raise Refusal(f"there is no site in {folder}; give --data or --url, or run `benchmark create`")
            if server := stack.enter_context(ownership.own(folder)):
                http = _http(server.url, options.token or server.token, trust_env=False)
            elif (marker := folder / ownership.ON_POSTGRES).exists():
                raise Refusal(
                    f"the site of {folder} is in PostgreSQL, and no server answers there; set LEADERBOARD_DATABASE_URL "
                    f"or give --url. If it has moved to DuckDB, remove {marker}"
                )
            else:
                http = _in_process(stack, options, scores=scores)
        yield Client(stack.enter_context(http))


def _in_process(stack: ExitStack, options: Options, *, scores: bool) -> httpx.Client:
    # Imported late: a command that calls a server needs none of this.
    from leaderboard.accounts.tokens import new_secret
    from leaderboard.cli import local
    from leaderboard.web import create_app

    site = stack.enter_context(local.open_site(local.location(options.folder)))
    stack.enter_context(local.scoring(site, here=scores))
    token = new_secret()
    transport = httpx.WSGITransport(app=create_app(site, owner_token=token))
    return _http("http://localhost", options.token or token, transport=transport, trust_env=False)
