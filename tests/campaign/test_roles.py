"""Every write route refuses the wrong role. A route that is not listed here must refuse all of them."""

import pytest
from sqlalchemy import select

from leaderboard.db.models import Base
from tests.accounts import people
from tests.campaign import route_walk
from tests.harness import GOLD, lines, toml, zipped

ANYONE = {"stranger", "rival", "owner", "other organiser", "organiser", "participant view"}
SIGNED_IN = ANYONE - {"stranger"}
ORGANISER = {"organiser"}
TEAM = {"owner", "organiser"}
MAY = {
    **dict.fromkeys(("sign_in.sign_in", "sign_in.sign_up", "sign_in.sign_out"), ANYONE),
    "links.use": ANYONE,  # the link is what authorises
    **dict.fromkeys(("provider.use_link", "open_mail.unsubscribe", "open_mail.ask_for_reset"), ANYONE),
    **dict.fromkeys(("provider.link", "provider.unlink", "mail.ask_to_confirm", "mail.set_subscribed"), SIGNED_IN),
    "mail.invite_to_team": {"owner"},
    "submission_actions.edit_about": TEAM,
    "sign_in.view_as_participant": {"organiser", "other organiser"},
    **dict.fromkeys(("sign_in.view_as_yourself", "submit.register"), SIGNED_IN),
    **dict.fromkeys(("account.change_password", "account.create_team", "account.create_token"), SIGNED_IN),
    **dict.fromkeys(("accounts_api.create_token", "standings_api.run_sql"), SIGNED_IN),
    **dict.fromkeys(("account.revoke_token", "accounts_api.revoke_token"), frozenset({"owner"})),
    **dict.fromkeys(("teams.invite", "teams.cancel_invitations", "teams.remove_member"), frozenset({"owner"})),
    **dict.fromkeys(("teams.revoke_token", "teams.take_part", "teams.stop_taking_part"), frozenset({"owner"})),
    "submission_actions.correct_metadata": TEAM,
    **dict.fromkeys(("account.set_profile", "accounts_api.set_profile"), SIGNED_IN),
    **dict.fromkeys(("benchmarks.accept_terms", "benchmarks_api.accept_terms"), SIGNED_IN),
    **dict.fromkeys((f"submission_actions.{name}" for name in ("withdraw", "pick", "unpick", "rename")), TEAM),
    **dict.fromkeys((f"submissions_api.{name}" for name in ("withdraw", "pick", "unpick", "correct")), TEAM),
    **dict.fromkeys(("submissions_api.accept_drop", "submissions_api.undo_accepting_drop"), TEAM),
    # The request below submits for the owner's team.
    **dict.fromkeys(("submit.upload", "submissions_api.submit"), TEAM),
    **dict.fromkeys(
        [
            *(f"submission_actions.{name}" for name in ("correct_track", "disqualify", "reinstate", "retry")),
            *(f"submissions_api.{name}" for name in ("disqualify", "reinstate", "retry")),
            *("organiser.set_deadline", "organiser.reveal", "gold.revise", "gold.restore", "gold.accept"),
            *(
                f"people.{name}"
                for name in ("grant", "take_back_grant", "team_token", "remove_team", "disqualify_team")
            ),
            *(f"people.{name}" for name in ("invite", "cancel_invitations", "appoint", "dismiss")),
            *(
                f"lifecycle.{name}"
                for name in ("try_upload", "publish", "unpublish", "archive", "rename", "rename_track")
            ),
            *(f"organiser_api.{name}" for name in ("update_benchmark", "reveal", "set_deadline", "grant_uploads")),
            *(f"organiser_api.{name}" for name in ("revise_gold", "restore_gold", "import_table", "try_upload")),
            *(f"organiser_api.{name}" for name in ("publish", "unpublish", "archive", "unarchive", "take_back_grant")),
            *(f"organiser_api.{name}" for name in ("rename_benchmark", "rename_track", "remove_team")),
            *("gold.revise_rule", "language_models_api.revise_rule", "language_models_api.import_logs"),
            *("organiser_api.disqualify_team", "organiser_api.reinstate_team"),
            *("submission_actions.move", "submission_actions.undo_withdrawal", "submissions_api.undo_withdrawal"),
            *("announcements.announce", "announcements.retract", "mail.invite_to_benchmark"),
            *(f"campaign_api.{name}" for name in ("announce", "retract", "schedule_reveal", "set_practice")),
            *(f"exceptions.{name}" for name in ("extend", "take_back_extension", "set_practice")),
            *("exceptions.schedule_reveal", "exceptions.cancel_reveal"),
            *("submission_actions.accept_as_on_time", "submission_actions.count_as_late"),
            *("submissions_api.accept_as_on_time", "submissions_api.count_as_late"),
            *("benchmark_rules.update", "benchmark_rules.update_from_zip"),
            *("accounts_api.create_team", "accounts_api.create_team_token"),
        ],
        ORGANISER,
    ),
}
FIELDS = {
    "name": "owen",
    "team": "Owners",
    "benchmark": "topics",
    "task": "test",
    "system": "renamed",
    "uploads": "3",
    "closes": "2030-01-01",
    "reason": "none",
    "confirmed": "true",
    "admin": "true",
    "token": "1",
    "edition": "1",
    "text": "An announcement",
    "number": "1",
    "at": "2031-01-01",
    "per_day": "3",
    "addresses": "ann@example.org",
}


