"""The API that a command calls: that of `--url`, of the server that owns `--data`, or of this process."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import click
import httpx

from leaderboard.cli import ownership
from leaderboard.cli.options import Options
from leaderboard.client import Client, Refusal
from leaderboard.settings import settings


def split_target(target: str) -> tuple[str, str | None]:
    benchmark, _, task = target.partition("/")
    if not benchmark:
        raise click.UsageError(f'"{target}" should be BENCHMARK or BENCHMARK/TASK')
    return benchmark, task or None


@contextmanager
def connect(*, scores: bool = False, creates: bool = False) -> Iterator[Client]:
    """With no server, `scores` runs a worker meanwhile, and `creates` allows starting a new site."""
    options: Options = click.get_current_context().obj
    with ExitStack() as stack:
        if options.url:
            client = Client(options.url, options.token or "")
        elif settings().database_url:
            client = _in_process(stack, options, scores=scores)
        else:
            folder = options.folder
            if not (creates or options.data or ownership.started(folder)):
                raise Refusal(f"there is no site in {folder}; give --data or --url, or run `benchmark create`")
            if server := stack.enter_context(ownership.own(folder)):
                client = Client(server.url, options.token or server.token, trust_env=False)
            elif (marker := folder / ownership.ON_POSTGRES).exists():
                raise Refusal(
                    f"the site of {folder} is in PostgreSQL, and no server answers there; set LEADERBOARD_DATABASE_URL "
                    f"or give --url. If it has moved to DuckDB, remove {marker}"
                )
            else:
                client = _in_process(stack, options, scores=scores)
        yield stack.enter_context(closing(client))


def _in_process(stack: ExitStack, options: Options, *, scores: bool) -> Client:
    # Imported late: a command that calls a server needs none of this.
    from leaderboard.accounts.tokens import new_secret
    from leaderboard.cli import local
    from leaderboard.schedule import reveals
    from leaderboard.web import create_app

    site = stack.enter_context(local.open_site(local.location(options.folder)))
    stack.enter_context(local.scoring(site, here=scores))
    reveals.run_due(site)  # there may be no server to do it
    token = new_secret()
    transport = httpx.WSGITransport(app=create_app(site, owner_token=token))
    return Client("http://localhost", options.token or token, retries=0, transport=transport, trust_env=False)
