"""Drafts, private benchmarks, files behind terms, personal details and teams' facts show on no route and in no SQL."""

import pytest

from tests.accounts import people
from tests.campaign import route_walk
from tests.campaign.test_leaks import EVERY_ROW, walk
from tests.harness import GOLD, Harness, lines, wrong_on

NEEDED = {"first": "#1", "second": "#2", "start": "2025-02-01", "end": "2025-03-03", "system": "run"}
VIEWS = [{"where": "size<=8"}, {"sort": "size"}, {"archived": "true"}]
OF_DRAFT, OF_PRIVATE = {"draftmark", "draftteammark"}, {"privatemark", "privateteammark"}
BEHIND_TERMS, PERSONAL, FACTS = {"trainmark", "sourcemark"}, {"namemark", "placemark", "mailmark"}, {"factmark"}
EVERYTHING = OF_DRAFT | OF_PRIVATE | BEHIND_TERMS | PERSONAL | FACTS


def plant(site):
    files = {"train.txt": b"trainmark", "sources.txt": lines(["sourcemark"] * len(GOLD))}
    fields = [{"name": "size", "type": "number"}, {"name": "commit"}]
    rules = {"files_for_teams": ["train.txt"], "terms": "Be fair.", "anonymous": True, "fields": fields}
    site.create(files, tasks=[{"source": "sources.txt"}], **rules)
    member = people.signed_up(site, "ann", "Ants")
    member.post("/benchmarks/topics/terms")
    details = {"full_name": "namemark", "affiliation": "placemark", "email": "mailmark@example.org"}
    site.api("PATCH", "me", token := member.token(), json=details)
    for errors in (1, 2):
        site.submit(wrong_on(errors), f"run{errors}", token, metadata='{"size": 7, "commit": "factmark"}')
    site.create(slug="draftmark", draft=True)
    site.submit(GOLD, "run", benchmark="draftmark", team="draftteammark")
    site.create(slug="privatemark", visibility="participants")
    insider = site.team("privateteammark", "privatemark")
    site.submit(GOLD, "run", insider, benchmark="privatemark")
    return member, insider


def markers(replies):
    """One that the address itself holds may be echoed."""
    return {each for address, reply in replies.items() for each in EVERYTHING if each in reply and each not in address}


@pytest.mark.long
def test_nobody_else_learns_of_them(site_on_duckdb):
    site, root = site_on_duckdb, people.admin(site_on_duckdb)
    member, insider = plant(site)
    arguments = {
        "benchmark": ["topics", "draftmark", "privatemark"],
        "task": ["test"],
        "submission_id": [1, 3, 4],
        "team_id": [1, 2, 3],
        "name": ["train.txt", "swagger-ui.css"],
        "secret": ["a-guess"],
        "filename": ["site.css"],
    }
    everything = route_walk.survey(site.app, root.client, arguments, NEEDED, VIEWS, {"query": EVERY_ROW}, set())
    assert markers(everything) == EVERYTHING
    shared = {
        address: reply for address, reply in everything.items() if "/embed?" in address or "badge.svg?" in address
    }
    assert any(reply.startswith("200") for reply in shared.values()) and not markers(shared)

    def sql(token):
        return {"sql": route_walk.readable(site.request("POST", "/api/v1/sql", token, json={"query": EVERY_ROW}))}

    rival = people.signed_up(site, "rita", "Rivals")
    seen = walk(rival, everything)
    near_misses = [f"{part}/benchmarks/{slug}" for part in ("", "/api/v1") for slug in ("draftmar", "privatemar")]
    assert not markers(seen | walk(rival, near_misses) | sql(rival.token()))
    assert not markers(walk(people.Person(site.app), everything))
    assert markers(walk(member, everything) | sql(member.token())) == BEHIND_TERMS | PERSONAL | FACTS
    assert markers(sql(insider)) == OF_PRIVATE

    # The answer is the very one that a name which was never used gets.
    for slug in ("draftmark", "privatemark"):
        asked = [address for address in everything if f"/{slug}" in address and "format=" not in address]
        unused = walk(rival, [address.replace(slug, "unusedmark") for address in asked])
        assert [reply.replace("unusedmark", slug) for reply in unused.values()] == [seen[each] for each in asked]


def test_nobody_else_can_change_them_or_tell_by_trying(site_on_duckdb):
    site = site_on_duckdb
    plant(site)
    token = site.team("Rivals")
    rules = [rule for rule in site.app.url_map.iter_rules() if {"benchmark", "submission_id"} & rule.arguments]
    for rule in rules:
        arguments = {"benchmark": ["draftmark", "privatemark"], "submission_id": [3, 4], "task": ["test"]}
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}:
            for path in route_walk.paths(site.app, rule, arguments):
                site.request(method, path, token, status=404)


def test_terms_come_before_files_and_uploads_and_are_recorded(site):
    site.create({"train.txt": b"rows"}, files_for_teams=["train.txt"], terms="Be fair.")
    ann = people.signed_up(site, "ann", "Ants")
    token, address = ann.token(), "/api/v1/benchmarks/topics/files/train.txt"
    assert "accept" in site.request("GET", address, token, 403).json["detail"]
    assert "accept" in site.upload(GOLD, token, 403)["detail"]
    site.api("POST", "benchmarks/topics/terms", token)
    assert site.request("GET", address, token).data == b"rows"
    site.submit(GOLD, token=token)
    [ants] = site.get("benchmarks/topics/participants")
    assert (ants["user"], ants["accepted_terms_at"]) == ("ann", "2025-03-01T12:00:01Z")
    site.update({"train.txt": b"rows"}, files_for_teams=["train.txt"], terms="Be fairer.")
    site.request("GET", address, token, 403)


@pytest.mark.parametrize("path", ["/", "/benchmarks/topics", "/benchmarks/topics/badge.svg", "/api/v1/benchmarks"])
def test_a_private_site_shows_a_stranger_nothing(site_on_duckdb, monkeypatch, path):
    site_on_duckdb.create(title="titlemark")
    monkeypatch.setenv("LEADERBOARD_REQUIRE_SIGN_IN", "true")
    site = Harness(site_on_duckdb.site.database, site_on_duckdb.processes)
    stranger = people.Person(site.app)
    reply = stranger.client.get(path)
    assert reply.status_code in (302, 303, 401) and "titlemark" not in reply.text
    stranger.get("/healthz")
    assert "invitation" in people.words(stranger.get("/sign-up"))
