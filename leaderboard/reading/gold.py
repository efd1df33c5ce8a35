"""Gold files to a test set."""

import re
from bisect import bisect
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from leaderboard import tasks
from leaderboard.errors import Wording, as_flag
from leaderboard.reading import choice, id_column, log_tables
from leaderboard.reading.align import conflicting
from leaderboard.reading.cells import NoText, as_text, inside, value_of
from leaderboard.reading.columns import are_distinct, are_plain, longest, matching
from leaderboard.reading.formats.archives import unpack
from leaderboard.reading.formats.logs import Reading, read_log
from leaderboard.reading.formats.text import Text
from leaderboard.reading.known import NO_IDS, Known
from leaderboard.reading.layout import one_table, read_tables
from leaderboard.reading.limits import Limits
from leaderboard.reading.model import Gold
from leaderboard.reading.names import Role, header_strength, is_total
from leaderboard.reading.references import complete, merged
from leaderboard.reading.refusal import Problem, Problems, Refused, about, count, quote, refusal
from leaderboard.reading.spelling import trim
from leaderboard.reading.table import Table, filled_length, rows_by
from leaderboard.reading.upload import File, Upload
from leaderboard.tasks import Layout, Rows, TaskType

_EMPTY = "the file is empty of items; check that it was written and saved in full"


def read_gold(
    files: Sequence[Upload | File],
    task_type: str | None,
    limits: Limits,
    *,
    labels: Sequence[str] | None = None,
    unknown_labels: str = "refuse",
    among: Collection[str] = tuple(tasks.TYPES),
    layout: Layout | None = None,
    earlier: Layout | None = None,
    not_gold: Collection[str] = (),
    wording: Wording = as_flag,
    metrics: Sequence[str] = (),
) -> Gold:
    """Read one gold file, or one for each reference.

    With `labels`, the gold must keep to them, and comes back in their spelling. Without `task_type`, it is the one of
    `among` whose kind of value the gold holds. The columns of `layout` must be in the file; those of `earlier`, an
    earlier version's, are used if they are. The columns `not_gold` are known to be something else.
    """
    names = _possible_types(files, [task_type] if task_type else among)
    declared = layout or Layout()
    options: dict[str, Any] = {"labels": labels, "unknown_labels": unknown_labels, "limits": limits, "metrics": metrics}
    options |= {"wording": wording, "layout": declared.over(earlier or Layout())}
    readers = [
        _GoldReader(tasks.get(name, **options), declared, not_gold, not task_type, len(files) == 1) for name in names
    ]
    parts = []
    for file in files:
        with about(file.name):
            parts.append(_read(file, readers))
    gold, table = parts[0]
    if not (chosen := tasks.get(gold.type, **options)).several_gold_files:
        return gold
    gold = merged([part for part, _ in parts], files) if len(parts) > 1 else gold
    with about(files[0].name):
        return complete(gold, table, chosen)


def _possible_types(files: Sequence[Upload | File], names: Collection[str]) -> Collection[str]:
    if not files:
        raise refusal("there is no gold file; give at least one")
    if len(files) > 1 and not (names := [name for name in names if tasks.get(name).several_gold_files]):
        with about(files[1].name):
            raise refusal("this type of task has one gold file; only references for generated text can be several")
    return names


def _read(upload: Upload | File, readers: Sequence["_GoldReader"]) -> tuple[Gold, Table]:
    reader = readers[0]
    if len(readers) == 1:
        return reader.read(reader.table(upload, reader.known))

    def own_format(text: Text, _: Known, limits: Limits) -> Any:
        owner = next((each.known for each in readers if each.task_type.recognises(text.top(300))), None)
        return owner and owner.own_format and owner.own_format(text, owner, limits)

    neutral = replace(Known(), own_format=own_format, **reader.declarations)
    table = reader.table(upload, neutral)
    reader = _claimant(table, readers)
    is_settled = table.part_line or (
        table.header and not table.is_plain and (table.is_grid or not reader.known.mappings)
    )
    return reader.read(table if is_settled else reader.table(upload, reader.known))


