import pytest

from tests.harness import GOLD, wrong_on


def campaign(site):
    site.create(timezone="America/New_York")
    for day, team, system, errors in [
        (1, "A", "first", 5),
        (2, "B", "second", 3),
        (3, "A", "first", 4),
        (4, "A", "first", 1),
    ]:
        site.submit(wrong_on(errors), system, team=team, submitted_at=f"2024-01-0{day}T23:30:00-05:00")


def test_a_date_alone_is_the_end_of_that_day_in_the_benchmarks_zone(site):
    campaign(site)
    assert site.ranks(as_of="2024-01-02") == [(1, "second", 0.7), (2, "first", 0.5)]
    assert site.ranks(as_of="2024-01-02T23:59:59Z") == [(1, "first", 0.5)]
    assert site.ranks(as_of="2024-01-03T05:30:00 01:00") == site.ranks(as_of="2024-01-02")
    assert site.ranks(as_of="2023-12-31") == []


def test_records_and_progress(site):
    campaign(site)
    found = site.get("benchmarks/topics/history", team="A")
    assert [(each["system"], each["score"]) for each in found["records"]] == [
        ("first", 0.5),
        ("second", 0.7),
        ("first", 0.9),
    ]
    assert [each["score"] for each in found["progress"]] == [0.5, 0.6, 0.9]


def test_diff_says_who_entered_left_rose_and_fell(site):
    campaign(site)
    gone = site.submit(wrong_on(9), "gone", submitted_at="2024-01-01")
    site.submit(wrong_on(8), "new")
    site.api("DELETE", f"submissions/{gone}")
    found = site.get("benchmarks/topics/diff", start="2024-01-03", end="2025-12-31")
    moved = {kind: [each["system"] for each in found[kind]] for kind in ("entered", "left", "rose", "fell")}
    assert moved == {"entered": ["new"], "left": ["gone"], "rose": ["first"], "fell": ["second"]}


def test_one_system_across_benchmarks_leaves_out_anonymous_ones(site):
    token = site.team("Ants")
    for slug, anonymous in [("topics", False), ("more", False), ("secret", True)]:
        site.create(slug=slug, anonymous=anonymous)
        site.submit(GOLD, "svm", token, benchmark=slug)
    assert [each["benchmark"] for each in site.get("systems", None, system="svm")] == ["topics", "more"]
    assert [each["rank"] for each in site.get("systems", token, system="svm")] == [1, 1, 1]


def test_a_task_added_later_is_not_on_an_earlier_overall_board(site):
    tasks = [{"slug": "one"}, {"slug": "two"}]
    site.create(tasks=tasks)
    for task in ("one", "two"):
        site.submit(wrong_on(2), task=task)
    site.clock.advance(days=2)
    site.update(tasks=[*tasks, {"slug": "three"}])
    assert site.ranks(as_of="2025-03-01") == [(1, "run", 0.8)]
    assert site.ranks() == [(None, "run", None)]
    site.submit(wrong_on(5), task="three")
    moved = site.get("benchmarks/topics/diff", start="2025-03-01", end="2025-03-04")["rescored"]
    assert [(each["score_before"], each["score_after"]) for each in moved] == [(0.8, pytest.approx(0.7))]
