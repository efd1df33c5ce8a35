"""Random campaigns against a model that replays its whole story for every question."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from tests.harness import lines

ITEMS = [f"i{at}" for at in range(12)]


@dataclass
class Sent:
    id: int
    team: str
    system: str
    at: datetime
    labels: dict
    withdrawn_at: datetime | None = None


def table(labels):
    return lines(["id,label", *(f"{item},{label}" for item, label in labels.items())])


class Campaign:
    def __init__(self, site, seed):
        self.site, self.draw, self.sent, self.added = site, random.Random(seed), [], 0
        self.rules = {"rows": "system", "counts": "best"}
        self.golds = [(site.clock.now, self.labels(ITEMS))]
        self.change_rules(site.create)

    def labels(self, items):
        return {item: self.draw.choice("abc") for item in items}

    def gold_at(self, time):
        return next((gold for since, gold in reversed(self.golds) if since <= time), self.golds[0][1])

    def some_time(self):
        span = self.site.clock.now - self.golds[0][0] + timedelta(days=5)
        return self.site.clock.now - span * self.draw.random()

    def upload(self):
        team, system, labels = self.draw.choice("ABC"), self.draw.choice("xy"), self.labels(self.golds[-1][1])
        [accepted] = self.site.upload(table(labels), name="run.csv", team=team, system=system)
        self.sent.append(Sent(accepted["id"], team, system, self.site.clock.now, labels))

    def import_backdated(self):
        team, system, at = self.draw.choice("ABC"), self.draw.choice("xy"), self.some_time()
        labels = self.labels(self.gold_at(at))
        row = f"team,system,date,file\n{team},{system},{at.isoformat()},run.csv\n"
        [submission] = self.site.import_table(row, [table(labels)])["submissions"]
        self.sent.append(Sent(submission, team, system, at, labels))

    def withdraw(self):
        if standing := [each for each in self.sent if not each.withdrawn_at]:
            chosen = self.draw.choice(standing)
            self.site.api("DELETE", f"submissions/{chosen.id}")
            chosen.withdrawn_at = self.site.clock.now

    def change_rules(self, send=None):
        if not send:
            self.rules = {"rows": self.draw.choice(["system", "team"]), "counts": self.draw.choice(["best", "last"])}
            if self.draw.random() < 0.4:
                self.rules["closes"] = (self.some_time() + timedelta(days=6)).isoformat()
        metrics = ["accuracy", *self.draw.sample(["f1_macro", "mcc"], self.draw.randrange(3))]
        task = {"gold": "gold.csv", "metrics": metrics, "labels": list("abc")}
        (send or self.site.update)({"gold.csv": table(self.golds[0][1])}, tasks=[task], **self.rules)

    def revise_gold(self):
        gold = dict(self.golds[-1][1])
        changed, dropped = self.draw.sample(list(gold), 2)
        gold[changed] = "a" if gold[changed] != "a" else "b"
        if self.draw.random() < 0.2:
            self.added += 1
            gold[f"new{self.added}"] = "c"
        drop = [dropped] if self.draw.random() < 0.4 and len(gold) > 6 else []
        self.site.revise(table(gold), name="gold.csv", drop=drop)
        self.golds.append((self.site.clock.now, {item: label for item, label in gold.items() if item not in drop}))

    def replay(self, time, gold):
        closes = datetime.fromisoformat(self.rules.get("closes", "9999-01-01T00:00Z"))
        rows = {}
        for each in sorted(self.sent, key=lambda each: (each.at, each.id)):
            if each.at > min(time, closes) or (each.withdrawn_at and each.withdrawn_at <= time):
                continue
            if not set(gold) <= set(each.labels):
                continue
            score = sum(each.labels[item] == label for item, label in gold.items()) / len(gold)
            key = each.team if self.rules["rows"] == "team" else (each.team, each.system)
            keeps_best = self.rules["rows"] == "team" and self.rules["counts"] == "best"
            if not (keeps_best and key in rows and rows[key][0] >= score):
                rows[key] = score, each.id
        return {
            (1 + sum(other > score for other, _ in rows.values()), submission, round(score, 12))
            for score, submission in rows.values()
        }


def ranked(board):
    return {(row["rank"], row["submission"], round(row["score"], 12)) for row in board["rows"] if row["rank"]}


@pytest.mark.long
@pytest.mark.parametrize("seed", [1, 2])
def test_past_boards_never_change_and_equal_a_naive_replay(site, seed):
    campaign, permalinks = Campaign(site, seed), {}
    steps = [campaign.upload] * 9 + [campaign.import_backdated] * 4
    steps += [campaign.withdraw, campaign.change_rules, campaign.revise_gold] * 3
    campaign.draw.shuffle(steps)
    times = []
    for step in steps:
        site.clock.advance(days=1)
        step()
        while True:
            board = site.board()
            permalinks[board["revision"]] = board
            if not site.step():
                break
        # The cache would otherwise answer for the past, and prove nothing.
        site.site.caches.views = type(site.site.caches.views)(128)
        for revision, board in permalinks.items():
            assert site.board(revision=revision) == board
        times += [site.clock.now]
        for time in [*times, campaign.some_time(), campaign.some_time()]:
            assert ranked(site.board(as_of=time.isoformat())) == campaign.replay(time, campaign.gold_at(time))
        time = campaign.some_time()
        assert ranked(site.board(as_of=time.isoformat(), gold="latest")) == campaign.replay(time, campaign.golds[-1][1])
    assert len(permalinks) > len(steps)