def _claimant(table: Table, readers: Sequence["_GoldReader"]) -> "_GoldReader":
    """The one type whose kind of value the gold holds."""
    claims, refusals = [], []
    for reader in readers:
        try:
            found = reader.columns(table)
            if reader.task_type.claims(found.table, found.values):
                claims.append((reader, found))
        except Refused as refused:
            refusals.append(refused)
    claims = [claim for claim in claims if claim[0].task_type.claims_first] or claims
    if refusals and not claims:
        raise refusals[0]
    return _one_claimant(claims) if claims else readers[0]


def _one_claimant(claims: Sequence[tuple["_GoldReader", "_Columns"]]) -> "_GoldReader":
    named = [claim for claim in claims if claim[1].is_named]
    if len(claims := named or claims) == 1:
        return claims[0][0]
    reader, found = claims[0]
    cells = found.table.text(found.values[0])
    row = next(iter(matching(cells, ",")), 0)
    names = " or ".join(each.task_type.name for each, _ in claims)
    message = (
        f"gold such as {quote(cells[row])} could be for {names}; say which with {reader.task_type.wording('type')}"
    )
    raise refusal(message, found.table.line(row))


@dataclass(frozen=True)
class _Columns:
    """A table with one row for each item or each of its values, and what its columns hold."""

    table: Table
    ids: int | None
    values: list[int]
    source: int | None

    @property
    def is_named(self) -> bool:
        return self.table.roles[self.values[0]] in (Role.GOLD, Role.VALUE)


