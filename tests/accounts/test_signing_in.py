import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import select

from leaderboard.db.models import Base
from leaderboard.web import create_app
from tests import commands
from tests.accounts import people
from tests.accounts.people import PASSWORD, Person, secret_in, words
from tests.prerequisites import need
from tests.servers import Redis


def test_signing_up_out_and_in(site):
    ann = people.signed_up(site, "Ánn <b>")
    assert ann.name() == "Ánn <b>"
    assert "<b>" not in ann.get("/account").text
    ann.post("/sign-out")
    assert ann.get("/account", 303).location == "/sign-in?next=/account"
    refused = ann.sign_in("ánn <B>", "not the password", 422)
    assert 'value="ánn &lt;B&gt;"' in refused.text and "not the password" not in refused.text
    assert 'autocomplete="current-password"' in refused.text
    assert words(ann.sign_in("nobody", PASSWORD, 422)) == words(refused)
    assert ann.sign_in("ánn <B>", next="/sql?query=SELECT+1").location == "/sql?query=SELECT+1"
    for elsewhere in ("https://example.org/", "//example.org", "/\\example.org", "/\t/example.org", "javascript:1"):
        assert ann.post("/view-as-yourself", next=elsewhere).location == "/"
    assert ann.sign_in("Ánn <b>", next="//example.org").location == "/"

    for name, password, status, cause in [
        ("ÁNN <b>", PASSWORD, 409, "is taken"),
        ("Admin", PASSWORD, 422, "mistaken for an admin"),
        ("a\0b", PASSWORD, 422, "NUL"),
        (" ", PASSWORD, 422, "is empty"),
        ("bob", "short", 422, "needs 8 to 1,000 characters"),
    ]:
        assert cause in words(Person(site.app).post("/sign-up", status, name=name, password=password))


def test_cookies_and_headers_are_safe_by_default(site):
    site.create()
    client = site.app.test_client()
    for path in ("/", "/benchmarks/topics", "/benchmarks/topics/about", "/docs", "/sql", "/nowhere"):
        response = client.get(path)
        assert "Set-Cookie" not in response.headers, path
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    for scheme in ("http", "https"):
        cookie = site.app.test_client().get("/sign-in", base_url=f"{scheme}://localhost").headers["Set-Cookie"]
        assert ("Secure" in cookie, "HttpOnly" in cookie, "SameSite=Lax" in cookie) == (scheme == "https", True, True)
    assert "private" in people.signed_up(site, "ann").get("/benchmarks/topics").headers["Cache-Control"]


def test_a_new_password_signs_out_every_other_browser(site):
    root, ann, elsewhere = people.admin(site), people.signed_up(site, "ann"), Person(site.app)
    elsewhere.sign_in("ann")
    unused = secret_in(root.post("/admin/reset-link", 200, name="ann"))
    assert "current password is wrong" in words(ann.post("/account/password", 422, current="?", password="x" * 8))
    assert elsewhere.name() == "ann"
    ann.post("/account/password", current=PASSWORD, password="second password")
    assert (ann.name(), elsewhere.name()) == ("ann", None)
    elsewhere.sign_in("ann", PASSWORD, 422)
    elsewhere.get(unused, 404)

    link = secret_in(root.post("/admin/reset-link", 200, name="ann"))
    elsewhere.post(link, 422, password="short")
    elsewhere.post(link, password="third password")
    assert (ann.name(), elsewhere.name()) == (None, "ann")
    ann.post(link, 404, password="fourth password")
    ann.sign_in("ann", "third password")

    link = site.api("POST", "reset-links", json={"name": "ann"})["path"]
    assert "/links/" not in re.search(r'href="(/sign-in[^"]*)', Person(site.app).get(link).text)[1]
    with site.site.database.read() as connection:
        stored = str([connection.execute(select(table)).all() for table in Base.metadata.tables.values()])
    assert link.removeprefix("/links/") not in stored and "third password" not in stored
    site.clock.advance(days=1)
    ann.get(link, 404)


