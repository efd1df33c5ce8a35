"""A real server: stopping, outages, oversized bodies, proxies and logs."""

import base64
import json
import os
import socket
from functools import partial

import httpx
import psutil
import pytest

from leaderboard.errors import Invalid
from leaderboard.web.proxies import Proxies
from tests.deployment import deployed
from tests.harness import GOLD, lines
from tests.prerequisites import need
from tests.servers import Postgres, wait_for

TEXT_TASK = 'slug = "text"\n[[tasks]]\nslug = "text"\ntype = "generation"\ngold = "gold.txt"\nmetrics = ["bleu"]\n'


def started(site):
    site.make_admin()
    server = site.server().wait_until_ready()
    site.create_topics()
    return server


def noise(size):
    return base64.b64encode(os.urandom(size)) + b"\ntwo\n"


def refused(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.long
def test_sigterm_lets_an_upload_in_flight_finish(deployment):
    site, server = deployment, started(deployment)
    body = httpx.Request("POST", site.url, files={"file": ("in-flight.txt", lines(GOLD))})
    content = body.read()
    head = (
        f"POST /api/v1/benchmarks/topics/submissions HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
        f"Authorization: Bearer {site.admin}\r\nContent-Type: {body.headers['Content-Type']}\r\n"
        f"Content-Length: {len(content)}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", site.port), 60) as client, client.makefile("rb") as replies:
        client.sendall(head.encode())
        assert b"100 Continue" in replies.readline()
        server.process.terminate()
        wait_for(lambda: refused(site.port), "the server to stop listening")
        client.sendall(content)
        assert b"202 ACCEPTED" in replies.read()
    assert server.process.wait(60) == 0
    assert sorted(path.name for path in site.data.iterdir() if path.name != "owner.lock") == ["leaderboard.duckdb"]
    server.start()
    server.wait_until_ready()
    wait_for(lambda: site.statuses() == {"in-flight": "scored"}, "its score")
    scorers = server.scorers()
    assert server.stop() == 0
    assert not any(each.is_running() for each in scorers)


@pytest.mark.long
def test_a_full_disk_gives_503_stores_nothing_and_is_recovered_from(deployment):
    """A limit on the size of files stands in for the full disk: writes past it fail in the same places."""
    need(hasattr(psutil, "RLIMIT_FSIZE"), "limiting another process's files needs Linux")
    site, server = deployment, started(deployment)
    site.create({"benchmark.toml": TEXT_TASK, "gold.txt": "one\ntwo\n"})
    process = psutil.Process(server.process.pid)
    unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (200_000, unlimited[1]))
    # These fail in the database's log, in Flask's spooled file, and in waitress's.
    for size in (300_000, 388_000, 2_000_000):
        response = site.upload("text", "refused", noise(size))
        assert (response.status_code, response.headers["Retry-After"]) == (503, "10")
        assert "disk is full" in response.json()["detail"]
    page = site.http.post("/benchmarks/text/about", content=noise(2_000_000))
    assert (page.status_code, "disk is full" in page.text) == (503, True)
    assert site.api("GET", "benchmarks/text/submissions") == []
    assert site.request("GET", "backup").content.startswith(b"PK")
    process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert site.upload("text", "accepted", noise(300_000)).status_code == 202
    wait_for(site.idle, "its score")
    assert [(each["system"], each["status"]) for each in site.api("GET", "benchmarks/text/submissions")] == [
        ("accepted", "scored")
    ]


@pytest.mark.long
def test_a_lost_database_gives_503_until_it_returns(deployment):
    missing = Postgres.missing()
    need(not missing, missing)
    with Postgres() as postgres:
        site = deployment
        site.settings["LEADERBOARD_DATABASE_URL"] = postgres.create()
        started(site)
        postgres.stop()
        for response in (site.send("lost"), *map(site.http.get, ("/healthz", "/metrics", "/", "/benchmarks/topics"))):
            assert (response.status_code, "cannot reach its database" in response.text) == (503, True)
            assert str(postgres.port) not in response.text
        postgres.start()
        assert site.http.get("/healthz").json() == {"status": "ok"}
        assert site.send("kept").status_code == 202
        wait_for(lambda: site.statuses() == {"kept": "scored"}, "its score")


def test_a_proxy_on_this_machine_is_believed_about_tls_and_about_nothing_else():
    with deployed("embedded") as site:
        server = site.server().wait_until_ready()
        forwarded = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7", "X-Request-ID": "proxied"}
        assert "Secure" in site.http.get("/sign-in", headers=forwarded).headers["Set-Cookie"]
        assert "Secure" not in site.http.get("/sign-up").headers["Set-Cookie"]
        server.stop()
        assert json.loads(server.said(r"^.*proxied.*")[0])["client"] == "127.0.0.1"


@pytest.fixture
def behind_proxy(deployment):
    deployment.settings |= {"LEADERBOARD_TRUSTED_PROXY": "127.0.0.1", "LEADERBOARD_MAX_UPLOAD_BYTES": "10000"}
    return deployment, started(deployment)


@pytest.mark.long
def test_huge_uploads_proxy_headers_and_the_log(behind_proxy):
    site, server = behind_proxy
    huge = site.send("huge", b"a\n" * 10_000_000)
    assert (huge.status_code, "limit of 10,000 bytes" in huge.json()["detail"]) == (413, True)

    forwarded = {"X-Forwarded-For": "192.0.2.7", "X-Forwarded-Proto": "https", "X-Request-ID": "from-the-proxy"}
    assert site.request("GET", "me?hint=in-the-query", headers=forwarded).headers["X-Request-ID"] == "from-the-proxy"
    assert site.http.get("/links/a-secret-link", headers={"X-Request-ID": "no good"}).headers["X-Request-ID"].isalnum()
    server.stop()

    text = "\n".join(server.said(r"^\{.*"))
    entries = {entry.get("request_id"): entry for entry in map(json.loads, text.splitlines())}
    expected = {"method": "GET", "path": "/api/v1/me", "status": 200, "client": "192.0.2.7"}
    assert expected.items() <= entries["from-the-proxy"].items()
    assert "/links/***" in text
    assert not any(secret in text for secret in (site.admin, "in-the-query", "a-secret-link"))


@pytest.mark.parametrize(
    ("written", "trusted"),
    [("172.16.0.0/12", {"172.28.0.1"}), ("localhost, 10.0.0.7", {"127.0.0.1", "10.0.0.7"}), ("", set())],
)
def test_a_proxy_is_an_address_a_range_or_a_host_name(written, trusted):
    assert (
        set(filter(partial(Proxies(written).may_send, "X_FORWARDED_FOR"), ("172.28.0.1", "127.0.0.1", "10.0.0.7")))
        == trusted
    )


def test_the_proxy_may_be_the_networks_gateway(tmp_path, monkeypatch):
    routes = ["Iface Destination Gateway Flags", "eth0 000013AC 00000000 0001", "eth0 00000000 010013AC 0003"]
    (tmp_path / "route").write_text("\n".join(routes))
    monkeypatch.setattr("leaderboard.web.proxies._ROUTES", tmp_path / "route")
    assert [Proxies("_gateway").may_send("X_FORWARDED_FOR", peer) for peer in ("172.19.0.1", "172.19.0.2")] == [
        True,
        False,
    ]


def test_a_proxy_that_could_never_match_is_refused():
    with pytest.raises(Invalid, match="no address, range or known host name"):
        Proxies("10.0.0.0/33")
