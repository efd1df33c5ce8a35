"""The forms of teams and organisers, as a browser without JavaScript sends them."""

import html
import re
from datetime import timedelta
from html.parser import HTMLParser

from tests.accounts import people
from tests.accounts.people import file, words
from tests.harness import GOLD, lines, toml, wrong_on, zipped

SUBMIT, ORGANISE = "/benchmarks/topics/submit", "/benchmarks/topics/organise"


class Fields(HTMLParser):
    """What a page's form would send if nobody touched it."""

    def __init__(self, response, action):
        super().__init__()
        self.action, self.inside, self.open, self.values = action, False, None, {}
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.inside = given.get("action") == self.action
        elif not self.inside or given.get("type") == "file":
            return
        elif tag == "input" and (given["type"] != "checkbox" or "checked" in given):
            self.values[given["name"]] = given["value"]
        elif tag in ("select", "textarea"):
            self.open = tag, given["name"]
        elif tag == "option" and self.open and ("selected" in given or self.open[1] not in self.values):
            self.values[self.open[1]] = given["value"]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] = data.replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def test_a_refused_upload_costs_nothing_and_keeps_what_was_typed(site):
    site.create(max_per_day=1, tracks=["closed", "open"])
    ann = people.signed_up(site, "ann", "Alpha")
    typed = {"system": '"><script>', "track": "open", "description": "<img src=x> [x](javascript:1) **bold**"}
    refused = ann.post(SUBMIT, 422, file=file(lines(GOLD)), paper_url="javascript:alert(1)", **typed)
    assert "must be an address that starts with http" in words(refused)
    assert Fields(refused, SUBMIT).values.items() >= typed.items()
    assert "line 2" in words(ann.post(SUBMIT, 422, file=file(lines(["a", "zebra", *GOLD[2:]])), **typed))
    assert "Choose one file" in words(ann.post(SUBMIT, 422, **typed))
    assert "is in order" in words(ann.post(SUBMIT, 200, file=file(lines(GOLD)), check="true", **typed))
    assert site.get("benchmarks/topics/submissions") == []

    ann.post(SUBMIT, file=file(lines(GOLD)), **typed)
    page = words(ann.get(ann.post(SUBMIT, file=file(lines(GOLD)), **typed).location))
    assert "already stored as submission 1" in page
    assert "closed track 1 left" in page and "open track 0 left" in page and "Resets 2025-03-02 00:00 UTC" in page
    over = ann.post(SUBMIT, 429, file=file(lines(wrong_on(1))), **typed)
    assert over.headers["Retry-After"] == str(12 * 3600)
    for text in (over.text, ann.get("/submissions/1").text):
        assert "<script>" not in text and "<img src=x" not in text and 'href="javascript' not in text

    people.organiser(site).post(f"{ORGANISE}/grants", team="Alpha", task="test", uploads="1")
    ann.post(SUBMIT, file=file(lines(wrong_on(1))), **typed)
    ann.post("/submissions/1/pick")
    assert "first unpick submission 1" in words(ann.post("/submissions/2/pick", 409))
    ann.post("/submissions/1/unpick")
    ann.post("/submissions/2/rename", system="second")
    site.drain()
    ann.post("/submissions/2/withdraw")
    assert site.ranks() == [(1, "second", 1.0)]
    assert "open track 0 left" in words(ann.get(SUBMIT))


