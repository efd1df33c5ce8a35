"""No route shows what the visibility table hides. Routes come from the URL map, so a new one is covered unasked."""

import shutil
from contextlib import ExitStack, closing
from urllib.parse import unquote_plus

import pytest

from leaderboard.accounts.viewer import ADMIN
from leaderboard.db import Database
from leaderboard.standings import sql_tables
from leaderboard.submissions import summaries
from leaderboard.web import create_app
from tests.accounts import people
from tests.campaign import planted, route_walk
from tests.campaign.planted import EVERYTHING, GOLD, HIDDEN_SCORE, NAMES, OWN, PER_CLASS
from tests.harness import Harness
from tests.receivers import link_in, text_of

EVERY_ROW = " UNION ALL ".join(f"SELECT t::VARCHAR AS everything FROM {name} AS t" for name in sql_tables.COLUMNS)
NEEDED = {"first": "Middling", "second": "#1", "start": "2025-02-01", "end": "2025-03-03", "system": "Middling"}
VIEWS = [
    {"split": "private"},
    {"split": "public", "second": "#2", "gold": "1", "late": "true", "track": "closed", "sort": "system"},
    {"revision": "12", "sort": "-team", "average": "micro"},
    {"as_of": "2025-03-01", "split": "private", "gold": "latest"},
    {"as_of": "2040-01-01", "sort": "-bleu", "mine": "true", "failed": "true"},
    {"slice": "domain=smallslicemark", "label": "a"},
    {"slice": "domain=smallslicemar", "second": "Zzsystemmar"},
    {"slice": "domain=news", "all": "true"},
    {"q": "Zz", "team": "Zzteammark", "system": "Zzsystemmark", "second": "Zzteammark/Zzsystemmark"},
]


def leaks(campaign, replies, forbidden):
    """A marker that the address itself holds may be echoed; the twin test shows that the echo tells nothing."""
    found = {
        address: (campaign.markers_in(reply) & forbidden) - campaign.markers_in(unquote_plus(address))
        for address, reply in replies.items()
    }
    return {address: markers for address, markers in found.items() if markers}


def walk(person, addresses):
    replies = {address: route_walk.readable(person.client.get(address)) for address in addresses}
    assert not [address for address, reply in replies.items() if reply.startswith("5")]
    return replies


def sql(campaign, token):
    reply = campaign.site.request("POST", "/api/v1/sql", token, json={"query": EVERY_ROW})
    return {"POST /api/v1/sql": route_walk.readable(reply)}


@pytest.fixture
def build(tmp_path, empty_duckdb, processes):
    with ExitStack() as stack:

        def campaign(twin=False):
            database = Database(shutil.copy(empty_duckdb, tmp_path / f"{twin}.duckdb"))
            return planted.Campaign(Harness(stack.enter_context(closing(database)), processes), twin)

        yield campaign


@pytest.mark.long
def test_no_route_shows_a_marker_where_the_table_forbids_it(build):
    campaign = build()
    # The organiser goes first, so every cache is full of what the others must not get.
    app, client = campaign.site.app, campaign.organiser.client
    everything = route_walk.survey(app, client, campaign.arguments(), NEEDED, VIEWS, {"query": EVERY_ROW}, {"later"})
    seen = leaks(campaign, everything, EVERYTHING)
    assert set().union(*seen.values()) >= EVERYTHING - {"oldgoldmark"}
    for packed in ("/export?", "/sql?", "/history?", "format=latex", "revision=12", "slice=domain%3Dnews"):
        assert any(packed in address and HIDDEN_SCORE in markers for address, markers in seen.items()), packed

    assert not leaks(campaign, walk(campaign.stranger, everything), EVERYTHING)
    rival = walk(campaign.rival, everything) | sql(campaign, campaign.rival_token)
    assert not leaks(campaign, rival, EVERYTHING)
    owner = walk(campaign.owner, everything) | sql(campaign, campaign.owner_token)
    assert not leaks(campaign, owner, {*GOLD, PER_CLASS, HIDDEN_SCORE})
    assert set().union(*leaks(campaign, owner, EVERYTHING).values()) == {*NAMES, *OWN}

    # An order, a rank range, a count or a line on a chart can tell what no marker does. The twin's hidden scores and
    # names sort the other way round, so anything that depends on them differs.
    twin = build(twin=True)
    for view in ({"task": "labels", "split": "private"}, {"task": "texts"}, {"task": "texts", "sort": "team"}):
        assert [each.site.ranks(**view)[0][1] for each in (campaign, twin)].count("Middling") == 1
    # The other formats are made from the JSON.
    unformatted = [address for address in everything if "format=" not in address or "format=json" in address]
    other = walk(twin.rival, unformatted) | sql(twin, twin.rival_token)
    differing = {address.partition("?")[0] for address in other if other[address] != rival[address]}
    assert differing == {"/metrics"}  # it times the requests themselves

    # From here on, one address for each path and marker that the organiser met there.
    telling = {(address.partition("?")[0], *sorted(markers)): address for address, markers in seen.items()}.values()
    campaign.organiser.post("/view-as-participant")
    assert not leaks(campaign, walk(campaign.organiser, telling), EVERYTHING)

    campaign.site.api("POST", "benchmarks/topics/reveal")
    for person, shown in ((campaign.stranger, set()), (campaign.rival, set()), (campaign.owner, {*OWN, PER_CLASS})):
        found = leaks(campaign, walk(person, telling), EVERYTHING)
        assert set().union(*found.values()) == {*NAMES, HIDDEN_SCORE, *shown}


def test_no_feed_mail_or_post_says_more_than_its_reader_may_see(build, request):
    campaign = build()
    site, post = campaign.site, request.getfixturevalue("post")
    for name in ("owner", "rival"):
        person = getattr(campaign, name)
        person.post("/account/profile", email=f"{name}@example.org")
        person.post("/account/confirmation", current=people.PASSWORD)
        person.post(link_in(post.send(site)[0]))
    post.mail.mails.clear()

    def markers():
        post.send(site)
        said = {
            name: [f"{mail['Subject']}\n{text_of(mail)}" for mail in post.mail.to(f"{name}@example.org")]
            for name in ("owner", "rival")
        }
        said |= {"webhook": post.hook.texts, "feed": [campaign.stranger.get("/benchmarks/topics/feed.atom").text]}
        assert all("is corrected" in "".join(texts) for texts in said.values())
        return {reader: campaign.markers_in("\n".join(texts)) for reader, texts in said.items()}

    campaign.make_news()
    assert markers() == {"owner": {"systemmark", "failuremark"}, "rival": set(), "webhook": set(), "feed": set()}
    posted = "".join(post.hook.texts)
    assert "New leader of labels: System 1, of Anonymous team 1" in posted and "Scoring failed" in posted
    assert "New leader of texts" not in posted and "overall" not in posted
    site.api("POST", "benchmarks/topics/reveal")
    assert markers()["webhook"] == {"teammark", "systemmark", HIDDEN_SCORE}


def test_a_leaky_route_added_later_is_caught(build):
    campaign = build()
    site = campaign.site.site
    app = create_app(site)

    @app.get("/new/<int:number>")
    def careless(number):
        return summaries.get(site, ADMIN, number).model_dump(mode="json")

    rule = next(app.url_map.iter_rules("careless"))
    replies = walk(people.Person(app), route_walk.paths(app, rule, campaign.arguments()))
    assert leaks(campaign, replies, EVERYTHING)[f"/new/{campaign.labels}"] >= {"teammark", HIDDEN_SCORE}
