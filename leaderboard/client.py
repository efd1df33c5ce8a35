"""A client of a site's HTTP API. It loads neither click, Flask nor SQLAlchemy."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from urllib.parse import quote

import httpx


class Refusal(ValueError):
    """The server's answer to a request that it did not carry out."""

    def __init__(self, message: str, file: str | None = None) -> None:
        super().__init__(message)
        self.file = file
        """The file that the message is about, and names."""


def _refusal(response: httpx.Response) -> Refusal:
    if response.headers.get("Content-Type") == "application/problem+json":
        problem = json.loads(response.read())
        return Refusal(problem["detail"], problem.get("file"))
    moved = f"; try {response.headers['Location']}" if response.has_redirect_location else ""
    return Refusal(f"the server answered {response.status_code} {response.reason_phrase}{moved}")


class Client:
    def __init__(self, url: str, token: str | None = None, **http_options: Any) -> None:
        """`http_options` are those of `httpx.Client`."""
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise Refusal("the token holds characters that no token has; copy it again")
        try:
            self._http = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=httpx.Timeout(None, connect=10),
                **http_options,
            )
        except httpx.InvalidURL as error:
            raise Refusal(f"the site's URL is not an address: {error}") from None

    def close(self) -> None:
        self._http.close()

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
            raise Refusal(f"{self._http.base_url.host} did not answer as a leaderboard does; check the URL")
        return response.json()


def given(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out."""
    return {name: value for name, value in fields.items() if value is not None and value is not False}
