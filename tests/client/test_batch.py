"""A batch before a deadline: all of it arrives before any is read, it keeps its order, and what went wrong is said."""

import resource
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from werkzeug import Response

from leaderboard import Client
from leaderboard.client import PartlyRefused
from leaderboard.submissions import intake
from leaderboard.web import upload_order, upload_turns
from tests import browser
from tests.commands import COMMAND, Commands
from tests.harness import ADMIN, GOLD, lines, wrong_on
from tests.servers import free_port, wait_for


class Front:
    """Stands before the site, stamps each upload with the site's clock, and can give it an answer of its own."""

    def __init__(self, site):
        self.site, self.arrived, self.refused, self.answers = site, 0, 0, {}
        self._lock = threading.Lock()

    def __call__(self, environment, start_response):
        if environment["REQUEST_METHOD"] == "POST":
            with self._lock:
                environment[upload_turns.ARRIVED] = self.site.clock()
                self.arrived += 1
            position = int(environment.get("HTTP_UPLOAD_BATCH", "/0").partition("/")[2])
            if status := self.answers.pop(position, None):
                return Response(status=status)(environment, start_response)
        response = Response.from_app(self.site.app, environment, buffered=True)
        self.refused += response.status_code == 429
        return response(environment, start_response)


@pytest.fixture
def team(site_on_duckdb, monkeypatch, tmp_path):
    """A team with 45 runs, on a site that has no benchmark yet."""
    monkeypatch.setenv("no_proxy", "*")
    paths = [tmp_path / f"run{number:02}.txt" for number in range(45)]
    for number, path in enumerate(paths):
        path.write_bytes(lines(wrong_on(number % 10)))
    with browser.served(front := Front(site_on_duckdb)) as url:
        token = site_on_duckdb.team("Ants")
        with Client(url, token) as client:
            options = ["--url", url, "--token", token]
            yield SimpleNamespace(front=front, paths=paths, client=client, options=options, run=Commands(*options).run)


@pytest.fixture
def reading(monkeypatch):
    """No file is read until the test sets the event."""
    go, real = threading.Event(), intake.read_upload

    def read(*arguments):
        assert go.wait(60)
        return real(*arguments)

    monkeypatch.setattr(intake, "read_upload", read)
    yield go
    go.set()


def stored(site):
    return site.get("benchmarks/topics/submissions")


def assert_in_order(site, paths):
    assert [each["system"] for each in stored(site)] == [path.stem for path in paths]


@pytest.mark.long
@pytest.mark.parametrize("sender", ["command", "client"])
def test_all_arrive_before_the_first_is_read(site_on_duckdb, team, reading, sender):
    site = site_on_duckdb
    site.create(closes="2025-03-01T12:00:05Z", counts="last", rows="team")
    with ThreadPoolExecutor(1) as thread:
        if sender == "command":
            sending = thread.submit(team.run, "submit", "topics", *team.paths, "--no-wait")
        else:
            sending = thread.submit(team.client.submit_all, "topics", team.paths, wait=False)
        wait_for(lambda: team.front.arrived == 45, "every file", 20)
        site.clock.advance(minutes=1)
        reading.set()
        sending.result()
    assert_in_order(site, team.paths)
    assert not any(each["late"] for each in stored(site))
    site.drain()
    assert site.ranks() == [(1, "run44", 0.6)]


def test_the_quota_goes_to_the_first_files_and_a_refused_one_stops_no_other(site_on_duckdb, team):
    site_on_duckdb.create(max_total=3)
    runs = {"a": GOLD, "bad": ["z"] * 10, "b": wrong_on(1), "c": wrong_on(2), "d": wrong_on(3)}
    with pytest.raises(PartlyRefused, match="used all its 3 uploads") as refused:
        team.client.submit_all("topics", runs, wait=False)
    assert [each.system for each in refused.value.submissions] == ["a", "b", "c"]
    assert {name: error.status for name, error in refused.value.errors.items()} == {"bad": 422, "d": 429}


def test_a_file_that_overtakes_another_is_stored_and_stamped_after_it(site_on_duckdb, team):
    site = site_on_duckdb
    site.create()

    def send(system, position):
        route, request = Client.upload_request("topics", GOLD, system=system)
        request["headers"]["Upload-Batch"] = f"mine/{position}"
        return team.client.call(*route, **request)[0]

    with ThreadPoolExecutor(1) as thread:
        second = thread.submit(send, "second", 1)
        wait_for(lambda: team.front.arrived, "the second file")
        site.clock.advance(seconds=1.5)
        first = send("first", 0)
    assert first["id"] < second.result()["id"]
    assert first["submitted_at"] < second.result()["submitted_at"]
    # The first file registered the team, and the batch goes on all the same.
    site.clock.advance(seconds=-1)
    assert second.result()["submitted_at"] < send("third", 2)["submitted_at"]
    assert "position from 0" in site.upload(GOLD, status=422, headers={"Upload-Batch": "first"})["detail"]