@dataclass(frozen=True)
class _GoldReader:
    task_type: TaskType
    declared: Layout
    not_gold: Collection[str]
    inferred: bool
    is_alone: bool
    """In one of several files, an empty line at the end may be for an item that another has."""

    @property
    def declarations(self) -> dict[str, Any]:
        layout = self.task_type.layout
        sources = [layout.source_column] if layout.source_column else []
        given = {"id_column": layout.id_column, "value_columns": layout.gold_column, "other_columns": sources}
        return given | {"wording": self.task_type.wording}

    @cached_property
    def known(self) -> Known:
        return replace(self.task_type.gold_known(), **self.declarations)

    def table(self, upload: Upload | File, known: Known) -> Table:
        unpacked = unpack(upload, self.task_type.limits)
        if known.lists_items and (
            log := read_log(unpacked.only(), Reading(self.task_type.limits, keeps_outputs=False))
        ):
            return log_tables.of_items(log)
        tables = read_tables(unpacked.only(), "ref", known, self.task_type.limits, unpacked.notes)
        ranks = [(known.is_named_in(each.header or []), header_strength(each.header or [])) for each in tables]
        table = one_table(tables, [each for each, rank in zip(tables, ranks, strict=True) if rank == max(ranks)])
        if not any(isinstance(cell, NoText) or as_text(cell).strip() for cells in table.columns for cell in cells):
            raise refusal(_EMPTY)
        return table.with_paths(known.declared)

    def _named(self, table: Table, key: str) -> list[int]:
        given = getattr(self.task_type.layout, key)
        names = [given] if isinstance(given, str) else given or ()
        if given == NO_IDS or not (getattr(self.declared, key) or choice.present(table, names)):
            return []
        return choice.declared_columns(table, names, self.task_type.wording(key))

    def columns(self, table: Table) -> _Columns:
        values, sources = self._named(table, "gold_column"), self._named(table, "source_column")
        withheld = [at for at in table.all_columns if table.name(at) in self.not_gold]
        table, ids = self._with_ids(table, [*values, *sources], withheld)
        if not len(table):
            raise refusal(_EMPTY)
        source = next(iter(sources), table.source_column)
        free = [at for at in choice.free_columns(table, ids) if at != source and at not in withheld]
        if not self.task_type.has_gold_values:
            return _Columns(table, ids, [], source)
        values = values or self._chosen(table, free)
        self._require_values(table, values)
        refuse_gold_as_sources(table, sources, self.task_type.layout.gold_column, self.task_type.wording)
        return _Columns(table, ids, values, None if source in values and not sources else source)

    def _require_values(self, table: Table, values: list[int]) -> None:
        """Records need a path to the gold. A text that spells one is the gold only if its column was declared."""
        first, is_declared = table.columns[values[0]][0], self.task_type.layout.gold_column
        if self.task_type.needs_path(inside(first) if table.header and not is_declared else value_of(first)):
            raise self.task_type.ambiguous(table, values, "gold")

    def _with_ids(self, table: Table, taken: list[int], withheld: list[int]) -> tuple[Table, int | None]:
        ids = next(iter(self._named(table, "id_column")), None)
        if ids is None and not self.known.has_no_ids:
            table = id_column.with_segment_ids(table)
            ids = id_column.of_gold(table, [*taken, *withheld], self.task_type)
        if ids is None:
            return table, None
        return self.task_type.gathered(_without_ignored(_without_asides(table, ids), ids), ids), ids

    def _chosen(self, table: Table, free: list[int]) -> list[int]:
        if table.value_column is not None:
            return [table.value_column]
        if not (free := [at for at in free if table.plain_names[at] not in ("split", "usage")]):
            key = self.task_type.wording("gold_column")
            raise refusal(f'no column holds the gold; name it "label" or "reference", or give {key}')
        return choice.gold_columns(table, free, self.task_type.for_gold())

    def read(self, table: Table) -> tuple[Gold, Table]:
        """One file's items, and the rows that they start on."""
        found, task_type, problems = self.columns(table), self.task_type, Problems()
        if not self._named(table, "gold_column"):
            task_type = replace(task_type, layout=replace(task_type.layout, gold_column=()))
        table = replace(found.table, notes=list(found.table.notes))
        table = _without_padding(table, task_type) if self.is_alone else table
        task_type.check_encoding(table)
        ids = None if found.ids is None else _ids(table, found.ids, task_type.limits, problems)
        rows = Rows(table, ids, problems)
        references = task_type.references(rows, found.values)
        if ids is not None and not problems.total and not are_distinct(ids):
            table, ids, references = _one_row_each(rows, ids, found.values, references, task_type)
        problems.raise_any()
        task_type.check_gold(table, found.values, references, inferred=self.inferred)
        return self._gold(replace(found, table=table), ids, references, task_type), table

    def _gold(self, found: _Columns, ids: Sequence[str] | None, references: Sequence[Any], task_type: TaskType) -> Gold:
        table = found.table
        if left := len(table.unscored):
            table.notes.append(f"left out {count(left, 'item')} that the file gives no reference or does not score")
        used = {found.ids, found.source, *found.values, *table.having(table.all_columns, Role.UNNAMED)}
        kept = {table.name(at): _item_texts(table, at) for at in table.all_columns if at not in used}
        if starts := table.document_starts:
            kept.setdefault("doc", [str(bisect(starts, table.line(row) or 0) + 1) for row in range(len(table))])
        return Gold(
            task_type.name,
            list(map(str, range(1, len(table) + 1))) if ids is None else ids,
            ids is not None,
            references,
            None if found.source is None else list(task_type.source_texts(table.columns[found.source])),
            {name: texts for name, texts in kept.items() if texts},
            table.notes,
            table.unscored,
            task_type.settled(table, found.values, references, _layout(found).over(task_type.layout)),
        )


def refuse_gold_as_sources(table: Table, sources: Sequence[int], gold_columns: Sequence[str], wording: Wording) -> None:
    """Teams can download the sources, so those cannot be the records that a path to the gold leads into."""
    for name in map(table.name, sources):
        if any(gold.startswith(f"{name}.") for gold in gold_columns):
            raise refusal(f"{quote(name)} holds the gold; give the path to the inputs as {wording('source_column')}")


