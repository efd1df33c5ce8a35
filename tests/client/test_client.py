"""The client and the manual's recipes for it, against a real server."""

import os
import subprocess
import sys
import sysconfig
import time

import numpy as np
import pandas
import pytest
from werkzeug import Response

from leaderboard import Client
from leaderboard.cli import local
from leaderboard.client import Refusal
from tests import browser
from tests.harness import GOLD, lines, toml, wrong_on
from tests.prerequisites import program
from tests.test_docs import example


class Faulty:
    """A site whose next uploads go wrong: "lost" is stored and never answered, and "away" gets a 503."""

    def __init__(self, app):
        self.app, self.faults, self.uploads = app, [], []

    def __call__(self, environment, start_response):
        if environment["REQUEST_METHOD"] == "POST" and environment["PATH_INFO"].endswith("/submissions"):
            self.uploads.append((environment["HTTP_IDEMPOTENCY_KEY"], time.monotonic()))
            fault = self.faults.pop(0) if self.faults else None
            if fault == "away":
                return Response(status=503, headers={"Retry-After": "1"})(environment, start_response)
            if fault == "lost":
                assert Response.from_app(self.app, environment, buffered=True).status_code == 202
                environment["werkzeug.socket"].shutdown(2)
                raise ConnectionAbortedError
        return self.app(environment, start_response)


@pytest.fixture
def served(site_on_duckdb, monkeypatch, tmp_path):
    site = site_on_duckdb
    site.create({"benchmark.toml": toml() + example("client.md", "toml")})
    monkeypatch.chdir(tmp_path)
    with browser.served(faulty := Faulty(site.app)) as url, local.pool(site.site, {"fast": 1}):
        for name, value in {"LEADERBOARD_URL": url, "LEADERBOARD_TOKEN": site.team("Ants"), "no_proxy": "*"}.items():
            monkeypatch.setenv(name, value)
        yield faulty


def test_the_example_runs_although_the_first_reply_is_lost(served, site_on_duckdb, tmp_path, capsys):
    (tmp_path / "predictions.txt").write_bytes(lines(GOLD))
    served.faults += ["lost", "away"]
    exec(example("client.md", "python"), {})
    accuracy, leader, p_value, systems, rows = capsys.readouterr().out.splitlines()
    assert (accuracy, leader, systems) == ("0.9", "svm 1", "['svm', 'cnn']")
    assert 0.05 < float(p_value) <= 1 and rows == "[{'system': 'svm', 'params': '7000000000.0'}]"
    assert [each["system"] for each in site_on_duckdb.get("benchmarks/topics/submissions")] == ["svm", "cnn"]
    keys, times = zip(*served.uploads, strict=True)
    assert keys[0] == keys[1] == keys[2] != keys[3] and times[2] - times[1] >= 1


def test_every_form_of_predictions_and_a_refusal(served):
    guess, ids = wrong_on(2), range(1, len(GOLD) + 1)
    frame = pandas.DataFrame({"id": ids, "label": guess}).sample(frac=1, random_state=0)
    forms = [np.array(guess), dict(reversed(list(zip(ids, guess, strict=True)))), frame, frame.set_index("id")["label"]]
    with Client() as client:
        for number, form in enumerate(forms):
            assert client.submit("topics", form, system=f"form {number}")[0].scores["accuracy"] == 0.8
        with pytest.raises(Refusal, match="shuffling"):
            client.submit("topics", frame[["label"]])
        with pytest.raises(Refusal) as refused:
            client.submit("topics", ["z", *GOLD[1:]])
        assert (refused.value.status, [each.line for each in refused.value.problems]) == (422, [1])
        assert client.board("topics", as_of="2020-01-01").to_pandas().empty


@pytest.mark.long
def test_the_recipe_for_ci_fails_only_on_a_significant_drop(served, tmp_path):
    git = [program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "first"]):
        subprocess.run([*git, *step], check=True)
    settings, statuses = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}, []
    for errors in (0, 1, 9):
        (tmp_path / "predictions.txt").write_bytes(lines(wrong_on(errors)))
        statuses.append(subprocess.run(["sh", "-ec", example("client.md", "sh")], env=settings, check=False).returncode)
    assert statuses == [0, 0, 1]
    assert "significantly worse" in (tmp_path / "comparison.md").read_text()
    assert len(Client().board("topics").rows[0].metadata["commit"]) >= 7


def test_importing_it_loads_no_server():
    code = "import sys; from leaderboard import Client; print({'flask', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
