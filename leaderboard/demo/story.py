"""Play the sample benchmarks' history through the real use cases, with the site's clock turned back."""

import time
from datetime import timedelta

from sqlalchemy import func, select

from leaderboard import times
from leaderboard.accounts.viewer import ADMIN
from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.definitions import parsing
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.site import Site
from leaderboard.db.models import Job
from leaderboard.demo import digits, inbox, models, texts
from leaderboard.demo.sample import GoldFix, Sample
from leaderboard.files import Upload
from leaderboard.rescoring import gold_revision
from leaderboard.submissions import accept
from leaderboard.submissions.intake import UploadRequest
from leaderboard.submissions.storage import About
from leaderboard.worker.pool import Pool

SLUGS = frozenset({"digits", "translation", "captions"})
"""Those that every release's demo has, by which its folder is known."""
_FIRST_DAY = 240


def populate(site: Site) -> None:
    real_clock, pool = site.clock, Pool(site)
    site.wake = pool.wake
    pool.start()
    try:
        for sample in (digits.sample(), texts.translation(), texts.captions(), inbox.sample(), models.sample()):
            _play(site, sample)
    finally:
        pool.stop()
        site.clock = real_clock


def _play(site: Site, sample: Sample) -> None:
    def turn_back(days: int) -> None:
        site.clock = lambda: times.now() - timedelta(days=days)

    turn_back(_FIRST_DAY)
    bundle = Bundle(parsing.parse(sample.toml.encode()), sample.files)
    creation.create(site, ADMIN, bundle)
    slug = bundle.definition.slug
    for step in sorted(sample.history, key=lambda step: -step.days_ago):
        turn_back(step.days_ago)
        if isinstance(step, GoldFix):
            gold_revision.revise(
                site, ADMIN, slug, step.task, [Upload("gold.txt", step.gold)], (), gold_revision.Intent(step.reason)
            )
        else:
            for task, output in step.outputs.items():
                request = UploadRequest(
                    Upload("output.txt", output),
                    task=task,
                    system=step.system,
                    track=step.track,
                    about=About(step.description),
                    team=step.team,
                    baseline=step.baseline,
                    metadata=step.metadata,
                )
                accept.store(site, accept.read(site, ADMIN, slug, request))
        _wait_for_scores(site)


def _wait_for_scores(site: Site) -> None:
    while True:
        with site.database.read() as connection:
            if not connection.scalar(select(func.count(Job.id))):
                return
        time.sleep(0.01)
