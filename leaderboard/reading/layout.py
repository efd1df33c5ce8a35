"""The possible readings of a text, as lines or as a table with some separator. Each is verified."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from leaderboard.reading import formats, header, suggest
from leaderboard.reading.cells import as_text
from leaderboard.reading.columns import Packed, are_distinct, matching, places_in
from leaderboard.reading.formats import delimited
from leaderboard.reading.formats.delimited import SEPARATORS, Row, is_comment
from leaderboard.reading.formats.text import Text
from leaderboard.reading.formats.wmt import Part
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.names import header_strength
from leaderboard.reading.refusal import Refused, count, listing, quote, refusal
from leaderboard.reading.spelling import counts_rows, is_mark, number
from leaderboard.reading.table import SAMPLE, Table, mostly, mostly_distinct
from leaderboard.reading.upload import File

_BY_SUFFIX = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_SEP_LINE = re.compile(r'"?sep=([^\w\n"\'\r])"?[,;\t]* *\n')
_R_NAME = re.compile(r"[\w.]+")
_KEY = re.compile(r"[^\s,;|]*\d[^\s,;|]*")


def read_tables(file: File, part: Part, known: Known, limits: Limits, notes: list[str]) -> list[Table]:
    """A file's tables, each with its header if it has one."""
    notes = list(notes)
    read = formats.read(file, part, known, limits, notes)
    if isinstance(read, Text):
        return [replace(_tidied(_of_text(read, known, limits, notes)), not_unicode=read.not_unicode)]
    return [_tidied(_of_grid(table, known, len(read) == 1)) if table.is_grid else table for table in read]


def one_table(tables: list[Table], fitting: list[Table]) -> Table:
    """The only table, or the only one of a workbook that fits."""
    if len(tables) == 1:
        return tables[0]
    if len(fitting) != 1:
        titles = listing([table.title or "" for table in fitting or tables])
        raise refusal(f"the data could be on any of the worksheets {titles}; keep only one")
    return fitting[0].noting(f"read only the worksheet {quote(fitting[0].title or '')}")


def _of_grid(table: Table, known: Known, is_alone: bool) -> Table:
    """A worksheet of notes beside the table raises no question."""
    if len(table.columns) > 1:
        start, is_named = header.find_start(list(map(table.row, range(min(len(table), SAMPLE)))), known)
        table = table.only(range(start, len(table)), "row", " above the table")
        if is_named:
            return header.with_names(table.take(range(1, len(table))), table.row(0))
    with suppress(*() if is_alone else (Refused,)):
        return header.with_header(table, known)
    return table


def _tidied(table: Table) -> Table:
    """Without the empty columns and rows that spreadsheets leave, and the headers of files that were joined."""
    kept = [
        at
        for at in table.all_columns
        if table.given_name(at) or any(as_text(each).strip() for each in table.columns[at])
    ]
    if kept and len(kept) < len(table.columns):
        table = table.with_columns(kept).noting(f"ignored {count(len(table.columns) - len(kept), 'empty column')}")
    if len(table.columns) < 2:
        return table
    firsts, name = table.text(0), table.given_name(0)
    if isinstance(firsts, Packed) and firsts.are_plain and places_in(firsts, [name, f"#{name}"]).max() < 0:
        return table
    rows = matching(firsts, "^[\\s\ufeff#]*(?:" + re.sub("[^A-Za-z0-9]", ".", name) + ")?\\s*$")
    asides = ([""] * len(table.columns), table.header)
    return table.without([row for row in rows if _bare(table.row(row)) in asides], "empty row or repeated header")


def _bare(row: list[str]) -> list[str]:
    return [cell.lstrip("\ufeff# ").strip() if cell.strip("# ") else cell.strip() for cell in row]


