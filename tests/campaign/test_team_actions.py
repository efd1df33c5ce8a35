"""Teams that merge, fill up, are disqualified or removed, and a class that signs up from one address."""

import pytest

from leaderboard.accounts import passwords
from tests.accounts import people
from tests.harness import GOLD, wrong_on


def invitation(member):
    return people.secret_in(member.post(f"{member.team_page()}/invitations", 200))


def teams_on(site):
    return [(row["team"], row["system"]) for row in site.board()["rows"]]


def test_teams_merge_if_their_uploads_fit_the_quota_together(site):
    site.create(max_total=2)
    ann, bob, cat = (people.signed_up(site, name, name.title()) for name in ("ann", "bob", "cat"))
    for errors, person in enumerate((ann, bob, cat)):
        site.submit(wrong_on(errors), person.name(), person.token())
    link = invitation(ann)
    bob.post(link, agreed=people.agreement(bob.post(link, 409)))
    assert "over its quota" in people.words(cat.post(link, 409))
    assert teams_on(site) == [("Ann", "ann"), ("Ann", "bob"), ("Cat", "cat")]
    site.upload(wrong_on(5), bob.token(), 429)


def test_a_full_team_takes_nobody_else(site):
    site.create(max_team_size=2)
    link = invitation(people.signed_up(site, "ann", "Ants"))
    people.signed_up(site, "bob").post(link)
    assert "allows 2 in a team" in people.words(people.signed_up(site, "cat").post(link, 409))
    assert [each["user"] for each in site.get("benchmarks/topics/participants")] == ["ann", "bob"]


def test_each_decision_about_a_team_can_be_undone(site):
    site.create(max_total=1)
    ants, _ = site.team("Ants", "topics"), site.team("Bees", "topics")
    first = site.submit(GOLD, token=ants)
    site.api("POST", "benchmarks/topics/grants", json={"team": "Ants", "uploads": 3})
    site.submit(wrong_on(1), "second", ants)
    assert site.get("benchmarks/topics/grants") == [{"team": "Ants", "task": "test", "uploads": 3, "unused": 2}]
    site.api("DELETE", "benchmarks/topics/grants?team=Ants", status=204)
    site.upload(wrong_on(2), ants, 429)

    site.api("PATCH", f"submissions/{first}", json={"team": "Bees"})
    site.api("PUT", "benchmarks/topics/teams/disqualification", json={"team": "Ants", "reason": "used the test set"})
    assert teams_on(site) == [("Bees", "run")]
    assert "used the test set" in site.upload(wrong_on(2), ants, 403)["detail"]
    site.api("DELETE", "benchmarks/topics/teams/disqualification?team=Ants")
    site.api("DELETE", "benchmarks/topics/teams?team=Bees")
    assert teams_on(site) == [("Ants", "second")]
    site.api("DELETE", f"submissions/{first}/withdrawal")
    assert teams_on(site) == [("Bees", "run"), ("Ants", "second")]


@pytest.mark.long
def test_a_class_signs_up_from_one_address_through_an_invitation(site_on_duckdb, monkeypatch):
    site, hashed = site_on_duckdb, passwords.hashed(people.PASSWORD)
    site.create(registration="invite")
    link = people.secret_in(people.admin(site).post("/benchmarks/topics/organise/invitations", 200))
    monkeypatch.setattr(passwords, "hashed", lambda password: hashed)  # hashing is slow on purpose
    for number in range(150):
        (student := people.Person(site.app)).get(link)
        assert student.post("/sign-up", name=f"student{number}", password=people.PASSWORD).location == link
