"""The layouts of JSON: lists, mappings, records, pairs, and those of pandas, COCO and SQuAD."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, filterfalse, islice, repeat
from operator import contains
from typing import Any, NamedTuple

from leaderboard.reading import columns, suggest
from leaderboard.reading.cells import Cell, as_text, follow, to_cell, typed_cell
from leaderboard.reading.formats import coco, squad
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.names import VALUE_ROLES, Role, header_strength, is_id_name, role
from leaderboard.reading.refusal import listing, quote, refusal
from leaderboard.reading.spelling import counts_rows
from leaderboard.reading.table import SAMPLE, Table
from leaderboard.validation import has_surrogate, storable

_WRAPPERS = ("data", "results", "records", "items", "rows", "examples", "instances", "samples", "submission")
_KEY, _VALUE = "\0key", "\0value"
"""Stand for the keys of a mapping and for values that have no name. No file's own names can hold a NUL."""


class Member(NamedTuple):
    key: str
    value: Any
    line: int | None = None


def _members(value: Any) -> Iterator[Member]:
    if isinstance(value, dict):
        return (Member(key, part) for key, part in value.items())
    return (Member("", part) for part in value)


def _peeked(members: Iterable[Member]) -> tuple[list[Member], Iterator[Member]]:
    """The first few, and all."""
    rest = iter(members)
    top = list(islice(rest, SAMPLE))
    return top, chain(top, rest)


def storable_cells(cells: Sequence[Cell], lines: Sequence[int | None]) -> Sequence[Cell]:
    """Refuse what a structured format can hold and a database cannot."""
    texts: Any = cells if set(map(type, cells)) == {str} else list(map(as_text, cells))
    if any(map(contains, texts, repeat("\0"))) or has_surrogate("".join(filterfalse(str.isascii, texts))):
        row = next(row for row, cell in enumerate(cells) if not storable(as_text(cell)))
        message = "a value holds a NUL character or half of a surrogate pair, which are not text; remove it"
        raise refusal(message, lines[row] if lines else None)
    return cells


