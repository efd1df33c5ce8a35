"""Published gold with the systems' outputs, in a folder that `benchmark create` and `import` turn into the boards."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomli_w

from leaderboard import times
from leaderboard.accounts.viewer import Viewer
from leaderboard.analysis.view import may_see
from leaderboard.benchmarks.access.downloads import json_lines
from leaderboard.benchmarks.access.permissions import Resource, permissions_of
from leaderboard.benchmarks.access.release_notice import LEFT_OUT
from leaderboard.benchmarks.definitions.definition import Definition, TaskDefinition
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.gold import items_of, outline_of, resampling_column
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.reading.refusal import count
from leaderboard.submissions import imports, metadata, storage

File = tuple[str, bytes]
Row = dict[str, str]

# Keys for running a campaign, which a rebuilt board has no use for, and keys that describe the original files.
_NOT_KEPT = {
    *("opens", "closes", "max_per_day", "max_total", "practice_per_day", "blind", "publish_gold", "archived"),
    *("terms", "files", "anonymous", "visibility", "registration", "max_team_size", "fields", "tasks"),
    *("private", "id_column", "gold_column", "source_column", "file_name"),
}
_COULD_START_A_FORMULA = re.compile(r"""(^|;)[\s"]*([=+@＝＋－＠]|-(?![\d.e-]+( to .*)?$))""")
_README = """\
The gold and the systems' outputs of {title}, at revision {revision}.

Each task's folder has its gold, and in outputs/ a file for each submission that counts. {table} says whose each is.
To rebuild the boards, run these in this folder:

{commands}

The scores and ranks will be the same. Intervals may differ a little where the gold was revised, since the resamples do.
"""


def tasks_of(site: Site, viewer: Viewer, today: Snapshot) -> list[Task]:
    """Those whose gold is published, and of which nothing is hidden from this viewer."""
    found, now = [], site.clock()
    for task in today.rules.tasks:
        permissions = permissions_of(viewer, today, task.slug, now)
        is_published = task.publish_gold and (task.opens is None or task.opens <= now)
        is_open = may_see(permissions, today.gold(task.slug)) and permissions.sees(Resource.NAMES)
        # Publishing the gold does not publish a scorer's code, and there is no rebuilding without it.
        if is_published and is_open and (viewer.organises(today.id) or not task.has_scorer):
            found.append(task)
    return found


def untold(today: Snapshot, tasks: Sequence[Task]) -> set[int]:
    """The submissions that count, and that a team sent before the site told it that outputs are released."""
    until = max((event.revision for event in today.events("untold")), default=0)
    facts = (entry.fact for task in tasks for entry in today.entries(task) if entry.may_rank)
    return {fact.id for fact in facts if fact.revision <= until and fact.charge != "organiser"}


def files(site: Site, today: Snapshot, tasks: Sequence[Task], *, teams_agreed: bool) -> Iterator[File]:
    """One at a time, since the outputs can be large. With `teams_agreed`, also those of `untold`."""
    definitions, rows = [], []
    left_out = set() if teams_agreed else untold(today, tasks)
    for task in tasks:
        folder = _Folder(site, today, task)
        own_files = folder.gold_files()
        definitions.append(folder.definition() | {key: path for key, (path, _) in own_files.items()})
        yield from own_files.values()
        for entry in today.entries(task):
            if entry.may_rank and entry.id not in left_out:
                outputs = folder.outputs(entry)
                rows += folder.rows(entry, outputs[0] if outputs else None)
                yield from filter(None, [outputs])
    fields = [{"name": field.name, "type": field.type} for field in today.rules.fields]
    document = _keys(today.rules, Definition) | ({"fields": fields} if fields else {}) | {"tasks": definitions}
    yield "benchmark.toml", tomli_w.dumps(document).encode()
    table, content = _table(rows)
    yield table, content
    slug = today.rules.slug
    commands = ["benchmark create . --yes", *([f"import {slug} {table}"] if rows else [])]
    if any(today.gold(task.slug).private_items for task in tasks):
        commands.append(f"benchmark reveal {slug} --yes")
    written = "\n".join(f"    leaderboard {command}" for command in commands)
    readme = _README.format(title=today.rules.title, revision=today.revision, table=table, commands=written)
    if left_out:
        readme += f"{LEFT_OUT} {count(len(left_out), 'upload')} from before teams were told of this release.\n"
    yield "README.txt", readme.encode()


def _keys(rules: Any, definition: type[Definition | TaskDefinition]) -> dict[str, Any]:
    """The keys of benchmark.toml that these stored rules have, and that differ from their defaults."""
    stored = rules.model_dump(mode="json")
    kept = {key: field for key, field in definition.model_fields.items() if key in stored and key not in _NOT_KEPT}
    return {key: stored[key] for key, field in kept.items() if stored[key] not in (None, [], field.default)}


