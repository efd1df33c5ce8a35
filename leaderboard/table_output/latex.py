"""A table that fits a page of LaTeX's article class: scaled to its width, and continued where it is too long."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from leaderboard.table_output.model import Cell, Number, OutputTable, numeric_columns, printable, shown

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


def _escaped(text: str) -> str:
    """Two hyphens, quotes or commas in a row would be set as one other character."""
    pieces = re.split(r"(?<=-)(?=[-–])|(?<=–)(?=[-–])|(?<=')(?=')|(?<=,)(?=,)", unicodedata.normalize("NFC", text))
    return "{}".join(piece.translate(_ESCAPES) for piece in pieces)


def _cell(cell: Cell) -> str:
    text = _escaped(shown(cell))
    return rf"\textbf{{{text}}}" if isinstance(cell, Number) and cell.best else text


def _caption(text: str) -> str:
    """A signature or an address has no spaces, and needs other places for a line to end."""

    def breakable(word: str) -> str:
        parts = re.findall(r".{1,24}?(?:[|/]|$)|.{1,24}", word) if len(word) > 24 else [word]
        return r"\allowbreak{}".join(map(_escaped, parts))

    return " ".join(map(breakable, shown(" ".join(text.splitlines())).split()))


def _needs(body: str) -> list[str]:
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}"]
    beyond = [each for each in dict.fromkeys(body) if not each.isascii()]
    if foreign := [each for each in beyond if not _LATIN.match(each)]:
        scripts = ", ".join(dict.fromkeys(unicodedata.name(each, "UNKNOWN").split()[0] for each in foreign))
        need = f"xelatex or lualatex, with fontspec and a font for {scripts} characters"
        return [*lines, f"% Needs {need}", rf"\ifdefined\Umathcode\else\errmessage{{This table needs {need}}}\fi"]
    return lines + [r"% Needs \usepackage[T1]{fontenc}"] * bool(beyond)


def _pages(table: OutputTable) -> Iterator[list[tuple[str, Sequence[Cell]]]]:
    """Each page's rows, with their headings. The first page has the caption too."""
    room, page = _LINES_ON_A_PAGE - len(table.caption) // _CAPTION_CHARS, list[tuple[str, Sequence[Cell]]]()
    for heading, members in (table.groups or {"": range(len(table.rows))}).items():
        for at in members:
            if page and len(page) + 2 * len({each for each, _ in page}) >= room:
                yield page
                room, page = _LINES_ON_A_PAGE, []
            page.append((heading, table.rows[at]))
    yield page


def floats(table: OutputTable) -> str:
    kept = [at for at, name in enumerate(table.columns) if name not in table.not_in_print]
    alignment = "".join("r" if numeric else "l" for at, numeric in enumerate(numeric_columns(table)) if at in kept)

    def line(row: Sequence[Cell]) -> str:
        return " & ".join(_cell(row[at]) for at in kept) + r" \\"

    lines = []
    for number, page in enumerate(_pages(table)):
        lines += [r"\begin{table}[htbp]", _STYLE + _SHRUNK_TO_FIT]
        lines += [
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        lines += [r"\toprule", line(table.columns)]
        for at, (heading, row) in enumerate(page):
            if not at or heading != page[at - 1][0]:
                lines += [
                    r"\midrule",
                    *[rf"\multicolumn{{{len(kept)}}}{{l}}{{\emph{{{_cell(heading)}}}}} \\"] * bool(heading),
                ]
            lines.append(line(row))
        lines += [r"\bottomrule", r"\end{tabular}}"]
        caption = "Continued." if number else _caption(table.caption)
        lines += [*[rf"\caption{{{caption}}}"] * bool(caption), r"\end{table}"]
    return "\n".join([*_needs("".join(lines)), *lines, ""])


def paragraph(text: str) -> str:
    """Text to stand outside a table."""
    return _caption(text)


def in_latin(text: str) -> str:
    """With each character that pdflatex cannot set transliterated, as Ω is to O."""
    from anyascii import anyascii

    def is_known(character: str) -> bool:
        return character.isascii() or ord(character) in _ESCAPES or bool(_LATIN.match(character))

    composed = unicodedata.normalize("NFC", printable(" ".join(text.splitlines())))
    return "".join(each if is_known(each) else anyascii(each) for each in composed)
