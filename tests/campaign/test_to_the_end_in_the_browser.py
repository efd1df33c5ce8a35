"""Mail, the provider and every exception, by clicks in Chromium, against real processes in both modes."""

import re
from contextlib import ExitStack
from datetime import timedelta

import pytest

from leaderboard.times import now
from tests import browser, deployment
from tests.accounts.people import PASSWORD
from tests.browser import chosen, expect, fill, follow, press, told
from tests.harness import GOLD, lines, toml, wrong_on
from tests.notices.post import Post
from tests.prerequisites import need
from tests.provider import Provider
from tests.receivers import Hook, MailServer, link_in, text_of
from tests.servers import free_port, wait_for

TASKS = [{"slug": "test", "blind": True, "closes": "2020-01-01", "max_total": 2}, {"slug": "next", "gold": "next.txt"}]


class Running:
    def __init__(self, stack, mode, chromium):
        self.mail, self.hook, self.provider = (stack.enter_context(each()) for each in (MailServer, Hook, Provider))
        self.site = site = stack.enter_context(deployment.deployed(mode, {"LEADERBOARD_WORKERS": "1"}))
        if mode == "cluster":
            site.worker("--queue", "fast")  # which has none of the settings below
        site.settings |= Post(self.mail, self.hook).settings | self.provider.settings
        site.settings["LEADERBOARD_PUBLIC_URL"] = site.url
        self.server = site.server()
        if mode == "cluster":
            site.server(free_port())
        for service in site.services:
            service.wait_until_ready()
        site.create({"benchmark.toml": toml(tasks=TASKS), "gold.txt": lines(GOLD), "next.txt": lines("xy")})
        self.visit = lambda **more: stack.enter_context(
            browser.visitor(chromium, site.url, [self.provider.url], **more)
        )

    def mail_about(self, subject, address="ann@example.org"):
        def arrived():
            return [mail for mail in self.mail.to(address) if subject in mail["Subject"]]

        return wait_for(arrived, f"a mail about {subject}")[-1]


def upload(page, system, content, outcome):
    page.goto("/benchmarks/topics/submit?task=test")
    page.get_by_label("File", exact=True).set_input_files(chosen(lines(content), "run.txt"))
    fill(page, {"System name": system})
    press(page, "Upload")
    told(page, outcome)


def admin_through_the_provider(running):
    olga = running.visit()
    running.provider.person = {"sub": "olga", "preferred_username": "olga"}
    olga.goto(running.server.said(r"http\S+/links/\S+")[0])
    press(olga, "Continue with Acme")
    told(olga, "signed in as olga")
    return olga


def invited_by_mail(running, olga):
    olga.goto("/benchmarks/topics/organise/people")
    fill(olga, {"Or invite by email": "ann@example.org"})
    press(olga, "Mail the invitations")
    told(olga, "1 invitation will be mailed")
    ann = running.visit(java_script_enabled=False)
    ann.goto(link_in(running.mail_about("An invitation")))
    follow(ann, "Create an account")
    fill(ann, {"User name": "ann", "Password": "soon forgotten", "Email": "ann@example.org"})
    press(ann, "Create the account")
    fill(ann, {"Team name": "Ants"})
    press(ann, "Register")
    ann.goto(link_in(running.mail_about("Confirm")))
    press(ann, "Confirm the address")
    told(ann, "Your address is confirmed")
    return ann


def reset_and_link(running, ann):
    press(ann, "Sign out")
    follow(ann, "Sign in")
    follow(ann, "Forgot your password?")
    fill(ann, {"User name or email": "ann@example.org"})
    press(ann, "Mail me a link")
    ann.goto(link_in(running.mail_about("Reset")))
    fill(ann, {"New password": PASSWORD})
    press(ann, "Change the password")
    running.provider.person = {"sub": "someone"}
    fill(ann, {"Your password, to link the account": PASSWORD})
    press(ann, "Link my account")
    told(ann, "You can now sign in with Acme")
    press(ann, "Sign out")
    follow(ann, "Sign in")
    follow(ann, "Sign in with Acme")
    told(ann, "signed in as ann")


def announce_while_mail_is_down(running, olga, ann):
    running.mail.stop()
    olga.goto("/benchmarks/topics")
    follow(olga, "Announcements")
    fill(olga, {"New announcement (Markdown)": "The **data** is out."})
    press(olga, "Announce")
    told(olga, "is posted")
    ann.goto("/benchmarks/topics/about")
    expect(ann.get_by_label("Newest announcement").locator("strong")).to_have_text("data")
    wait_for(lambda: any(each["error"] for each in running.site.api("GET", "notices")), "a failed try")
    follow(olga, "Admin")
    follow(olga, "Outbox")
    expect(olga.locator("tbody tr", has_text="ann@example.org")).to_contain_text("refused")
    running.mail.start()
    press(olga, "Send all now")
    running.mail_about("The data is out")