def _layout(found: _Columns) -> Layout:
    table = found.table
    names = [
        table.given_name(at) or str(at + 1) for at in found.values if table.given_name(at) or len(found.values) > 1
    ]
    ids, source = (None if at is None else table.given_name(at) or None for at in (found.ids, found.source))
    return Layout(ids, tuple(names), source_column=source, document_column=table.document_column)


def _item_texts(table: Table, column: int) -> list[str] | None:
    """Of gathered rows, only a named column that is the same in all of an item's says something of the item."""
    if not table.part_line:
        return list(map(str.strip, table.text(column)))
    if not table.given_name(column) or any(len(set(cell or ())) > 1 for cell in table.some(column)):  # type: ignore[arg-type]
        return None
    return [as_text(cell[0]).strip() for cell in table.columns[column] if isinstance(cell, tuple)]


def _without_asides(table: Table, ids: int) -> Table:
    comments = matching(table.text(0), "^# ") if ids == 0 and not are_plain(table.columns[0]) else []
    if len(comments) < len(table):
        table = table.without(comments, "comment row")
    names = [ids, *table.having([0], Role.UNNAMED)]
    if (last := len(table) - 1) and any(is_total(table.row(last)[at]) for at in names):
        raise refusal("the last row looks like a total, not an item; remove it, or rename it", table.line(last))
    return table


def _without_ignored(table: Table, ids: int) -> Table:
    """Kaggle's solution files mark the rows that are in the test set only to hide the real ones."""
    if "usage" not in table.plain_names:
        return table
    ignored, items = matching(table.text(table.plain_names.index("usage")), r"(?i)^\s*ignored\s*$"), table.text(ids)
    kept = sorted(set(range(len(table))).difference(ignored))
    return replace(table.take(kept), unscored={items[row].strip(): row for row in ignored}) if ignored else table


def _without_padding(table: Table, task_type: TaskType) -> Table:
    if not table.is_grid or len(table.columns) > 1:
        return table
    end = filled_length(table.text(0), str.strip)
    if end < len(table) and task_type.may_be_empty and not task_type.known().free_text:
        return table.noting(f"read the {count(len(table) - end, 'empty line')} at the end as items with no labels")
    return table.only(range(end), "empty line", " at the end")


def _ids(table: Table, column: int, limits: Limits, problems: Problems) -> Sequence[str]:
    ids = table.text(column)
    if all(re.fullmatch(r"\d+\.0", one) for one in ids):
        table.notes.append(f"read ids such as {quote(ids[0])} as whole numbers")
        return [one.removesuffix(".0") for one in ids]
    if longest(ids) > limits.output_chars:
        raise limits.exceeded("output_chars")
    if are_plain(ids) or not matching(ids, "^$|^[^!-~]|[^ -~]| $"):
        return ids
    ids = list(map(trim, ids))
    rows = matching(ids, "^$")
    problems.add("ids", (Problem(table.line(row), "this row has no id; add it") for row in rows), len(rows))
    return ids


def _one_row_each(
    rows: Rows, ids: Sequence[str], columns: list[int], references: Sequence[Any], task_type: TaskType
) -> tuple[Table, list[str], list[Any]]:
    """Rows that share an id add up to one item, or else must agree."""
    groups = rows_by(ids)
    firsts = [each[0] for each in groups.values()]
    if task_type.pool(rows, columns, references, gold=True):
        joined = [task_type.join([references[row] for row in each]) for each in groups.values()]
        return rows.table.take(firsts), list(groups), joined
    remedy = f"keep one, or name a column of distinct ids with {task_type.wording('id_column')}"
    message = f"an earlier row gives this id another value; {remedy}"
    rows.report("conflicts", conflicting(groups, references), lambda _: message)
    return rows.table.only(firsts, "repeated row"), list(groups), [references[row] for row in firsts]
