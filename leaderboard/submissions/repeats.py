"""Tell an upload that repeats one of the system's earlier submissions from a new one."""

from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.facts import SubmissionFact
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.packing import digest_of
from leaderboard.submissions import metadata, storage
from leaderboard.submissions.storage import NewSubmission


def versions(site: Site, today: Snapshot, team_id: int, sent: NewSubmission) -> tuple[list[Entry], list[Entry]]:
    """The system's submissions to this task and track that did not fail, and those of them that `sent` repeats."""
    entries = today.team_entries(today.rules.task(sent.task), team_id)
    sent_before = [
        each for each in entries if (each.system, each.track, each.failure) == (sent.system, sent.track, None)
    ]
    return sent_before, [each for each in sent_before if same_predictions(site, today, sent, each.fact)]


def unchanged(today: Snapshot, sent_before: list[Entry], repeated: list[Entry], sent: NewSubmission) -> Entry | None:
    """The system's current submission, if storing this one would add nothing to it."""
    # Every upload of a mean is current, not only the latest.
    candidates = repeated if today.rules.counts == "mean" else sent_before
    current = next((entry for entry in reversed(candidates) if entry.withdrawn_at is None), None)
    if current is None or current not in repeated or current.fact.baseline != sent.baseline:
        return None
    if today.rules.counts == "last":
        # Sending it again makes it the team's last, if another system has been sent since.
        others = today.team_entries(today.rules.task(sent.task), current.fact.team_id)
        later = (each for each in others if each.fact.submitted_at > current.fact.submitted_at)
        if not sent.baseline and any(each.standing and each.track == sent.track for each in later):
            return None
    described = all(value in ("", getattr(current.fact, key)) for key, value in vars(sent.about).items())
    return current if described and sent.metadata == metadata.current(today.rules, current) else None


def already_stored(site: Site, today: Snapshot, team_id: int, sent: NewSubmission) -> Entry | None:
    """The submission that an organiser's upload would repeat."""
    sent_before, repeated = versions(site, today, team_id, sent)
    if not sent.dated:
        return unchanged(today, sent_before, repeated, sent)
    return next((each for each in repeated if sent.is_dated_as(each.order[0])), None)


def same_predictions(site: Site, today: Snapshot, new: NewSubmission, fact: SubmissionFact) -> bool:
    """Whether a new submission has an earlier one's predictions. One file can hold many, so its hash is no proof."""
    if not new.predictions or set(new.predictions.digest.split()).isdisjoint(fact.digest.split()):
        return False
    golds, digest = today.golds(new.task), new.predictions.digest.split()[0]
    if len(golds) == 1:
        return digest == fact.digest.split()[0]
    # After items are dropped, the same file gives fewer predictions.
    gold = next(each for each in golds if each.id == new.predictions.gold_id)
    earlier = storage.predictions(site, today, today.rules.task(new.task), fact.id, gold)
    return earlier is not None and digest_of(earlier) == digest