@dataclass(frozen=True)
class Records:
    known: Known
    limits: Limits
    notes: list[str]
    size: int
    """About how many values there are."""

    def of_list(self, members: Iterable[Member]) -> Table:
        top, members = _peeked(members)
        values = [_unwrapped(member.value) for member in top]
        if any(isinstance(value, dict) for value in values):
            if _are_singletons(values):
                return self._keyed(map(_singleton, members))
            return self._table((_unwrapped(member.value), member.line) for member in members)
        if self._are_pairs(values):
            return self._keyed(map(_pair, members))
        return self._table(({_VALUE: member.value}, member.line) for member in members)

    def _are_pairs(self, values: list[Any]) -> bool:
        """Whether each value is an id and what belongs to it, and not a list of two labels or references."""
        known = self.known
        if known.has_no_ids or {len(each) if isinstance(each, list) else 0 for each in values} != {2}:
            return False
        firsts = [as_text(to_cell(each[0])) for each in values]
        if known.is_gold:
            return known.id_column == "1" or self._start_with_ids(firsts)
        # Pairs with wrong ids are refused for those.
        could_be_ids = known.holds_ids(firsts) or suggest.looks_like_ids(firsts)
        return could_be_ids and (columns.are_distinct(firsts) or not known.lists)

    def _start_with_ids(self, firsts: list[str]) -> bool:
        """Of gold. Where an item's value can be a list of two, that is asked."""
        known = self.known
        if not (known.lists or known.free_text or known.mappings or known.is_value):
            return columns.are_distinct(firsts)
        if len(firsts) > 2 and suggest.looks_like_ids(firsts):
            raise suggest.ids_or_not(f"each item begins with something like an id, such as {quote(firsts[0])}", known)
        return False

    def of_object(self, members: Iterable[Member]) -> Table:
        top, members = _peeked(members)
        document = {member.key: member.value for member in top}
        if len(document) == len(top) < SAMPLE and not self.known.holds_ids(list(document)):
            if _is_one_record(document):
                return self._table([(document, top[0].line)])
            if not self.known.typed and (table := self._document(document)) is not None:
                return table
        return self._keyed(members)

    def _document(self, document: dict[str, Any]) -> Table | None:
        """An object whose keys are no ids."""
        if isinstance(document.get("annotations"), list):
            table = replace(self.of_list(_members(document["annotations"])), title="annotations")
            others = set(table.header or ()) ^ {"image_id", "caption"}
            is_captions = others.isdisjoint(("image_id", "caption")) and not self.known.is_named_in(list(others))
            return coco.captions(document, table) if is_captions else table
        if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
            return self._table((record, None) for record in _split_frame(document))
        if squad.is_squad(document):
            table = self._table((record, None) for record in squad.questions(document))
            return replace(table, id_column=0, value_column=1, source_column=2, document_column="title")
        return self._wrapped({key: part for key, part in document.items() if isinstance(part, list | dict)})

    def _wrapped(self, parts: dict[str, Any]) -> Table | None:
        """Items under a key such as "predictions", or a column under each key."""
        wanted = self._keys_of_items(parts)
        if (wanted or any(map(is_id_name, parts))) and (records := _column_frame(parts)) is not None:
            return self._table((record, None) for record in records)
        if not wanted:
            return None
        if len(wanted) > 1:
            raise refusal(f"the items could be under any of {listing(wanted)}; keep only one")
        if any(role(key) is Role.ID for key in parts):
            raise refusal(f"the ids and {quote(wanted[0])} differ in length; give one value for each id")
        self.notes.append(f"read the items under {quote(wanted[0])}")
        items = parts[wanted[0]]
        read = self.of_list if isinstance(items, list) else self.of_object
        return replace(read(_members(items)), title=wanted[0])

    def _keys_of_items(self, parts: dict[str, Any]) -> list[str]:
        named = [key for key in parts if role(key) in VALUE_ROLES or key.lower() in _WRAPPERS]
        return named or [key for key in parts if self.known.is_named_in([key]) or _holds_records(parts[key])]

    def _keyed(self, members: Iterable[Member]) -> Table:
        """Keys that only number the records, as pandas writes them, give way to an id inside."""
        spreads = not (self.known.typed or self.known.mappings)

        def record(member: Member) -> dict[str, Any]:
            value = _unwrapped(member.value)
            return {_KEY: member.key, **(value if spreads and isinstance(value, dict) else {_VALUE: member.value})}

        table = self._table((record(member), member.line) for member in members)
        if not table.header or (counts_rows(table.columns[0]) and self._has_ids_inside(table)):
            return table
        return replace(table, header=["id", *table.header[1:]], id_column=0)

    def _has_ids_inside(self, table: Table) -> bool:
        unknown = [table.text(at) for at in table.having(table.all_columns, Role.UNKNOWN)]
        could_be_ids = (columns.are_distinct(cells) and self.known.holds_ids(cells[:SAMPLE]) for cells in unknown)
        return Role.ID in table.roles or (len(table.columns) > 2 and any(could_be_ids))

    def _table(self, records: Iterable[tuple[Any, int | None]]) -> Table:
        parts: dict[str, list[Sequence[Cell]]] = {}
        lines: list[int | None] = []
        records = iter(records)
        while batch := list(islice(records, 1000)):
            self._add(batch, parts, len(lines))
            lines += [line for _, line in batch]
        names = ["" if key in (_KEY, _VALUE) else key for key in parts]
        storable_cells(names, ())
        cells = list(map(columns.joined, parts.values()))
        header = None if list(parts) in ([], [_VALUE]) else names
        return _with_inner_id(Table(header, cells, lines.__getitem__, self.notes, typed=self.known.typed))

    def _add(self, batch: list[tuple[Any, int | None]], parts: dict[str, list[Sequence[Cell]]], done: int) -> None:
        records, lines = zip(*batch, strict=True)
        for at, record in enumerate(records):
            if not isinstance(record, dict):
                message = f"record {done + at + 1} is not an object like the others; give every record the same keys"
                raise refusal(message, lines[at])
        for key in dict.fromkeys(chain.from_iterable(records)):
            if key not in parts:
                parts[key] = [[None] * done]
        self.limits.check("items", done + len(records))
        self.limits.check_table(len(parts), done + len(records))
        self.limits.check_document(0, len(parts) * (done + len(records)))
        for key, part in parts.items():
            part.append(self._cells([record.get(key) for record in records], lines))

    def _cells(self, values: list[Any], lines: Sequence[int | None]) -> Sequence[Cell]:
        if set(map(type, values)) != {str}:
            self._check_nesting(values)
            values = list(map(typed_cell if self.known.typed else to_cell, values))
        storable_cells(values, lines)
        return columns.packed(values) if self.size > columns.LONG else values

    def _check_nesting(self, values: list[Any]) -> None:
        depth = 2  # the list of items, and a record
        while nested := [value for value in values if isinstance(value, list | dict)]:
            self.limits.check("nesting", depth := depth + 1)
            values = list(chain.from_iterable(each.values() if isinstance(each, dict) else each for each in nested))


