from tests.harness import GOLD, wrong_on


def test_a_daily_quota_resets_at_the_benchmarks_midnight(site):
    site.create(max_per_day=1, timezone="Asia/Tokyo")
    token = site.team("Ants")
    site.upload(wrong_on(1), token)
    assert site.upload(wrong_on(2), token, status=429)["resets_at"] == "2025-03-01T15:00:00Z"
    site.clock.advance(hours=3)
    site.upload(wrong_on(2), token, status=202)


def test_a_quota_is_per_team_task_and_track(site):
    site.create(max_total=1, tracks=["closed", "open"], tasks=[{"slug": "a"}, {"slug": "b"}])
    ants, bees = site.team("Ants"), site.team("Bees")
    for token, task, track in [(ants, "a", "closed"), (ants, "a", "open"), (ants, "b", "open"), (bees, "a", "open")]:
        site.upload(wrong_on(1), token, status=202, task=task, track=track)
        assert site.upload(wrong_on(2), token, status=429, task=task, track=track)["resets_at"] is None


def test_refusals_and_repeats_are_free_and_withdrawing_refunds_nothing(site):
    site.create(max_total=2)
    token = site.team("Ants")
    site.upload(GOLD[1:], token, status=422)
    first = site.submit(wrong_on(1), token=token)
    assert site.submit(wrong_on(1), token=token) == first
    second = site.submit(wrong_on(2), token=token)
    assert site.submit(wrong_on(1), token=token) > second
    assert site.ranks() == [(1, "run", 0.9)]
    site.api("DELETE", f"submissions/{second}", token)
    site.upload(wrong_on(3), token, status=429)


def test_a_grant_allows_exactly_that_many_more(site):
    site.create(max_total=1, max_per_day=1)
    token = site.team("Ants")
    site.api("POST", "benchmarks/topics/grants", json={"team": "ants", "uploads": 2})
    for errors, status in enumerate([202, 202, 202, 429]):
        site.upload(wrong_on(errors), token, status=status)


def test_a_repeat_is_still_free_after_items_are_dropped(site):
    site.create(max_total=1)
    token = site.team("Ants")
    first = site.submit(GOLD, token=token)
    site.revise(drop="1")
    site.drain()
    assert site.submit(GOLD, token=token) == first