@dataclass(frozen=True)
class _Split:
    """The top of a text, as it would be with one separator."""

    text: Text
    known: Known
    separator: str
    top: list[Row]

    @cached_property
    def start(self) -> tuple[int, bool]:
        return (0, True) if self.has_row_names else header.find_start([cells for _, cells in self.top], self.known)

    @property
    def has_row_names(self) -> bool:
        """As R's write.table and write.csv mark them: in quotes, and under no name."""
        return bool(self.top) and self.top[0][1][:1] == [""] and self.text.head.startswith('"')

    @property
    def names(self) -> list[str] | None:
        at, is_named = self.start
        return self.top[at][1] if is_named else None

    @cached_property
    def rows(self) -> list[list[str]]:
        """Those below a header that has telling names, and else all."""
        below = (cells for _, cells in self.top[sum(self.start) :])
        return [row for row in below if "".join(row).strip() and not (len(row) == 1 and is_comment(row[0]))]

    def column(self, at: int) -> list[str]:
        """Without a first row that may be a header."""
        rows = self.rows[1:] if len(self.rows) > 2 else self.rows
        return [row[at].strip().strip("'") for row in rows if len(row) > 1]

    @property
    def is_split(self) -> bool:
        return mostly(len(row) > 1 for row in self.rows)

    @property
    def is_even(self) -> bool:
        return len(set(map(len, self.rows))) == 1 and self.is_split

    @property
    def is_usual(self) -> bool:
        """Whether the separator is a tab, or the one that the file's name gives."""
        return self.separator in ("\t", _BY_SUFFIX.get(self.text.file.suffix))

    @property
    def width(self) -> int:
        if self.names:
            return len(self.names)
        if self._last_takes_the_rest:
            return max([2, *self.known.declared_numbers])
        widths = Counter(len(row) for row in self.rows if len(row) > 1)
        return max(widths, key=lambda width: (widths[width], -width), default=2)

    @property
    def _last_takes_the_rest(self) -> bool:
        """After an id and a space or a comma, the rest of a line can be one value."""
        known = self.known
        if self.separator == " ":
            return known.free_text or not self.is_even
        are_lists = known.lists and self.separator == "," and not all(map(is_mark, self.column(-1)))
        return are_lists or (known.free_text and self.separator != "\t" and not self.is_even)


def _top_rows(lines: list[str], separator: str, first: int) -> list[Row]:
    if separator == " " and not lines[0].startswith('"'):
        return [(at, delimited.split(line, separator, 5000)) for at, line in enumerate(lines, first)]
    rows: list[Row] = []
    with suppress(Refused):
        rows.extend(delimited.quoted_rows([(first, "\n".join(lines))], separator, first, separator != "\t"))
        return _with_row_names(rows, lines)
    if rows and (len(rows) == 1 or rows[-1][0] - first >= len(rows)) and len(lines) >= SAMPLE:
        return rows  # cells of many lines, and the top ends inside one
    return [(at, [cell.strip('"') for cell in line.split(separator)]) for at, line in enumerate(lines, first)]


def _with_row_names(rows: list[Row], lines: list[str]) -> list[Row]:
    """R's write.table quotes the rows' names, and gives their column no place in the header."""
    names, *below = [cells for _, cells in rows if cells] or [[]]
    are_wider = bool(below) and all(len(cells) == len(names) + 1 for cells in below)
    if are_wider and all(line.startswith('"') for line in lines if line) and all(map(_R_NAME.fullmatch, names)):
        return [(rows[0][0], ["", *names]), *rows[1:]]
    return rows


def _with_all_columns_named(split: _Split) -> _Split:
    """Every row may have one cell more than the header: an empty last one, or R's row number with quote=FALSE."""
    names, rows, at = split.names, split.rows, split.start[0]
    if not names or len(rows) < 2 or any(len(row) != len(names) + 1 for row in rows):
        return split
    if not any(row[-1].strip() for row in rows):
        names = [*names, ""]
    elif counts_rows([row[0] for row in rows]) and all(_KEY.fullmatch(row[1]) for row in rows):
        names = ["", *names]
    return replace(split, top=[*split.top[:at], (split.top[at][0], names), *split.top[at + 1 :]])


# The checks, from the strongest. The first that a reading passes settles it.


def _is_named(split: _Split) -> bool:
    names, known = split.names, split.known
    if not names or (known.lists and any(names[0] in row for row in split.rows if row != names)):
        return False
    if split.has_row_names:
        return len(names) > 1
    is_plain = header.is_named_header(names, known)
    is_as_wide = mostly((len(row) == len(names) for row in split.rows), 0.8) or not split.rows
    if split.separator == " ":
        return is_plain and _is_named_between_spaces(split, is_as_wide)
    return is_plain or is_as_wide


def _is_named_between_spaces(split: _Split, is_as_wide: bool) -> bool:
    """Prose has spaces too, and can begin with words such as "Image caption"."""
    starts_with_keys = _is_keyed(split) or all(_KEY.fullmatch(row[0]) for row in split.rows)
    return (is_as_wide or split.width == 2) and (starts_with_keys or not split.known.free_text)


def _is_keyed(split: _Split) -> bool:
    """Whether the rows start, or in a table of two columns end, with the task's ids."""
    if not split.is_split:
        return False
    is_keyed = split.known.holds_ids(split.column(0))
    return is_keyed or (split.is_even and split.width == 2 and split.known.holds_ids(split.column(1)))


