"""The files on offer: the organisers' own, and each task's sample, sources and, where it may be seen, gold."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access.permissions import Resource, has_accepted, permissions_of, require_accepted
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.gold import items_of, target_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Attachment, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.errors import Conflict, NotFound, suggestion
from leaderboard.files import Refused, Upload, read_submission
from leaderboard.reading.refusal import listing
from leaderboard.reading.samples import sample_submission


def json_lines(records: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _items(site: Site, viewer: Viewer, slug: str, task: str, resource: Resource) -> Items:
    today = site.today(slug)
    require_accepted(viewer, today)
    permissions_of(viewer, today, task, site.clock()).require(resource)
    return items_of(site, today.rules.task(task), today.gold(today.rules.task(task).slug))


def sample(site: Site, viewer: Viewer, slug: str, task_slug: str) -> Upload:
    today = site.today(slug)
    task = today.rules.task(task_slug)
    permissions_of(viewer, today, task.slug, site.clock()).require(Resource.MATERIALS)
    if task.sample:
        return _own_sample(site, today, task, task.sample)
    if not task.offers_sample:
        needs = f"; a run needs the columns {listing(task.needed_columns, 50)}" if task.needed_columns else ""
        raise NotFound(f"the organisers have given no sample file for {task.slug}{needs}")
    made = sample_submission(target_of(site, task, today.gold(task.slug)))
    return Upload(f"{task.slug}-{made.name}", made.data)


def _own_sample(site: Site, today: Snapshot, task: Task, sample: Attachment) -> Upload:
    """As the organisers gave it. If the gold has since gained items, those get the sample's first row."""
    file = Upload(sample.name, b"".join(attachments.parts(site.database, today.id, sample)))
    golds, current = today.golds(task.slug), target_of(site, task, today.gold(task.slug))
    for gold in reversed(golds if len(golds) > 1 else ()):
        target = target_of(site, task, gold)
        with suppress(Refused):
            entry = read_submission(file, {task.slug: target}, task.slug, site.limits)[0]
            if list(target.ids) == list(current.ids):
                return file
            rows = dict(zip(target.ids, map(json.loads, entry.predictions), strict=True))
            first, id_column = rows[target.ids[0]], current.task_type().sample_id_column
            records = (rows.get(item, first) | {id_column: item} for item in current.ids)
            return Upload(f"{task.slug}-sample.jsonl", json_lines(records))
    return file


def sources(site: Site, viewer: Viewer, slug: str, task: str) -> Upload:
    """One a line where the task goes by lines, and otherwise with their ids."""
    items = _items(site, viewer, slug, task, Resource.MATERIALS)
    if items.sources is None:
        raise NotFound(f"{task} has no sources")
    if not items.has_ids and not any("\n" in source or "\r" in source for source in items.sources):
        return Upload(f"{task}-sources.txt", "".join(source + "\n" for source in items.sources).encode())
    records = ({"id": item, "source": source} for item, source in zip(items.ids, items.sources, strict=True))
    return Upload(f"{task}-sources.jsonl", json_lines(records))


def gold(site: Site, viewer: Viewer, slug: str, task: str) -> Upload:
    """In a form that `gold revise` reads back: a row for each item, or for each reference text."""
    items = _items(site, viewer, slug, task, Resource.GOLD)
    task_type = items.task_type
    records = (
        {"id": item, **record, "split": split}
        for item, gold, split in zip(items.ids, items.references, items.splits, strict=True)
        for record in task_type.gold_records(gold)
    )
    return Upload(f"{task}-gold.jsonl", json_lines(records))


def attachment(site: Site, viewer: Viewer, slug: str, name: str, *, image: bool = False) -> tuple[int, Iterator[bytes]]:
    """The size and the content of one of the benchmark's files, or of an image of its description."""
    today = site.today(slug)
    offered = {each.name: each for each in (today.rules.images if image else today.rules.files)}
    if name not in offered:
        raise NotFound(f'{slug} has no file "{name}"; {suggestion(name, offered)}')
    if not image:
        require_accepted(viewer, today)
    return offered[name].size, attachments.parts(site.database, today.id, offered[name])


def accept_terms(site: Site, viewer: Viewer, slug: str, version: str | None = None) -> None:
    """With `version`, only if those are still the terms."""
    viewer.require_signed_in()
    with site.change(slug, "terms") as change:
        today = change.before
        if version not in (None, today.terms_hash):
            raise Conflict("the terms changed after you opened them; read them again")
        if not has_accepted(viewer, today):
            teams = viewer.teams_in(today.id)
            viewer.require(viewer.user_id is not None or bool(teams), "this token was made for another benchmark")
            who = {"user": viewer.user_id, "team": viewer.entered.get(today.id) if viewer.user_id else min(teams)}
            change.event("terms", {"terms": today.terms_hash, **who})
            change.audit(viewer, "accept terms", f"version {today.terms_hash}")
