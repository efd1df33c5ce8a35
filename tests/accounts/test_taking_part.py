"""Nobody takes part in a benchmark, or is known to its organisers, except by their own act."""

import pytest

from leaderboard.accounts import links
from tests.accounts import people
from tests.accounts.people import secret_in, words
from tests.browser import expect, fill, press, told
from tests.harness import GOLD, wrong_on


def pair(site):
    """Ann and Bob, who take part in topics as Ants."""
    site.create()
    ann, bob = people.signed_up(site, "ann", "Ants"), people.signed_up(site, "bob")
    bob.post(secret_in(ann.post(f"{ann.team_page()}/invitations", 200)))
    return ann, bob


def users(site, slug):
    return [each["user"] for each in site.get(f"benchmarks/{slug}/participants")]


def test_typing_the_name_of_a_team_with_members_enrols_nobody(site):
    ann, _ = pair(site)
    site.create(slug="secret", visibility="participants")
    table = "team,system,metric,value,source\nAnts,a,accuracy,0.5,A paper\n"
    for refusal in (
        site.api("POST", "teams", status=409, json={"name": "ants", "benchmark": "secret"}),
        site.upload(GOLD, benchmark="secret", team="Ants", status=409),
        site.upload(GOLD, benchmark="secret", system="Ants", status=409),
        site.import_table(table, benchmark="secret", status=409),
    ):
        assert "only its own people can register it" in refusal["detail"]
    assert users(site, "secret") == []
    ann.get("/benchmarks/secret", 404)


def test_each_member_chooses_and_can_leave(site):
    ann, bob = pair(site)
    site.create(slug="next", max_team_size=2)
    ann.post("/benchmarks/next/register", team="Ants")
    submission = site.submit(GOLD, token=ann.token(), benchmark="next")
    assert users(site, "next") == ["ann"]
    site.get(f"submissions/{submission}/file", bob.token(), 403)
    assert "Take part with Ants" in words(bob.get("/benchmarks/next/submit"))
    site.upload(wrong_on(1), bob.token(), benchmark="next")
    assert users(site, "next") == ["ann", "bob"]
    bob.post(f"{bob.team_page()}/stop-taking-part", benchmark=site.site.today("next").id)
    assert (users(site, "next"), users(site, "topics")) == (["ann"], ["ann", "bob"])
    assert "only one team per benchmark" in words(bob.post("/benchmarks/next/register", 409, team="A fresh quota"))


@pytest.mark.long
def test_a_member_follows_the_team_into_a_private_benchmark_by_a_click(site_on_duckdb, visit):
    site = site_on_duckdb
    ann, bob = pair(site)
    site.create(slug="secret", title="A closed round", visibility="participants", registration="invite")
    with site.site.database.write() as connection:
        invitation = links.issue(connection, "benchmark", site.site.today("secret").id, site.clock()).path
    ann.post(invitation, team="Ants")
    bob.get("/benchmarks/secret", 404)
    page = visit()
    page.goto("/sign-in")
    fill(page, {"User name": "bob", "Password": people.PASSWORD})
    press(page, "Sign in")
    page.goto(bob.team_page())
    press(page, "Take part in A closed round")
    told(page, "You take part")
    expect(page.get_by_role("link", name="A closed round")).to_be_visible()
    press(page, "Stop taking part in A closed round")
    told(page, "no longer take part")
    bob.get("/benchmarks/secret", 404)


def test_removing_a_member_revokes_the_tokens_that_they_could_have_seen(site):
    ann, _ = pair(site)
    token = site.api("POST", "teams/tokens", json={"name": "Ants", "benchmark": "topics"})["token"]
    submission = site.submit(GOLD, token=token)
    ann.post(f"{ann.team_page()}/members/remove", 409, name="bob")
    site.request("GET", f"/api/v1/submissions/{submission}/file", token)
    assert "are revoked" in ann.agree(f"{ann.team_page()}/members/remove", name="bob")
    site.api("DELETE", f"submissions/{submission}", token, 401)