def test_a_full_line_loses_no_file_and_no_order(site_on_duckdb, team, reading, monkeypatch):
    site_on_duckdb.create()
    monkeypatch.setattr(upload_turns, "settings", lambda: SimpleNamespace(uploads_per_team=4))
    team.client.retries = 1
    monkeypatch.setattr("leaderboard.client.batch.time", SimpleNamespace(sleep=lambda seconds: None))
    with ThreadPoolExecutor(1) as thread:
        sending = thread.submit(team.client.submit_all, "topics", team.paths[:20], wait=False)
        wait_for(lambda: team.front.refused, "more than the line holds")
        reading.set()
        sending.result()
    assert_in_order(site_on_duckdb, team.paths[:20])


def test_single_uploads_wait_out_a_full_line(site_on_duckdb, team, reading, monkeypatch):
    site_on_duckdb.create()
    monkeypatch.setenv("LEADERBOARD_UPLOADS_PER_TEAM", "1")
    monkeypatch.setattr("leaderboard.client.connection.time", SimpleNamespace(sleep=lambda seconds: None))
    with ThreadPoolExecutor(2) as threads:
        sending = [threads.submit(team.client.submit, "topics", path, wait=False) for path in team.paths[:2]]
        wait_for(lambda: team.front.arrived > 10, "more tries than `retries` allows", 20)
        reading.set()
    assert [len(each.result()) for each in sending] == [1, 1]


def test_a_file_that_is_sent_again_says_that_it_lost_its_place(site_on_duckdb, team, monkeypatch):
    site_on_duckdb.create()
    monkeypatch.setattr(upload_order, "PATIENCE_SECONDS", 0.3)
    team.front.answers[1] = 502
    sent = team.client.submit_all("topics", team.paths[:3], wait=False)
    assert_in_order(site_on_duckdb, [team.paths[0], team.paths[2], team.paths[1]])
    assert ["counts as newer" in "".join(each.notes) for each in sent] == [False, True, False]


def test_late_files_are_named_and_unsent_ones_set_the_status(site_on_duckdb, team):
    site_on_duckdb.create(closes="2025-03-01T11:00:00Z")
    said = team.run("submit", "topics", *team.paths[:2], "--no-wait").stderr
    assert "warning: run01 is late for test: it arrived at 2025-03-01T12:00:00" in said
    with pytest.warns(UserWarning, match="run02 is late"):
        team.client.submit("topics", team.paths[2], wait=False)

    said = team.run("submit", "topics", "absent.txt", team.paths[3], "--no-wait", status=1).stderr
    assert "error: absent.txt was not sent" in said and "1 of the 2 files did not go through" in said
    assert_in_order(site_on_duckdb, team.paths[:4])


def test_a_site_that_is_down_is_given_up_on_once(team, monkeypatch):
    pauses = []
    monkeypatch.setattr("leaderboard.client.batch.time", SimpleNamespace(sleep=pauses.append))
    said = Commands("--url", f"127.0.0.1:{free_port()}").run("submit", "topics", *team.paths, status=1).stderr
    assert said.count("was not sent: no answer from") == 45
    assert sum(pauses) == 3.75


def test_with_few_open_files_allowed_and_a_pipe_among_them(site_on_duckdb, team):
    site_on_duckdb.create()
    team.front.answers[20] = 503  # so the pipe's content is needed twice
    subprocess.run(
        [COMMAND, *team.options, "submit", "topics", *team.paths[:20], "/dev/stdin", "--no-wait"],
        input=lines(GOLD),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
        check=True,
    )
    assert [each["system"] for each in stored(site_on_duckdb)] == [*(path.stem for path in team.paths[:20]), "stdin"]


def test_a_new_team_is_asked_about_once(site_on_duckdb, team, monkeypatch):
    site_on_duckdb.create()
    questions = []
    monkeypatch.setattr("leaderboard.cli.asking.at_terminal", lambda: True)
    monkeypatch.setattr("click.confirm", lambda *question, **how: questions.append(question))
    Commands(*team.options[:3], ADMIN).run("submit", "topics", *team.paths[:3], "--team", "Bees", "--no-wait")
    assert len(questions) == 1
    assert_in_order(site_on_duckdb, team.paths[:3])
