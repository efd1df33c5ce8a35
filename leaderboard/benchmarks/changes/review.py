"""What organisers look at before they publish: how each gold file was read, and what a stranger will see."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel, Field

from leaderboard import times
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.changes import creation
from leaderboard.benchmarks.changes.exposure import Exposure
from leaderboard.benchmarks.definitions.bundle import Bundle
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.files import Limits
from leaderboard.reading.notes import from_stored, level_of, warning, warnings_in
from leaderboard.reading.refusal import count, listing

ROWS_SHOWN, LABELS_SHOWN, CHARS_SHOWN = 5, 50, 300


class ReviewedItem(BaseModel):
    id: str
    gold: list[str]
    split: str
    source: str | None


class TaskReview(BaseModel):
    slug: str
    title: str
    type: str
    metrics: list[str]
    items: int
    columns: dict[str, str] = Field(description="What was read from where.")
    first_items: list[ReviewedItem]
    label_count: int
    labels: dict[str, int] = Field(description=f"The {LABELS_SHOWN} commonest, with their numbers of items.")
    splits: dict[str, int]
    warnings: list[str]
    notes: list[str] = Field(description="What was done in reading its files.")
    strangers_see: list[str]


class Review(BaseModel):
    slug: str
    title: str
    status: str
    tasks: list[TaskReview]
    strangers_see: list[str]
    findings: list[str] = Field(description="What gives gold away. Publishing waits for your agreement to these.")
    notes: list[str] = []


def _columns(items: Items) -> dict[str, str]:
    layout = items.layout
    ids = layout.id_column or ("an unnamed column" if items.has_ids else "none; items are numbered from 1")
    found = {"ids": ids, "gold": ", ".join(layout.gold_column) or "an unnamed column, or each line"}
    found |= items.task_type.described()
    if items.sources:
        found["sources"] = layout.source_column or "a file of their own"
    return found | ({"kept with each item": ", ".join(items.tags)} if items.tags else {})


def _sample_of(task: Task) -> str:
    if task.sample:
        return f"your sample file, {task.sample.name}"
    return "a sample file with the items' ids" if task.offers_sample else "no sample file"


def _seen_of_task(rules: Rules, task: Task, items: Items, *, gives_away: bool) -> list[str]:
    offered = [_sample_of(task)]
    if items.sources:
        offered.append("the sources")
    if items.labels and not items.labels_give_items_away:
        offered.append("the list of labels")
    if task.slices:
        offered.append(f"the values of {', '.join(task.slices)}")
    since = f"From {times.shown(task.opens, rules.timezone)}" if task.opens else "At once"
    scores = "Scores on the public split at once, and on the private split after the reveal."
    hidden = "Some or all of the gold, as the findings say." if gives_away else "None of the gold."
    return [
        f"{since}: {'; '.join(offered)}.",
        "The gold, item by item." if task.publish_gold else hidden,
        "No scores until the reveal." if task.blind else scores if "private" in items.splits else "All scores at once.",
    ]


def _task(exposure: Exposure, task: Task, items: Items, notes: Sequence[str]) -> TaskReview:
    task_type = items.task_type
    labels = task_type.label_counts(items.references)
    if task.is_late(exposure.now):
        notes = [*notes, warning("its deadline has passed, so no upload would be ranked")]
    first = [
        ReviewedItem(
            id=items.ids[at],
            gold=[text[:CHARS_SHOWN] for text in task_type.reviewed(items.references[at])[:ROWS_SHOWN]],
            split=items.splits[at],
            source=items.sources[at][:CHARS_SHOWN] if items.sources else None,
        )
        for at in range(min(ROWS_SHOWN, len(items.ids)))
    ]
    return TaskReview(
        slug=task.slug,
        title=task.title,
        type=task.type,
        metrics=[column.spec for column in task.columns],
        items=len(items.ids),
        columns=_columns(items),
        first_items=first,
        label_count=len(labels),
        labels=dict(labels.most_common(LABELS_SHOWN)),
        splits=Counter(items.splits),
        warnings=warnings_in(notes),
        notes=[note for note in notes if level_of(note) == "note"],
        strangers_see=_seen_of_task(exposure.rules, task, items, gives_away=bool(exposure.of_task(task.slug))),
    )


def _review(exposure: Exposure, status: str, tasks: list[TaskReview], entries: int) -> Review:
    rules = exposure.rules
    seen = [] if rules.visibility == "public" else ["Nothing at all. What follows is what invited teams see."]
    seen.append("The title, the description and the rules.")
    seen.append("No team's name until the reveal." if rules.anonymous else "The names of teams and systems.")
    if rules.files:
        names = listing([each.name for each in rules.files])
        seen.append(f"The files {names}, after accepting the terms." if rules.terms else f"The files {names}.")
    if entries:
        seen.append(f"The {count(entries, 'submission')} made so far.")
    return Review(
        slug=rules.slug, title=rules.title, status=status, tasks=tasks, strangers_see=seen, findings=exposure.findings()
    )


def of_bundle(bundle: Bundle, limits: Limits) -> Review:
    """The benchmark that a bundle would make. It needs no site."""
    rules, readings, notes = creation.read(bundle, limits)
    exposure = creation.exposure_of(bundle, rules, readings, limits, times.now())
    tasks = [_task(exposure, task, *readings[task.slug][:2]) for task in rules.tasks]
    return _review(exposure, bundle.definition.status, tasks, 0).model_copy(update={"notes": notes})


def of_benchmark(site: Site, viewer: Viewer, slug: str) -> Review:
    today = site.today(slug)
    viewer.require_organiser(today.id)
    exposure, tasks = Exposure.of(site, viewer, today), []
    for task in today.rules.live_tasks:
        notes = [from_stored(note) for event in today.events("reading", task.slug) for note in event.value["notes"]]
        tasks.append(_task(exposure, task, items_of(site, task, today.gold(task.slug)), notes))
    review = _review(exposure, today.status, tasks, today.submission_count())
    return review.model_copy(update={"notes": creation.missing_images(today.rules)})
