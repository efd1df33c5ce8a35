from tests.accounts import people
from tests.accounts.people import PASSWORD, Person, secret_in, words
from tests.harness import GOLD


def test_an_invitation_leads_through_sign_up_into_the_team(site):
    site.create()
    ann, bob = people.signed_up(site, "ann", "Alpha"), Person(site.app)
    team = ann.team_page()
    link = secret_in(ann.post(f"{team}/invitations", 200))
    assert "invited to join Alpha" in words(bob.get(link))
    assert bob.post("/sign-up", name="bob", password=PASSWORD).location == link
    bob.get(team, 403)
    assert bob.post(link).location == team
    token = bob.token()
    assert site.upload(GOLD, token)[0]["team"] == "Alpha"
    assert "Upload for Alpha" in words(bob.get("/benchmarks/topics/submit"))

    cy = people.signed_up(site, "cy", "Gamma")
    people.signed_up(site, "di").post(secret_in(cy.post(f"{cy.team_page()}/invitations", 200)))
    assert "only one team per benchmark" in words(cy.post(link, 409))
    assert "already take part" in words(cy.post("/benchmarks/topics/register", 409, team="Delta"))
    cy.agree(f"{cy.team_page()}/members/remove", name="cy")
    assert "name is taken" in words(cy.post("/benchmarks/topics/register", 409, team="alpha"))

    assert "cannot leave by yourself" in words(bob.post(f"{team}/members/remove", 409, name="bob"))
    ann.agree(f"{team}/members/remove", name="bob")
    bob.post(link, 404)
    site.get("submissions/1/file", token, 403)
    assert "bob left Alpha" in words(site.request("GET", "/benchmarks/topics/organise/audit"))

    link = secret_in(ann.post(f"{team}/invitations", 200))
    site.clock.advance(days=7)
    cy.post(link, 404)


def test_an_invite_only_benchmark_needs_a_link(site):
    site.create(registration="invite")
    olga, ann, bob = people.organiser(site), people.signed_up(site, "ann"), people.signed_up(site, "bob")
    ann.post("/account/teams", team="Alpha")
    token = ann.token()
    assert "invite-only" in words(ann.post("/benchmarks/topics/register", 403, team="Alpha"))
    site.upload(GOLD, token, 403)
    link = secret_in(olga.post("/benchmarks/topics/organise/invitations", 200))
    ann.post(link, team="Alpha")
    assert site.upload(GOLD, token)[0]["team"] == "Alpha"
    assert "Alpha ann" in words(olga.get("/benchmarks/topics/organise/people"))
    olga.post("/benchmarks/topics/organise/invitations/cancel")
    bob.post(link, 404, team="Beta")

    # A token that an organiser made opens the team's entries in that benchmark, and never the team itself.
    made = secret_in(olga.post("/benchmarks/topics/organise/team-tokens", 200, team="Alpha"))
    assert site.upload(GOLD[::-1], made)[0]["team"] == "Alpha"
    site.request("POST", f"{ann.team_page()}/invitations", made, 403)


def test_tokens_are_named_and_revoked(site):
    ann = people.signed_up(site, "ann")
    token = ann.token()
    assert site.get("me", token)["name"] == "ann"
    page = ann.get("/account")
    assert "laptop" in page.text and token not in page.text
    [listed] = site.get("tokens", token)
    ann.agree("/account/tokens/revoke", token=listed["id"])
    site.get("me", token, 401)
    assert "laptop" not in words(ann.get("/account"))