def _table(rows: Sequence[Row]) -> File:
    """A CSV file, unless a spreadsheet could take one of its cells for a formula. Escaping that would rename it."""
    used = dict.fromkeys(name for row in rows for name, cell in row.items() if cell)
    columns = [name for name in imports.COLUMNS if name in used] + [
        name for name in used if name not in imports.COLUMNS
    ]
    filled = [{name: row.get(name, "") for name in columns} for row in rows]
    if any(_COULD_START_A_FORMULA.search(cell) for row in filled for cell in row.values()):
        return "submissions.jsonl", json_lines(filled)
    writer = csv.DictWriter(out := io.StringIO(), columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(filled)
    return "submissions.csv", out.getvalue().encode()


class _Folder:
    """One task's part of the release."""

    def __init__(self, site: Site, today: Snapshot, task: Task) -> None:
        self._site, self._today, self._task, self._gold = site, today, task, today.gold(task.slug)
        self._items: Items = items_of(site, task, self._gold)
        self._type = task.task_type(layout=self._items.layout, metrics=task.specs)
        self._resampled_by = resampling_column(site, task, self._gold)
        self._gold_names = list(self._type.gold_records(self._items.references[0])[0])
        # An organiser's scorer is given the ids under the name that they had.
        own_id = self._items.layout.id_column
        self._id = own_id if own_id and own_id in self._gold_names else "id"

    def _with_ids(self, columns: Mapping[str, Sequence[Any]]) -> bytes:
        names = [self._id, *columns]
        return json_lines(
            dict(zip(names, row, strict=True)) for row in zip(self._items.ids, *columns.values(), strict=True)
        )

    def gold_files(self) -> dict[str, File]:
        """By the key that names each. Of the items' further columns, only those that the boards use are released."""
        items, slug = self._items, self._task.slug
        pairs = zip(items.ids, items.references, strict=True)
        records = ({self._id: item, **record} for item, gold in pairs for record in self._type.gold_records(gold))
        found = {"gold": (f"{slug}/gold.jsonl", json_lines(records))}
        columns = {
            name: cells for name, cells in items.tags.items() if name in (*self._task.slices, self._resampled_by)
        }
        if self._gold.private_items:
            columns["usage" if "split" in columns else "split"] = items.splits
        if columns:
            found["items"] = f"{slug}/items.jsonl", self._with_ids(columns)
        if items.sources:
            found["source"] = f"{slug}/sources.jsonl", self._with_ids({"source": items.sources})
        if items.layout.scorer_code:
            found["scorer"] = f"{slug}/scorer.py", items.layout.scorer_code.encode()
        return found

    def definition(self) -> dict[str, Any]:
        task, layout = self._task, self._items.layout
        keys = _keys(task, TaskDefinition) | {"metrics": list(task.specs), "id_column": self._id}
        are_kept = layout.gold_column and set(layout.gold_column) <= set(self._gold_names)
        keys["gold_column"] = [
            name for name in (layout.gold_column if are_kept else self._gold_names) if name != self._id
        ]
        if self._resampled_by:
            keys["resample_by"] = self._resampled_by
        if "labels" in self._type.keys and not task.labels:
            # Outputs may have a label that only an earlier gold had.
            outlines = (outline_of(self._site, task, gold) for gold, _ in self._today.activations(task.slug))
            ever = sorted({label for outline in outlines for label in outline.labels or ()})
            if layout.classes or ever != self._items.labels:
                keys["labels"] = list(layout.classes or ever)
        if not self._gold.private_items:  # with a private split, a new site would object to that
            keys["publish_gold"] = True
        if task.archived:  # which would take no import
            keys["overall"] = False
        return keys

    def outputs(self, entry: Entry) -> File | None:
        """None for reported numbers, and for a submission that lacks some of today's items."""
        if entry.fact.upload_id is None:
            return None
        predictions = storage.predictions(self._site, self._today, self._task, entry.id, self._gold)
        if predictions is None:
            return None
        pairs = zip(self._items.ids, map(self._type.prediction_record, predictions), strict=True)
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", entry.system)[:60].strip("-")
        records = ({self._id: item, **record} for item, record in pairs)
        return f"{self._task.slug}/outputs/{entry.id}-{name}.jsonl", json_lines(records)

    def rows(self, entry: Entry, path: str | None) -> list[Row]:
        """For `import`: one for its file, and one for each number that was reported of it."""
        fact, facts = entry.fact, metadata.current(self._today.rules, entry)
        who = {
            "task": self._task.slug,
            "team": fact.team,
            "system": entry.system,
            "track": entry.track or "",
            "date": times.iso(fact.submitted_at),
            "baseline": "true" if fact.baseline else "",
            "description": fact.description,
            "paper_url": fact.paper_url,
            "code_url": fact.code_url,
            **{name: str(value) for name, value in facts.items()},
        }
        # The outputs were accepted once, so no doubt about them needs raising again.
        of_file = {"as_is": "true", "picked": "true" if entry.picked else ""}
        if not self._type.has_gold_values and fact.charge != "organiser":
            of_file["self_reported"] = "true"
        rows = [who | of_file | {"file": path}] if path else []
        for column in self._today.columns(self._task):
            for split in self._items.positions:
                result = self._today.result(entry.id, self._gold.id, column, split)
                if result and result.source is not None:
                    number = {"metric": column.spec, "value": repr(result.value(split)), "source": result.source}
                    if column.reported:
                        number["scale"] = "{:f} to {:f}".format(*column.scale) if column.scale else "unbounded"
                        number["direction"] = "higher" if column.higher_is_better else "lower"
                    rows.append(who | number | {"split": split})
        return rows
