"""Celery's own command as the worker, and its broker over TLS."""

import os
import subprocess
import sys

import pytest
from kombu.exceptions import OperationalError

from leaderboard.web import create_app
from leaderboard.worker import broker
from tests.accounts.people import Person
from tests.harness import lines, toml
from tests.prerequisites import need, program
from tests.servers import Redis, wait_for
from tests.worker.conftest import plugins  # noqa: F401


@pytest.mark.long
def test_celerys_command_runs_both_queues_under_its_time_limit(deployment, postgres, redis, plugins):  # noqa: F811
    site = deployment
    plugins.write_text("0.25")
    site.settings |= {"LEADERBOARD_DATABASE_URL": postgres.create(), "LEADERBOARD_BROKER_URL": redis.url}
    site.make_admin()
    command = [sys.executable, "-m", "celery", "-A", "leaderboard.worker.celery_app", "worker"]
    with subprocess.Popen(command, env=os.environ | site.settings | {"LEADERBOARD_JOB_SECONDS": "4"}) as worker:
        try:
            site.server().wait_until_ready()
            task = {"type": "generation", "metrics": ["obedient", "model"]}
            site.create({"benchmark.toml": toml(tasks=[task]), "gold.txt": lines(["one", "two"])})
            hanging, sound = (site.send(order, lines([order, "two"])).json()[0]["id"] for order in ("hang", "one"))
            wait_for(site.idle, "the queue to drain")
        finally:
            worker.terminate()
    assert site.api("GET", f"submissions/{hanging}")["error"] == "scoring was stopped at the time limit of 4 seconds"
    assert site.api("GET", f"submissions/{sound}")["scores"] == {"obedient": 1, "model": 0.25}


@pytest.fixture
def tls(tmp_path):
    need(not Redis.missing(), Redis.missing())
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    made = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-keyout", key, "-out", certificate]
    subprocess.run(
        [program("openssl"), *made, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    return certificate, key


@pytest.mark.parametrize(
    "options",
    [
        "ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}",
        "ssl_cert_reqs=CERT_NONE",
        "ssl_ca_certs={}&visibility_timeout=60",
    ],
)
def test_a_broker_url_in_celerys_spelling_shares_the_sign_in_limits(site_on_duckdb, tls, monkeypatch, options):
    monkeypatch.setenv("LEADERBOARD_SIGN_IN_ATTEMPTS", "2")
    with Redis(tls=tls) as redis:
        monkeypatch.setenv("LEADERBOARD_BROKER_URL", f"{redis.url}?{options.format(tls[0])}")
        first, second = (Person(create_app(site_on_duckdb.site)) for _ in range(2))
        for person, status in ((first, 422), (second, 422), (first, 429)):
            person.sign_in("ann", status=status)


def test_a_broker_over_tls_must_have_a_trusted_certificate(tls):
    certificate, key = tls

    def connect(url):
        with broker.new_app(url).connection_for_write() as connection:
            return connection.ensure_connection(max_retries=0).connected

    with Redis(tls=(certificate, key)) as redis:
        assert connect(f"{redis.url}?ssl_ca_certs={certificate}")
        for url in (redis.url, f"{redis.url.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={certificate}"):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                connect(url)


def test_a_helper_whose_worker_was_killed_while_it_started_ends_too(deployment, postgres, redis):
    deployment.settings |= {"LEADERBOARD_DATABASE_URL": postgres.create(), "LEADERBOARD_BROKER_URL": redis.url}
    orphan = deployment.worker("--queue", "slow", "--helper-of", "1")
    assert orphan.process.wait(60) == 1 and orphan.said("has ended")