def _is_declared(split: _Split) -> bool:
    """Whether the gold has the columns that were declared by their numbers."""
    known = split.known
    if not (max(known.declared_numbers, default=0) > 1 or known.id_column == "1") or not split.is_split:
        return False
    if known.id_column == "1" and known.is_gold and split.separator != "\t":
        return all(re.fullmatch(r"[^\s,;|]+", cell) for cell in split.column(0))
    return split.is_even or split.is_usual if known.is_gold else split.is_even and split.separator != " "


def _holds_values(split: _Split) -> bool:
    """Whether the cells, and not the whole lines, are what the type of task takes."""
    known = split.known
    if not split.is_split:
        return False
    if known.free_text:
        return _holds_texts(split)
    has_keys = _are_keys(split.column(0)) or _are_keys(split.column(-1))
    if known.is_value:
        return _holds_known_values(split, known.is_value, has_keys)
    if known.lists and split.separator != "\t":
        return _has_a_column_for_each_label(split) or _starts_lists(split)
    return _is_table_of_unknowns(split, has_keys)


def _holds_known_values(split: _Split, is_value: Callable[[str], bool], has_keys: bool) -> bool:
    fit = [mostly(map(is_value, split.column(at))) for at in (0, -1)]
    return (any(fit) or split.is_usual) and (split.separator != " " or has_keys or all(fit))


def _are_keys(cells: list[str]) -> bool:
    return mostly_distinct(cells) and all(map(_KEY.fullmatch, cells))


def _holds_texts(split: _Split) -> bool:
    if split.separator == "\t":
        return not split.known.as_is
    is_prose = mostly(row[1].startswith(" ") for row in split.rows if len(row) > 1)
    has_keys = split.separator != " " and all(map(_KEY.fullmatch, split.column(0)))
    return has_keys or (split.is_usual and split.is_even and not is_prose)


def _has_a_column_for_each_label(split: _Split) -> bool:
    names, *below = split.rows
    return split.is_even and bool(below) and not any(map(is_mark, names)) and all(map(is_mark, chain(*below)))


def _starts_lists(split: _Split) -> bool:
    """Whether the first cells are ids, and not the first label of each list."""
    firsts, labels = split.column(0), {cell.strip() for row in split.rows for cell in row[1:]}
    if None not in map(number, [*firsts, *labels - {""}]):
        if split.separator == ",":
            _ask_if_first_cells_could_be_ids(split)
        return False
    could_be_ids = all(map(_KEY.fullmatch, firsts)) or (split.is_usual and are_distinct(firsts))
    return could_be_ids and labels.isdisjoint(firsts) and len(set(firsts)) >= min(2, len(firsts))


def _is_table_of_unknowns(split: _Split, has_keys: bool) -> bool:
    """Of gold whose labels are not known yet. Ids before one and the same word, as in "193 kg", are none."""
    if split.separator == "\t" or (split.is_even and (split.is_usual or split.known.has_header)):
        return split.separator != " " or has_keys
    if split.separator == " " and not (split.is_even or _are_keys(split.column(0))):
        return False
    return has_keys and len(set(split.column(0))) > 1 and len(set(split.column(-1))) > 1


def _lines_are_values(split: _Split, lines: list[str]) -> bool:
    """Whether each line is a value as it stands, as 1,5 is. A header of several columns shows that it is not."""
    known = split.known
    first, *rest = [line for line in lines if line.strip() and not is_comment(line)] or [""]
    if not known.is_value or split.separator == "\t" or (split.is_even and not known.is_value(first)):
        return False
    return mostly(map(known.is_value, rest or [first]), 0.9)


def _lines_may_be_amounts(split: _Split) -> bool:
    """Of gold: 193,000 or, in a plain file, 193 kg."""
    if not split.known.is_gold or split.separator not in ", ":
        return False
    lines = [split.separator.join(row) for row in split.rows]
    return suggest.are_amounts(lines, with_units=not split.is_usual)


def _ask_if_first_cells_could_be_ids(split: _Split) -> None:
    known, firsts = split.known, [row[0] for row in split.rows]
    could_be_ids = all(map(str.isdecimal, firsts)) if known.is_gold else known.holds_ids(firsts)
    if could_be_ids and len(firsts) > 1 and are_distinct(firsts) and not known.as_is:
        line = split.separator.join(split.rows[-1])
        raise suggest.ids_or_not(f"{quote(line)} could be an id and a value, or one value", known)