def test_an_organiser_runs_the_benchmark(site):
    site.create(tracks=["closed", "open"], closes="2025-03-01T10:00:00+00:00", timezone="Asia/Tokyo", blind=True)
    olga = people.organiser(site)
    entry = site.submit(wrong_on(1), "entry", site.team("Alpha"))
    olga.post(SUBMIT, file=file(lines(wrong_on(5))), system="majority", baseline="true")
    site.drain()
    assert site.ranks() == [(None, "majority", 0.5)]
    assert "is not a time" in words(olga.post(f"{ORGANISE}/deadline", 422, task="test", closes="soon"))
    olga.post(f"{ORGANISE}/deadline", task="test", closes="2025-03-01T22:00")
    assert site.get("benchmarks/topics")["tasks"][0]["closes"] == "2025-03-01T13:00:59.999999Z"
    olga.post(f"/submissions/{entry}/track", track="open")
    assert site.ranks(track="open") == [(1, "entry", 0.9)]
    olga.post(f"/submissions/{entry}/disqualify", 422, reason=" ")
    olga.post(f"/submissions/{entry}/disqualify", reason="trained on the test set")
    assert site.ranks(track="open") == []
    olga.post(f"/submissions/{entry}/reinstate")

    with site.site.change("topics", "failure") as change:
        change.event("fail", "out of memory", of=entry)
    failures = words(olga.get(f"{ORGANISE}/submissions", failed="true"))
    assert "out of memory" in failures and "majority" not in failures
    assert "Score it again" in olga.get(f"/submissions/{entry}").text
    olga.post(f"/submissions/{entry}/retry")

    preview = words(olga.post(f"{ORGANISE}/gold", 200, file=file(lines(wrong_on(1))), drop="10\r\n"))
    assert "1 changed, 0 added, 1 removed" in preview and "0.9000 → 1.0000" in preview
    assert len(site.get("benchmarks/topics")["tasks"][0]["gold_versions"]) == 1
    shown = olga.post(f"{ORGANISE}/gold", 200, file=file(lines(wrong_on(1))), apply="true")
    previewed = re.search(r'name="previewed" value="(\w+)"', shown.text)[1]
    olga.post(f"{ORGANISE}/gold", 409, file=file(lines(wrong_on(2))), previewed=previewed)
    olga.post(f"{ORGANISE}/gold", file=file(lines(wrong_on(1))), reason="a slip", previewed=previewed)
    site.drain()

    olga.post(f"{ORGANISE}/reveal", 422, task="test")
    assert site.board(None)["hidden"]
    olga.post(f"{ORGANISE}/reveal", task="test", confirmed="true")
    assert site.ranks(None, track="open") == [(1, "entry", 1.0)]

    assert "Nobody has signed up" in words(olga.post(f"{ORGANISE}/organisers", 404, name="pat"))
    pat = people.signed_up(site, "pat")
    olga.post(f"{ORGANISE}/organisers", name="pat")
    pat.agree(f"{ORGANISE}/organisers/remove", name="olga")
    olga.get(ORGANISE, 403)
    log = words(pat.get(f"{ORGANISE}/audit"))
    done = ("baseline", "deadline", "correct track", "disqualify", "reinstate", "retry", "revise gold", "reveal")
    assert [action for action in done if f"olga {action}" not in log] == []


def test_the_rules_form_changes_only_what_was_edited(site):
    text = {"slug": "mt", "type": "generation", "metrics": ["bleu:tokenize=char,lowercase=true", "chrf"], "blind": True}
    tasks = [{"closes": "2025-04-01", "private": 0.4, "labels": ["a", "b", "c", "x, y"]}, text]
    site.create(tasks=tasks, tracks=["closed, strictly", "open"], timezone="Asia/Tokyo", description="One\n\ntwo")
    olga, path = people.organiser(site), f"{ORGANISE}/rules"
    before = site.site.today("topics").rules
    untouched = Fields(olga.get(path), path).values
    olga.post(path, **untouched)
    assert "Saved. the rules are unchanged" in words(olga.get(path))

    edits = {"timezone": "UTC", "1-max_total": "7", "2-metrics": "chrf, bleu:tokenize=char,lowercase=true"}
    added = {"3-slug": "extra", "3-gold": file(lines(GOLD)), "3-closes": "2025-05-01T12:00"}
    added["3-type"] = "classification"
    asked = olga.post(path, 409, **untouched | edits | added)
    assert "deadline of test moves from 2025-04-01 23:59 JST to 2025-04-01 23:59 UTC" in words(asked)
    olga.post(path, **untouched | edits | added | {"3-gold": file(lines(GOLD)), "agreed": people.agreement(asked)})
    after = site.site.today("topics").rules
    assert after.tasks[0] == before.tasks[0].model_copy(
        update={"max_total": 7, "closes": before.tasks[0].closes + timedelta(hours=9)}
    )
    assert after.tasks[1].columns == before.tasks[1].columns[::-1]
    assert after.tasks[2].closes.isoformat() == "2025-05-01T12:00:59.999999+00:00"
    assert (after.tracks, after.description) == (before.tracks, before.description)

    stale = olga.post(path, 409, **untouched)
    assert "changed after you opened this form" in words(stale)
    olga.post(path, 409, **Fields(stale, path).values)


def test_a_benchmark_is_made_from_the_form_or_a_zip_and_no_path_leaves_it(site, tmp_path):
    root = people.admin(site)
    form = Fields(root.get("/new-benchmark"), "/new-benchmark").values | {"slug": "form", "1-slug": "test"}
    assert "needs a type" in words(root.post("/new-benchmark", 422, **form | {"1-gold": file(lines(GOLD))}))
    form["1-type"] = "classification"
    for fault, cause in [
        ({"timezone": "Europe/Prag"}, "Europe/Prague"),
        ({"slug": "a/b"}, "must start with a letter"),
        ({"1-max_total": "many"}, '"Uploads in all" must be a whole number'),
        ({"1-private": "2"}, 'Task 1: the field "Private share": give a share'),
        ({"2-slug": "second"}, "Task 2 needs a short name and a gold file"),
    ]:
        refused = root.post("/new-benchmark", 422, **form | fault | {"1-gold": file(lines(GOLD))})
        assert cause in words(refused) and "benchmark.toml:" not in words(refused)
        assert Fields(refused, "/new-benchmark").values.items() >= fault.items()
    root.post("/new-benchmark", **form | {"1-private": "0.4", "1-gold": file(lines(GOLD), "../../gold.txt")})
    assert site.get("benchmarks/form")["tasks"][0]["private_items"] == 4

    def folder(**definition):
        return file(zipped({"task/benchmark.toml": toml(**definition), "task/gold.txt": lines(GOLD)}), "task.zip")

    (outside := tmp_path / "outside.txt").write_bytes(lines(GOLD))
    for path in (str(outside), "../outside.txt"):
        refused = root.post("/new-benchmark/zip", 422, file=folder(tasks=[{"gold": path}]))
        assert "outside the benchmark's folder" in words(refused)
    root.post("/new-benchmark/zip", file=folder())
    root.post(f"{ORGANISE}/rules/zip", file=folder(max_per_day=3))
    assert site.get("benchmarks/topics")["tasks"][0]["max_per_day"] == 3


