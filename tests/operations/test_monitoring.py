import logging

from prometheus_client.parser import text_string_to_metric_families

from leaderboard import logs
from leaderboard.web import board_cache
from leaderboard.worker import leases
from tests.harness import GOLD, wrong_on
from tests.servers import wait_for


def test_metrics_tell_of_the_queue_and_of_no_score(site):
    site.create()
    site.submit(wrong_on(3), "secret-system")
    site.upload(GOLD, system="second")
    site.clock.advance(seconds=40)
    site.upload(GOLD, system="third")
    leases.take(site.site, "fast")
    text = site.request("GET", "/metrics", token=None).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(sample.name.removeprefix("leaderboard_"), *sample.labels.values()): sample.value for sample in samples}
    assert (found["queue_depth", "fast"], found["jobs_running", "fast"], found["queue_depth", "slow"]) == (1, 1, 0)
    assert found["oldest_job_seconds", "fast"] == 41
    assert found["scoring_seconds_count", "scored", "fast"] == 1
    assert 0.7 not in found.values()
    assert not any(name in text for name in ("secret-system", "topics", "accuracy"))


def test_secrets_are_cut_from_any_librarys_lines():
    said = "GET /links/abc_DEF failed for lb_0123456789abcdefghijklmn at postgresql://site:hunter2@db/site"
    line = logs.line(logging.makeLogRecord({"msg": said, "levelname": "ERROR", "name": "other"}))
    assert '"message": "GET /links/*** failed for lb_*** at postgresql://***@db/site"' in line


def test_in_a_rush_a_board_trails_only_for_those_whom_it_cannot_mislead(site, monkeypatch):
    for name, value in {"FEWEST_SUBMISSIONS": 2, "REFRESH_SECONDS": 0, "MOST_SECONDS_BEHIND": 3600}.items():
        monkeypatch.setattr(board_cache, name, value)
    site.create()
    blue = site.team("blue")
    sent = [site.upload(wrong_on(number), blue, system=f"run {number}")[0]["id"] for number in range(6)]

    def shown(token=None):
        return site.board(token)["total"]

    assert shown() == 0
    site.step()
    assert shown() == 0
    wait_for(lambda: shown() == 1, "the board to follow")
    site.step()
    assert shown(blue) == 2
    site.step()
    site.api("DELETE", f"submissions/{sent[0]}", blue)
    assert [row["system"] for row in site.board(None)["rows"]] == ["run 1", "run 2"]
    site.drain()
    assert shown() == 5


def test_readers_who_find_a_board_too_old_share_one_new_ranking(site, monkeypatch):
    for name, value in {"FEWEST_SUBMISSIONS": 2, "REFRESH_SECONDS": 3600, "MOST_SECONDS_BEHIND": 0}.items():
        monkeypatch.setattr(board_cache, name, value)
    site.create()
    for number in range(4):
        site.upload(wrong_on(number), system=f"run {number}")
    totals = []
    for _ in range(3):
        totals.append(site.board(None)["total"])
        site.step()
    assert totals == [0, 1, 1]