def contents(site):
    with site.site.database.read() as connection:
        return {name: set(connection.execute(select(table))) for name, table in Base.metadata.tables.items()}


def writes(site, submission):
    arguments = {"benchmark": ["topics"], "task": ["test"], "submission_id": [submission], "team_id": [1]}
    for rule in site.app.url_map.iter_rules():
        for method in sorted(rule.methods - {"GET", "HEAD", "OPTIONS"}):
            for path in route_walk.paths(site.app, rule, arguments | {"token_id": [1], "number": [1]}):
                yield rule.endpoint, method, path


def send(client, endpoint, method, path, **more):
    """A request that the right role could make: as a form or, if the route wants that, as JSON."""
    headers = more.pop("headers", {})
    content = lines(GOLD[::-1]) if "submi" in endpoint else zipped({"benchmark.toml": toml(), "gold.txt": lines(GOLD)})
    data = {**FIELDS, **more, "file": people.file(content)}
    response = client.open(path, method=method, headers=headers, data=data)
    if path.startswith("/api/") and response.status_code in (400, 415, 422):
        response = client.open(path, method=method, headers=headers, json=FIELDS)
    return response


@pytest.mark.long
def test_every_write_route_refuses_the_wrong_role(site, provider, request):
    site.create()
    site.create(slug="other")
    roles = {"owner": people.signed_up(site, "owen", "Owners"), "rival": people.signed_up(site, "rita", "Rivals")}
    roles["organiser"], roles["other organiser"] = people.organiser(site), people.organiser(site, "otto", "other")
    tokens = {role: person.token() for role, person in roles.items()}
    roles["stranger"], roles["participant view"] = people.Person(site.app), people.organiser(site, "pat")
    roles["participant view"].post("/view-as-participant")
    csrf = {role: person.csrf_token() for role, person in roles.items()}
    submission = site.upload(GOLD, tokens["owner"])[0]["id"]
    request.getfixturevalue("post")
    site.api("POST", "benchmarks/topics/announcements", json={"text": "It has a notice for the webhook."})
    routes, before = list(writes(site, submission)), contents(site)
    assert set(MAY) <= {endpoint for endpoint, _, _ in routes}

    allowed = []
    for endpoint, method, path in routes:
        for role in sorted(ANYONE - MAY.get(endpoint, set())):
            if path.startswith("/api/"):
                headers = {"Authorization": f"Bearer {tokens[role]}"} if role in tokens else {}
                response = send(roles[role].client, endpoint, method, path, headers=headers)
            else:
                response = send(roles[role].client, endpoint, method, path, csrf_token=csrf[role])
            to_sign_in = role == "stranger" and response.headers.get("Location", "").startswith("/sign-in")
            no_such_token = "revoke_token" in endpoint and response.status_code == 404
            if not (response.status_code in (401, 403) or to_sign_in or no_such_token):
                allowed.append((role, method, path, response.status_code))
    assert not allowed
    assert contents(site) == before


def test_a_cookie_alone_authorises_no_write(site):
    """What another site could make an admin's browser send."""
    site.create()
    root = people.admin(site)
    submission = site.upload(GOLD, team="Owners")[0]["id"]
    before, someone_elses = contents(site), people.Person(site.app).csrf_token()
    for endpoint, method, path in writes(site, submission):
        response = send(root.client, endpoint, method, path, csrf_token=someone_elses)
        if endpoint == "open_mail.unsubscribe":  # it goes by its signed address, and by no cookie
            assert response.status_code == 404
        else:
            assert response.status_code == (401 if path.startswith("/api/") else 400), path
    assert contents(site) == before
    assert root.name() == "root"
