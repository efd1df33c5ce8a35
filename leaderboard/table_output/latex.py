"""A table that fits a page of LaTeX's article class in legible type. One that is too wide or too long is continued."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from leaderboard.table_output.model import Cell, Number, OutputTable, numeric_columns, printable, shown

AnyCell = TypeVar("AnyCell", bound=Cell)

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"–": "--", "†": r"\dag{}", "×": r"$\times$"}
)
# Past ASCII, what pdflatex can set with the T1 encoding.
_LATIN = re.compile(
    "[\xa0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e\u0218-\u021b—‘’“”…€]"
)
_STYLE = r"\centering\small\sloppy\setlength{\tabcolsep}{3pt}"
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LINES_ON_A_PAGE, _CAPTION_CHARS = 40, 60
# Widths are in points, in type of 9 pt. The page has 345, so the widest table is shrunk to a little over 7 pt.
_WIDEST_TABLE, _WIDEST_CELL, _NARROWEST_HEAD, _BETWEEN_CELLS = 430, 130, 45, 6
_LONGEST_PIECE = 13
# LaTeX holds back only so many floats at once.
_FLOATS_AT_ONCE = 12


class _Wrapped(str):
    """A long text that is broken into lines, because its table is too wide."""

    width: float


def _escaped(text: str) -> str:
    """Two hyphens, quotes or commas in a row would be set as one other character."""
    pieces = re.split(r"(?<=-)(?=[-–])|(?<=–)(?=[-–])|(?<=')(?=')|(?<=,)(?=,)", unicodedata.normalize("NFC", text))
    return "{}".join(piece.translate(_ESCAPES) for piece in pieces)


def _width(cell: Cell) -> float:
    """A little more than it takes on one line."""

    def of_character(character: str) -> float:
        if character in "MWmw@%&" or unicodedata.east_asian_width(character) in "WF":
            return 9.3
        if character.isupper():
            return 7.2
        return 2.9 if character in " .,:;il" else 5.3 if is_bold else 4.9

    is_bold = isinstance(cell, Number) and cell.best
    return sum(map(of_character, shown(cell)))


def _lines(cell: Cell) -> int:
    """Broken lines are seldom full."""
    return math.ceil(1.4 * _width(cell) / cell.width) if isinstance(cell, _Wrapped) else 1


def _cell(cell: Cell, place: str = "t") -> str:
    """`place` says whether the top or the bottom line of a wrapped text is level with its row."""
    if isinstance(cell, _Wrapped):
        return rf"\parbox[{place}]{{{cell.width:.0f}pt}}{{\raggedright\strut {_breakable(cell, _LONGEST_PIECE)}\strut}}"
    text = _escaped(shown(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Number) and cell.best else text


def _pieces(word: str, longest: int) -> list[str]:
    """A signature, an address or a model's name has no spaces, and needs other places for a line to end."""
    if len(word) <= longest:
        return [word]
    return re.findall(rf".{{1,{longest - 1}}}?(?:[|/_]|-(?!-)|$)|.{{1,{longest}}}", word)


def _breakable(text: str, longest: int) -> str:
    words = shown(" ".join(text.splitlines())).split()
    return " ".join(r"\allowbreak{}".join(map(_escaped, _pieces(word, longest))) for word in words)


def _needs(body: str) -> list[str]:
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}"]
    beyond = [each for each in dict.fromkeys(body) if not each.isascii()]
    if foreign := [each for each in beyond if not _LATIN.match(each)]:
        scripts = ", ".join(dict.fromkeys(unicodedata.name(each, "UNKNOWN").split()[0] for each in foreign))
        need = f"xelatex or lualatex, with fontspec and a font for {scripts} characters"
        return [*lines, f"% Needs {need}", rf"\ifdefined\Umathcode\else\errmessage{{This table needs {need}}}\fi"]
    return [*lines, r"% Needs \usepackage[T1]{fontenc}"] if beyond else lines


def _wrapped_width(name: str, cells: Sequence[Cell]) -> float:
    """Of a column whose long cells are wrapped. Its heading is wrapped to fit them."""
    pieces = [piece for word in shown(name).split() for piece in _pieces(word, _LONGEST_PIECE)]
    needed = [min(_width(name), _NARROWEST_HEAD), *map(_width, pieces), *map(_width, cells)]
    return math.ceil(min(max(needed), _WIDEST_CELL))


