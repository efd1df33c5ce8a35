"""A team's and an organiser's work through the pages, in Chromium, on PostgreSQL with Celery."""

import re

import pytest

from leaderboard.accounts import users
from leaderboard.db import Database
from leaderboard.times import now
from tests import deployment
from tests.browser import chosen, create_account, expect, fill, follow, press, told, visitor
from tests.harness import toml, zipped
from tests.prerequisites import need
from tests.servers import wait_for
from tests.tasks import test_custom


def first_admin_link(site):
    database = Database(site.location)
    with database.write() as connection:
        link = users.first_admin_link(connection, now())
    database.close()
    return link.path


def upload(page, system, content):
    page.goto("/benchmarks/topics/submit")
    page.get_by_label("File", exact=True).set_input_files(chosen(content))
    fill(page, {"System name": system})
    press(page, "Upload")


@pytest.mark.long
def test_from_an_upload_to_the_deletion(chromium):
    need(not deployment.missing("cluster"), deployment.missing("cluster"))
    # With no sweep to speak of, only Celery's messages can start a job.
    settings = {
        "LEADERBOARD_ALLOW_SCORERS": "true",
        "LEADERBOARD_SCORER_SECONDS": "1",
        "LEADERBOARD_SWEEP_SECONDS": "3600",
    }
    with (
        deployment.deployed("cluster", settings) as site,
        visitor(chromium, site.url) as olga,
        visitor(chromium, site.url) as ann,
    ):
        server, worker = site.server(), site.worker("--queue", "fast")
        for service in site.services:
            service.wait_until_ready()
        olga.goto(first_admin_link(site))
        create_account(olga, "olga")
        follow(olga, "New benchmark")
        task = test_custom.definition()
        content = zipped({"benchmark.toml": toml(tasks=task["tasks"], max_total=3), **task["files"]})
        olga.get_by_label("A zip of benchmark.toml").set_input_files(chosen(content, "topics.zip"))
        press(olga, "Create from the zip")
        press(olga, "Publish")
        told(olga, "The benchmark is published")

        ann.goto("/sign-up?next=/benchmarks/topics/submit")
        create_account(ann, "ann")
        fill(ann, {"Team name": "Ants"})
        press(ann, "Register")
        told(ann, "Your team is registered")
        for system, offset in (("near", 1), ("far", 2)):
            upload(ann, system, test_custom.run("fine", offset))
            expect(ann.locator("#receipt.success")).to_contain_text(re.compile(rf"scored\s+error {offset / 2:.4f}"))
        upload(ann, "broken", test_custom.run("object"))
        expect(ann.locator("#receipt.error")).to_contain_text("Scoring failed: the notes are rude")
        expect(ann.locator("#quota")).to_contain_text("1 left")

        follow(ann, "Withdraw… submission 2")
        press(ann, "Withdraw")
        told(ann, "Submission 2 is withdrawn")
        follow(ann, "Boards")
        expect(ann.locator("tbody tr")).to_have_text([re.compile(r"near.*0\.5000", re.S)])

        follow(olga, "All submissions")
        follow(olga, "Manage submission 3")
        press(olga, "Score it again")
        told(olga, "will be scored again")
        expect(olga.locator("main")).to_contain_text("the notes are rude")

        olga.goto("/benchmarks/topics/organise/gold")
        olga.get_by_label("Corrected gold").set_input_files(chosen(test_custom.GOLD.replace(b".5,", b".25,")))
        press(olga, "Preview")
        told(olga, "30 changed")
        press(olga, "Apply this and score again")
        told(olga, "Gold version 2")
        wait_for(site.idle, "the rescoring")
        ann.reload()
        expect(ann.locator("tbody tr")).to_have_text([re.compile(r"near.*0\.7500", re.S)])

        follow(olga, "People")
        press(olga, "Remove… Ants")
        told(olga, "Its 2 submissions will be withdrawn")
        press(olga, "Go ahead")
        told(olga, "Ants is removed")
        ann.reload()
        expect(ann.locator("tbody tr")).to_have_count(0)

        follow(olga, "Rename or remove")
        olga.locator("input[name=confirm]").fill("topics")
        olga.locator("input[name=confirm]").press("Enter")
        told(olga, "topics is deleted")
        assert [ann.goto(path).status for path in ("/benchmarks/topics", "/submissions/1")] == [404, 404]
        assert worker.said("job finished") and not server.said("job finished")