def _may_split(split: _Split) -> bool:
    """Whether this separator comes into question at all."""
    known, first = split.known, split.text.top(1)[0]
    if split.separator != "\t" and not _is_named(split) and header.is_name(first.strip(), known):
        return False  # the header of one column
    if split.separator not in ("\t", " ") and any("\t" in cell.strip() for cell in split.names or ()):
        return False
    if not known.free_text or split.has_row_names or (split.text.file.suffix in _BY_SUFFIX and split.separator != " "):
        return True
    return _may_split_gold_texts(split) if known.is_gold else _may_split_outputs(split)


def _may_split_gold_texts(split: _Split) -> bool:
    """A plain file of texts is one item a line. Only a tab, a header or a declaration splits it."""
    has_header = split.separator != " " and _is_named(split) and split.start[0] == 0 and split.is_even
    return bool(split.known.declared) or ((split.separator == "\t" or has_header) and not split.known.has_no_ids)


def _may_split_outputs(split: _Split) -> bool:
    """Also ids that no text would begin with, or a number of lines that shows that they are not the outputs."""
    known, could_be_lines = split.known, split.text.lines in split.known.sizes
    if known.has_no_ids:
        return not could_be_lines and split.separator != " "
    if split.separator == "\t" or known.declared_numbers or (not could_be_lines and _is_named(split)):
        return True
    return _is_keyed(split) and not _ids_could_be_amounts(split, could_be_lines)


def _ids_could_be_amounts(split: _Split, could_be_lines: bool) -> bool:
    """A text can begin with a number that is also an id. An id that is a word, or a header, shows that they are ids."""
    words = [cell for cell in split.column(0) if number(cell) is None]
    are_numbers = words != split.column(0) and not split.known.has_id(words)
    return are_numbers and (split.separator == " " or (could_be_lines and not _is_named(split)))


def _chosen(splits: list[_Split], lines: list[str]) -> _Split | None:
    known = splits[0].known
    if named := list(filter(_is_named, splits)):
        return _with_all_columns_named(min(named, key=lambda split: split.start[0]))
    for check in [_is_declared] if known.has_no_ids else [_is_keyed, _is_declared, _holds_values]:
        for split in filter(check, splits):
            if known.declared_numbers or not (_lines_are_values(split, lines) or _lines_may_be_amounts(split)):
                return split
            _ask_if_first_cells_could_be_ids(split)
    return None


def _of_text(text: Text, known: Known, limits: Limits, notes: list[str]) -> Table:
    lines, first = text.top(), text.first_line
    if declared := _SEP_LINE.match(text.head):
        notes.append("followed the sep= line")
        top = _top_rows(lines[1:] or [""], declared[1], first + 1)
        return _read_split(_Split(text, known, declared[1], top), limits, notes, skipped=1)
    separators = [separator for separator in SEPARATORS if _could_separate(separator, lines, text, known)]
    splits = [_Split(text, known, separator, _top_rows(lines, separator, first)) for separator in separators]
    if (splits := list(filter(_may_split, splits))) and (split := _chosen(splits, lines)):
        return _read_split(split, limits, notes)
    return header.with_header(delimited.read_lines(text, _BY_SUFFIX.get(text.file.suffix), limits, notes), known)


def _could_separate(separator: str, lines: list[str], text: Text, known: Known) -> bool:
    """A quick test that nearly all prose fails."""
    if not any(separator in line for line in lines):
        return False
    if not known.free_text or separator == "\t" or text.file.suffix in _BY_SUFFIX or known.declared:
        return True
    if known.is_gold and not lines[0].startswith('"'):
        return suggest.is_like_a_header(lines[0])
    firsts = [line.partition(separator)[0].strip('"') for line in filter(str.strip, lines[:20])]
    return known.holds_ids(firsts) or header_strength(lines[0][:1000].split(separator)) > 0 or lines[0][:1] == '"'


def _read_split(split: _Split, limits: Limits, notes: list[str], skipped: int = 0) -> Table:
    text, (at, is_named) = split.text, split.start
    limits.check("columns", split.width)
    if not split.top:
        raise refusal("the file has only its sep= line; check that it was written and saved in full")
    line, cells = split.top[at]
    if above := line - text.first_line - skipped:
        notes.append(f"ignored {count(above, 'line')} above the table")
    if split.separator not in ("\t", ","):
        notes.append(f"read the columns as separated by {SEPARATORS.get(split.separator, split.separator)}")
    start = line + 1 + "".join(cells).count("\n") if is_named else line
    table = delimited.read_table(text, split.separator, start, split.width, limits, notes)
    table = replace(table, is_plain=text.file.suffix not in _BY_SUFFIX)
    return header.with_names(table, cells) if is_named else header.with_header(_tidied(table), split.known)