def test_a_team_cannot_choose_its_final_by_withdrawing_after_the_reveal(site):
    site.create(tasks=[{"private": 0.4}])
    ann = people.signed_up(site, "ann", "Alpha")
    token = ann.token()
    final, _ = site.submit(wrong_on(9), "final", token), site.submit(GOLD, "luckier", token)
    ann.post(f"/submissions/{final}/pick")
    site.api("POST", "benchmarks/topics/reveal")
    assert "picks can no longer change" in words(ann.post(f"/submissions/{final}/unpick", 409))
    assert "only an organiser" in words(ann.post(f"/submissions/{final}/withdraw", 409))
    assert [system for _, system, _ in site.ranks(None)] == ["final"]
    site.api("DELETE", f"submissions/{final}")
    assert [system for _, system, _ in site.ranks(None)] == ["luckier"]


def test_the_upload_form_starts_from_what_was_meant(site):
    site.create(tracks=["closed", "open's"], tasks=[{"slug": "practice"}, {}])
    ann, olga = people.signed_up(site, "ann", team="Ants"), people.organiser(site)
    assert f'href="{SUBMIT}?task=test"' in ann.get("/benchmarks/topics/tasks/test").text
    sent = ann.post(SUBMIT, file=file(lines(GOLD)), task="test", track="open's")
    assert "stored (test, open's track)" in words(page := ann.get(sent.location))
    assert Fields(page, SUBMIT).values["track"] == "open's"
    assert "baseline" not in Fields(olga.get(SUBMIT), SUBMIT).values
    assert "baseline" in Fields(olga.get(SUBMIT, baseline="true"), SUBMIT).values


def test_no_decision_gives_a_team_too_many_finals(site):
    site.create(tracks=["closed", "open"], tasks=[{"private": 0.5}])
    token = site.team("Ants")
    first, second = (site.submit(GOLD, track, token, track=track) for track in ("closed", "open"))
    for each in (first, second):
        site.api("PUT", f"submissions/{each}/pick", token)
    refusal = site.api("PATCH", f"submissions/{second}", status=409, json={"track": "closed"})
    assert refusal["detail"] == f"a team may pick 1 final in the closed track; first unpick submission {first}"
    site.api("PUT", f"submissions/{first}/disqualification", json={"reason": "used the test set"})
    site.api("PATCH", f"submissions/{second}", json={"track": "closed"})
    site.api("DELETE", f"submissions/{first}/disqualification", status=409)


def test_an_abandoned_team_frees_its_name_but_not_its_invitation(site):
    site.create()
    site.team("By token")
    ann, ben = people.signed_up(site, "ann", team="Ants"), people.signed_up(site, "ben")
    ann.agree(f"{ann.team_page()}/members/remove", name="ann")
    site.update(registration="invite")
    ben.post("/account/teams", 409, team="By token")
    ben.post("/account/teams", team="ants")
    assert "By invitation only" in words(ben.get(SUBMIT))


def test_a_new_time_zone_tells_how_the_deadline_now_reads(site):
    site.create(closes="2030-12-30T23:59:00Z")
    notes = site.update(closes="2030-12-30T23:59:00Z", timezone="Etc/GMT+12")["notes"]
    assert "test closes at 2030-12-30 11:59 in Etc/GMT+12" in notes
    assert "2030-12-30 11:59:00 UTC-12" in site.request("GET", "/benchmarks/topics/about").text


def test_views_keep_their_form_and_their_exports(site):
    site.create()
    for errors in (1, 2):
        site.submit(wrong_on(errors), f"run {errors}")
    stranger, board = people.Person(site.app), "/benchmarks/topics"
    link = html.unescape(re.search(r'href="([^"]*format=csv[^"]*)"', stranger.get(f"{board}/compare").text)[1])
    assert "run 1,run 2,0.9,0.8" in stranger.get(link).text
    too_early = stranger.get(f"{board}/compare", 404, first="#1", second="#2", as_of="2020-01-01")
    assert 'name="as_of"' in too_early.text
    assert "entered" in words(stranger.get(f"{board}/diff", start="2030-01-01", end="2020-01-01"))