def late_uploads(running, olga, ann):
    upload(ann, "late", wrong_on(3), "after the deadline")
    olga.goto("/submissions/1/manage")
    fill(olga, {"Why it counts, for the audit log": "our server was down"})
    press(olga, "Accept as on time")
    told(olga, "counts as on time")
    olga.goto("/benchmarks/topics/organise")
    fill(olga, {"The team's deadline (UTC)": "2999-01-01T12:00", "Reason, for the audit log": "a flood"})
    press(olga, "Extend")
    told(olga, "The deadline of Ants is set")
    assert "2999-01-01 12:00" in text_of(running.mail_about("your team's deadline"))
    upload(ann, "extended", wrong_on(2), re.compile(r"is stored \(test\)\.\s+(queued|scor)"))
    expect(ann.locator("#quota")).to_contain_text("2999-01-01 12:00")
    wait_for(running.site.idle, "scoring")
    press(olga, "Take back from Ants")
    press(olga, "Go ahead")
    told(olga, "taken back")


def replace_the_other_task(olga):
    follow(olga, "Edit rules")
    expect(olga.locator("#task-1").get_by_label("Gold", exact=True)).to_have_count(0)
    other = olga.locator("#task-2")
    other.get_by_role("combobox", name="Type").select_option(label="Regression")
    fill(other, {"Metrics": "rmse"})
    press(olga, "Save the rules")
    told(olga, 'choose "next.txt" in the field "Gold" again')
    other.get_by_label("Gold", exact=True).set_input_files(chosen(lines([1.5, 3, 2]), "numbers.txt"))
    press(olga, "Save the rules")
    told(olga, "replaced the task next")
    olga.locator("#task-2").get_by_label("Remove this task").check()
    press(olga, "Save the rules")
    press(olga, "Go ahead")
    told(olga, "removed the task next")


def reveal_on_schedule_and_practise(running, olga, ann):
    follow(olga, "Schedule")
    fill(olga, {"Practice uploads a day": "1"})
    press(olga, "Allow practice")
    fill(olga, {"Time of the reveal (UTC)": "2999-01-01T12:00"})
    press(olga, "Schedule it")
    press(olga, "Go ahead")
    expect(olga.locator("#scheduled li")).to_contain_text("2999-01-01 12:00")
    soon = now() + timedelta(seconds=3)  # the form takes whole minutes
    running.site.api("PUT", "benchmarks/topics/reveal/schedule", json={"at": soon.isoformat()})
    running.mail_about("are revealed")
    upload(ann, "hindsight", GOLD, "It is for practice")
    upload(ann, "more hindsight", wrong_on(1), "1 practice upload a day")
    ann.goto("/submissions/1/manage")
    fill(ann, {"Description (Markdown)": "Our paper's system", "Paper link": "https://example.org/paper"})
    press(ann, "Save the description and links")
    expect(ann.get_by_role("link", name="Paper", exact=True)).to_have_attribute("href", "https://example.org/paper")
    wait_for(running.site.idle, "scoring")
    assert [row["system"] for row in running.site.api("GET", "benchmarks/topics/board")["rows"]] == ["late"]


@pytest.mark.long
@pytest.mark.parametrize("mode", deployment.MODES)
def test_a_campaign_to_its_end(mode, chromium):
    need(not deployment.missing(mode), deployment.missing(mode))
    with ExitStack() as stack:
        running = Running(stack, mode, chromium)
        olga = admin_through_the_provider(running)
        ann = invited_by_mail(running, olga)
        reset_and_link(running, ann)
        announce_while_mail_is_down(running, olga, ann)
        late_uploads(running, olga, ann)
        replace_the_other_task(olga)
        reveal_on_schedule_and_practise(running, olga, ann)

        ann.goto(running.mail_about("are revealed")["List-Unsubscribe"].strip("<>"))
        press(ann, "Unsubscribe")
        told(ann, "You are unsubscribed")
        running.site.api("POST", "benchmarks/topics/announcements", json={"text": "Goodbye"})
        wait_for(lambda: len(running.hook.posts) >= 6 and not running.site.api("GET", "notices"), "the last post")
        posted = sorted(text.split("\n")[1] for text in running.hook.texts)
        assert posted == [
            "Goodbye",
            "New leader of test: late, of Ants, with Accuracy 0.7000.",
            "The **data** is out.",
            "The results of test are revealed.",
            "The task next is removed.",
            "The task next is replaced. Download its files again.",
        ]
        subjects = [mail["Subject"] for mail in running.mail.mails]
        assert len(set(subjects[:5])) == 5 and len(subjects) == 9, subjects