def _wrapped(cell: AnyCell, width: float) -> AnyCell | str:
    if not isinstance(cell, str) or _width(cell) <= width:
        return cell
    wrapped = _Wrapped(cell)
    wrapped.width = width
    return wrapped


def _parts(table: OutputTable) -> list[OutputTable]:
    """The columns that hold anything, in as many tables as their width calls for. Each names its rows again."""
    table = table.without(table.not_in_print)
    if filled := [at for at in range(len(table.columns)) if any(shown(row[at]) for row in table.rows)]:
        table = table.with_only(filled)
    widths = [_BETWEEN_CELLS + max(map(_width, cells)) for cells in zip(table.columns, *table.rows, strict=True)]
    if sum(widths) <= _WIDEST_TABLE:
        return [table]
    inner = [_wrapped_width(name, [row[at] for row in table.rows]) for at, name in enumerate(table.columns)]
    rows = [list(map(_wrapped, row, inner)) for row in table.rows]
    columns = [_wrapped(name, width) for name, width in zip(table.columns, inner, strict=True)]
    table, widths = replace(table, columns=columns, rows=rows), [_BETWEEN_CELLS + width for width in inner]
    heads = [at for at, name in enumerate(table.columns) if name in table.row_heads] or [0]
    parts = [list(heads)]
    for at in (at for at in range(len(widths)) if at not in heads):
        if parts[-1] != heads and sum(widths[each] for each in parts[-1]) + widths[at] > _WIDEST_TABLE:
            parts.append(list(heads))
        parts[-1].append(at)
    return [table.with_only(sorted(part)) for part in parts]


def _pages(table: OutputTable, caption: str) -> Iterator[list[tuple[str, Sequence[Cell]]]]:
    """Each page's rows, with their headings. The first page has the caption too."""
    whole_page = _LINES_ON_A_PAGE - max(map(_lines, table.columns))
    room = whole_page - len(caption) // _CAPTION_CHARS
    page: list[tuple[str, Sequence[Cell]]] = []
    for heading, members in (table.groups or {"": range(len(table.rows))}).items():
        room -= 2
        for row in (table.rows[at] for at in members):
            height = max(map(_lines, row))
            if page and height > room:
                yield page
                room, page = whole_page - 2, []
            page.append((heading, row))
            room -= height
    yield page


def _float(table: OutputTable, page: Sequence[tuple[str, Sequence[Cell]]], caption: str) -> list[str]:
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [r"\begin{table}[htbp]", _STYLE + _SHRUNK_TO_FIT, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines.append(" & ".join(_cell(name, "b") for name in table.columns) + r" \\")
    for at, (heading, row) in enumerate(page):
        if not at or heading != page[at - 1][0]:
            lines.append(r"\midrule")
            if heading:
                lines.append(rf"\multicolumn{{{len(row)}}}{{l}}{{\emph{{{_escaped(shown(heading))}}}}} \\")
        lines.append(" & ".join(map(_cell, row)) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}}"]
    if caption:
        lines.append(rf"\caption{{{_breakable(caption, 24)}}}")
    return [*lines, r"\end{table}"]


def floats(table: OutputTable) -> str:
    tables: list[list[str]] = []
    for part in _parts(table):
        caption = "Continued, with further columns." if tables else table.caption
        for number, page in enumerate(_pages(part, caption)):
            tables.append(_float(part, page, "Continued." if number else caption))
    for held_back in tables[_FLOATS_AT_ONCE::_FLOATS_AT_ONCE]:
        held_back.insert(0, r"\clearpage")
    lines = [line for each in tables for line in each]
    return "\n".join([*_needs("".join(lines)), *lines, ""])


def paragraph(text: str) -> str:
    """Text to stand outside a table."""
    return _breakable(text, 24)


def in_latin(text: str) -> str:
    """With each character that pdflatex cannot set transliterated, as Ω is to O."""
    from anyascii import anyascii

    def is_known(character: str) -> bool:
        return character.isascii() or ord(character) in _ESCAPES or bool(_LATIN.match(character))

    composed = unicodedata.normalize("NFC", printable(" ".join(text.splitlines())))
    return "".join(each if is_known(each) else anyascii(each) for each in composed)
