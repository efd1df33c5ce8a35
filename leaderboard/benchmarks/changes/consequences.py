"""What a change of rules would do that its organiser may not expect."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from leaderboard import times
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.reading.refusal import count


def of_rules(today: Snapshot, rules: Rules, now: datetime) -> list[str]:
    """Those that can be undone."""
    old = {task.slug: task for task in today.rules.tasks}
    found = [each for task in rules.tasks for each in _of_deadline(today, rules, old.get(task.slug), task, now)]
    if today.status != "draft":
        found += _of_benchmark(today, rules)
    return found


def what_opens(today: Snapshot, rules: Rules, now: datetime) -> list[str]:
    """What was hidden and would be seen, or would be ranked although it was made after the scores were seen."""
    if today.status == "draft":
        return []
    old, found = today.rules, []
    if (old.visibility, rules.visibility) == ("participants", "public"):
        found.append("Anyone will see the benchmark and its boards.")
    if old.anonymous and not rules.anonymous and today.submission_count():
        found.append("Anyone will see the teams' names, before the reveal.")
    tasks = {task.slug: task for task in old.tasks}
    for task in rules.tasks:
        if task.slug in tasks:
            found += _opens_of_task(today, tasks[task.slug], task, now)
    return found


def _moved(today: Snapshot, old: Task, task: Task) -> int:
    """How many submissions would become late, or stop being so."""
    return sum(today.would_be_late(entry, task) != entry.late for entry in today.entries(old) if entry.standing)


def of_late_uploads(exposure: Exposure, today: Snapshot, tasks: Iterable[Task]) -> list[str]:
    """What speaks against the late uploads that new rules of these stored tasks would rank."""
    found = []
    for task in tasks:
        late = (entry for entry in today.entries(today.rules.task(task.slug)) if entry.late and entry.standing)
        ranked = [entry.fact.submitted_at for entry in late if not today.would_be_late(entry, task)]
        found += exposure.of_late_uploads(task.slug, ranked)
    return found


def _is_extended(old: Task, task: Task) -> bool:
    return old.closes is not None and (task.closes is None or task.closes > old.closes)


def _of_deadline(today: Snapshot, rules: Rules, old: Task | None, task: Task, now: datetime) -> Iterator[str]:
    if task.closes == (old and old.closes):
        return
    closes = task.closes and times.shown(task.closes, rules.timezone)
    if old and old.closes and task.closes and rules.timezone != today.rules.timezone:
        yield f"The deadline of {task.slug} moves from {times.shown(old.closes, today.rules.timezone)} to {closes}."
    if old and (due := today.reveal_time(old)) and task.closes and task.closes > due:
        yield f"The scheduled reveal of {task.slug} waits for the new deadline, {closes}."
    if task.is_late(now) and not (old and _is_extended(old, task)):
        moved = _moved(today, old, task) if old else 0
        yield (
            f"The deadline of {task.slug}, {closes}, is in the past. {count(moved, 'submission')} would leave the "
            "board as late, and no new upload would be ranked."
        )


def _of_benchmark(today: Snapshot, rules: Rules) -> Iterator[str]:
    old = today.rules
    entries = [entry for task in old.live_tasks for entry in today.entries(task)]
    if entries and (added := [track for track in rules.tracks if track not in old.tracks]):
        joining = f'The {count(len(entries), "submission")} so far will join the track "{added[0]}".'
        further = "Each further track gives every team another quota and another final."
        yield further if old.tracks else f"{joining} {further}"
    counted = {task.slug for task in old.live_tasks if task.overall}
    new = [task.slug for task in rules.live_tasks if task.overall and task.slug not in counted]
    if new and any(entry.fact.task in counted for entry in entries):
        yield (
            f"Every row of the overall board loses its rank until it has a score on {' and '.join(new)}. "
            "To avoid that, keep the task off the overall board."
        )
    given, kept = {name for entry in entries for name in entry.metadata}, {field.name for field in rules.fields}
    for name in (field.name for field in old.fields if field.name in given - kept):
        yield (
            f'What teams gave as "{name}" leaves today\'s boards, and a fact of another name does not take it over. '
            "It returns if the name does."
        )
    if rules.terms and rules.terms != old.terms:
        yield "Everyone must accept the new terms before their next download or upload."


def _opens_of_task(today: Snapshot, old: Task, task: Task, now: datetime) -> Iterator[str]:
    if today.revealed(task.slug) and _is_extended(old, task):
        yield (
            f"{task.slug} is revealed, so teams have seen its final scores. "
            f"{count(_moved(today, old, task), 'late submission')} would be ranked"
            f"{'' if task.is_late(now) else ', and so would new uploads'}."
        )
    if task.publish_gold and not old.publish_gold:
        yield f"Anyone will be able to download the gold of {task.slug}."
        yield f"Once no score of {task.slug} is hidden, anyone will see its analysis, with the systems' answers."
    if old.blind and not task.blind and not today.revealed(task.slug):
        yield f"Anyone will see the public scores of {task.slug}, before the reveal."