def test_there_is_one_first_admin_and_always_a_last(site):
    links = [people.first_admin_link(site) for _ in range(2)]

    def claim(number):
        person = Person(site.app)
        fields = {"csrf_token": person.csrf_token(), "name": f"root {number}", "password": PASSWORD}
        return person.client.post(links[number % 2], data=fields).status_code, person

    with ThreadPoolExecutor(4) as threads:
        outcomes = sorted(threads.map(claim, range(4)), key=lambda outcome: outcome[0])
    assert [status for status, _ in outcomes] == [303, 404, 404, 404]
    assert people.first_admin_link(site) is None

    root, ann = outcomes[0][1], people.signed_up(site, "ann")
    assert "only admin" in words(root.post("/admin/admins", 409, name=root.name(), admin="false"))
    root.post("/admin/admins", name="ann", admin="true")
    ann.agree("/admin/admins", name=root.name(), admin="false")
    root.get("/admin", 403)
    assert "ann unmake admin root" in words(ann.get("/admin/audit"))


def test_guesses_are_throttled_per_account_and_per_address(site, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_SIGN_IN_ATTEMPTS", "2")
    monkeypatch.setenv("LEADERBOARD_SIGN_UPS_PER_HOUR", "2")
    site.app = create_app(site.site)
    ann, _ = people.signed_up(site, "ann"), people.signed_up(site, "bob")
    assert "too many sign-ups" in words(ann.post("/sign-up", 429, name="cy", password=PASSWORD))
    for _ in range(3):
        ann.sign_in("ann")
    for number, name in enumerate(("ann", "ANN")):
        Person(site.app, f"192.0.2.{number}").sign_in(name, "a guess", 422)
    refused = ann.sign_in("ann", status=429)
    assert "try again in 5 minutes" in words(refused) and 0 < int(refused.headers["Retry-After"]) <= 301
    ann.post("/account/password", 429, current=PASSWORD, password="x" * 8)

    sprayer = Person(site.app, "192.0.2.99")
    for number in range(10):
        sprayer.sign_in(f"user {number}", "a guess", 422)
    sprayer.sign_in("bob", status=429)
    ann.sign_in("bob")


@pytest.mark.parametrize("location", ["duckdb"], indirect=True)
def test_processes_share_the_throttle_through_redis_and_outlive_it(site, monkeypatch):
    need(not Redis.missing(), Redis.missing())
    monkeypatch.setenv("LEADERBOARD_SIGN_IN_ATTEMPTS", "2")
    people.signed_up(site, "bob")
    with Redis() as redis:
        monkeypatch.setenv("LEADERBOARD_BROKER_URL", redis.url)
        first, second = Person(create_app(site.site)), Person(create_app(site.site))
        first.sign_in("bob")
        for person, status in ((first, 422), (second, 422), (first, 429)):
            person.sign_in("ann", status=status)
    first.sign_in("bob")
    for status in (422, 422, 429):
        second.sign_in("cy", status=status)


def test_serve_prints_the_first_admins_link_and_logs_no_secret(tmp_path):
    with commands.serving(tmp_path, stderr=subprocess.PIPE) as server:
        assert server.url.startswith("http://127.0.0.1:")
        link = re.search(r"http://\S+/links/(\S+)", server.stdout.readline())
        with httpx.Client(trust_env=False) as client:
            token = re.search(r'name="csrf_token" value="([^"]+)"', client.get(link[0]).text)[1]
            created = client.post(link[0], data={"csrf_token": token, "name": "admin", "password": PASSWORD})
            assert created.status_code == 303
            reset = commands.Commands("--data", tmp_path).json("user", "reset", "admin")["path"]
            assert "Choose a new password" in client.get(server.url + reset).text
        server.terminate()
        log = server.stderr.read()
    assert "/links/" in log
    assert not [secret for secret in (link[1], reset.removeprefix("/links/"), PASSWORD, token) if secret in log]