def _unwrapped(value: Any) -> Any:
    """Pipelines give each item a list of one record."""
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) else value


def _is_one_record(document: dict[str, Any]) -> bool:
    ids = [value for key, value in document.items() if role(key) is Role.ID]
    is_named = header_strength(list(document)) == 2 or "id" in document
    return is_named and not any(isinstance(each, list | dict) for each in ids)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict) and len(value[0]) > 1


def _are_singletons(values: list[Any]) -> bool:
    """Whether each is a mapping from one id to its value."""
    keys = {key for value in values if isinstance(value, dict) and len(value) == 1 for key in value}
    return len(keys) == len(values) > 2


def _singleton(member: Member) -> Member:
    return _pair(member._replace(value=list(chain(*member.value.items())) if isinstance(member.value, dict) else None))


def _pair(member: Member) -> Member:
    if not (isinstance(member.value, list) and len(member.value) == 2):
        raise refusal("this is not one id with its value, as the others are; write each item the same way", member.line)
    return Member(as_text(to_cell(member.value[0])), member.value[1], member.line)


def _with_inner_id(table: Table) -> Table:
    """An id inside "meta" is an id all the same, and must not leave the records to be read in order."""
    for cells in table.columns if table.header and "" not in table.header and Role.ID not in table.roles else ():
        if not isinstance(cells[0], str) and follow(cells[0], ["id"]):
            return table.with_column("id", [follow(cell, ["id"]) for cell in cells])
    return table


def _split_frame(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """pandas' orient="split"."""
    names, index = list(map(str, document["columns"])), document.get("index")
    has_index = isinstance(index, list) and len(index) == len(document["data"])
    for at, row in enumerate(document["data"]):
        if not (isinstance(row, list) and len(row) == len(set(names)) == len(names)):
            raise refusal('some rows of "data" do not have one value for each of "columns"; write the file again')
        yield ({_KEY: document["index"][at]} if has_index else {}) | dict(zip(names, row, strict=True))


def _column_frame(parts: dict[str, Any]) -> Iterator[dict[str, Any]] | None:
    """A list for each column, or pandas' default: a mapping from row to value for each column."""
    shapes = {tuple(part) if isinstance(part, dict) else len(part) for part in parts.values()}
    if len(parts) < 2 or len(shapes) > 1:
        return None
    if isinstance(rows := shapes.pop(), int):
        return (dict(zip(parts, row, strict=True)) for row in zip(*parts.values(), strict=True))
    return ({_KEY: row} | {name: part[row] for name, part in parts.items()} for row in rows)
