import gc
import os
import shutil
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import pytest
from flask.templating import Environment
from werkzeug.routing import Rule

from leaderboard.accounts import passwords
from leaderboard.db import Database
from leaderboard.db.outages import Outage
from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.submissions.jobs import QUEUES
from tests import browser
from tests.harness import Harness
from tests.notices.post import Post
from tests.prerequisites import need
from tests.provider import Provider
from tests.receivers import Hook, MailServer
from tests.servers import Postgres

_DIFFERING = ("db", "releases", "operations")


def pytest_itemcollected(item):
    """Where the code is the same on both databases, `make test` uses DuckDB, and `make test-long` PostgreSQL."""
    on_postgres = hasattr(item, "callspec") and item.callspec.params.get("location") == "postgres"
    if on_postgres and not (item.get_closest_marker("both_databases") or item.path.parent.name in _DIFFERING):
        item.add_marker("long")


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests are many objects, and none of them is garbage


@pytest.fixture(autouse=True)
def quick_passwords(request, monkeypatch):
    """A real hash is slow on purpose. Servers in processes of their own still make those."""
    if not request.node.get_closest_marker("real_passwords"):
        quick = partial(passwords.generate_password_hash, method="scrypt:256:8:1")
        monkeypatch.setattr(passwords, "generate_password_hash", quick)


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """A developer's own site must never be what a test talks to."""
    for name in [name for name in os.environ if name.startswith("LEADERBOARD_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def compile_once():
    """Hundreds of tests make the app. Each would compile the same routes and templates, for a third of a second."""

    def once(compile, key_of):
        compiled = {}

        def cached(self, *arguments, **options):
            if (key := key_of(self, *arguments, **options)) not in compiled:
                compiled[key] = compile(self, *arguments, **options)
            return compiled[key]

        return cached

    def of_route(rule, append_unknown):
        return rule.rule, rule.endpoint, append_unknown

    def of_template(environment, *arguments, **options):
        return repr((arguments, options))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Rule, "_compile_builder", once(Rule._compile_builder, of_route))
        patch.setattr(Environment, "compile", once(Environment.compile, of_template))
        yield


@pytest.fixture(scope="session")
def empty_duckdb(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "empty.duckdb"
    Database(path).close()
    return path


@pytest.fixture(scope="session")
def postgres():
    missing = Postgres.missing()
    need(not missing, missing)
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def empty_postgres(postgres):
    url = postgres.create()
    Database(url).close()
    return url


@pytest.fixture(params=["duckdb", "postgres"])
def location(request, tmp_path):
    """Where a migrated, empty database is: a path or a URL."""
    if request.param == "duckdb":
        yield shutil.copy(request.getfixturevalue("empty_duckdb"), tmp_path / "site.duckdb")
    else:
        server = request.getfixturevalue("postgres")
        url = server.create(request.getfixturevalue("empty_postgres"))
        yield url
        server.drop(url)


@contextmanager
def _throwaway(location):
    """Nothing opens it again, so DuckDB need not fold its log into the file."""
    with closing(Database(location)) as opened:
        yield opened
        if opened.path:
            with suppress(Outage), opened.read() as connection:
                connection.exec_driver_sql("PRAGMA disable_checkpoint_on_shutdown")


@pytest.fixture
def database(location):
    with _throwaway(location) as opened:
        yield opened


@pytest.fixture(scope="session")
def processes():
    started = {queue: ScoringProcess(queue) for queue in QUEUES}
    yield started
    for process in started.values():
        process.stop()


@pytest.fixture
def site(database, processes):
    return Harness(database, processes)


@pytest.fixture
def site_on_duckdb(empty_duckdb, tmp_path, processes):
    """For what does not depend on the database."""
    with _throwaway(shutil.copy(empty_duckdb, tmp_path / "site.duckdb")) as database:
        yield Harness(database, processes)


@pytest.fixture(scope="session")
def chromium():
    with browser.chromium() as started:
        yield started


@pytest.fixture
def visit(site_on_duckdb, chromium):
    """Opens a page in Chromium, with cookies of its own, on that site."""
    with ExitStack() as stack:
        url = stack.enter_context(browser.served(site_on_duckdb.app))
        yield lambda **options: stack.enter_context(browser.visitor(chromium, url, **options))


@pytest.fixture
def post(monkeypatch):
    """Turns mail and the webhook on, with a real receiver for each."""
    with MailServer() as mail, Hook() as hook:
        made = Post(mail, hook)
        for name, value in made.settings.items():
            monkeypatch.setenv(name, value)
        yield made


@pytest.fixture
def provider(monkeypatch):
    with Provider() as started:
        for name, value in started.settings.items():
            monkeypatch.setenv(name, value)
        yield started
