"""One table in every output format, with users' text kept as text in each."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabulate import tabulate


class Number(NamedTuple):
    """A value with the way it is shown to people. CSV keeps the unrounded value."""

    value: float
    text: str
    best: bool = False


Cell = str | int | float | Number | None


@dataclass(frozen=True)
class OutputTable:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    groups: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Row numbers under each heading, for LaTeX."""


# C0 and C1 controls start terminal escapes; the bidirectional ones reorder what follows them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--"}
)


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _shown(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Number):
        return cell.text
    return f"{cell:.4f}" if isinstance(cell, float) else printable(str(cell))


def _numeric(table: OutputTable) -> list[bool]:
    return [not any(isinstance(row[at], str) and row[at] for row in table.rows) for at in range(len(table.columns))]


def _aligned(table: OutputTable, style: str, show: Callable[[Cell], str]) -> str:
    return tabulate(
        [[show(cell) for cell in row] for row in table.rows],
        headers=[show(name) for name in table.columns],
        tablefmt=style,
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in _numeric(table)] if table.rows else None,
    )


def _terminal(table: OutputTable) -> str:
    return "\n".join([_aligned(table, "simple", _shown), *map(printable, table.caption.splitlines())]) + "\n"


def _markdown_cell(cell: Cell) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", _shown(cell)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"**{text}**" if isinstance(cell, Number) and cell.best else text


def _markdown(table: OutputTable) -> str:
    caption = f"\n{_markdown_cell(' '.join(table.caption.splitlines()))}\n" if table.caption else ""
    return _aligned(table, "pipe", _markdown_cell) + "\n" + caption


def _csv_cell(cell: Cell) -> str | float | None:
    if isinstance(cell, Number):
        return cell.value
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    # A spreadsheet that splits on semicolons starts a new cell, and so perhaps a formula, after each one.
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""", r"\1'", text)


def _csv(table: OutputTable) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_csv_cell, row) for row in (table.columns, *table.rows))
    return out.getvalue()


def _latex_cell(cell: Cell) -> str:
    text = _shown(cell).translate(_LATEX)
    return rf"\textbf{{{text}}}" if isinstance(cell, Number) and cell.best else text


def _latex(table: OutputTable) -> str:
    def line(row: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, row)) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in _numeric(table))
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering", rf"\begin{{tabular}}{{{alignment}}}"]
    lines += [r"\toprule", line(table.columns)]
    for heading, members in (table.groups or {"": range(len(table.rows))}).items():
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{_latex_cell(heading)}}}}} \\")
        lines += [line(table.rows[at]) for at in members]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if table.caption:
        lines.append(rf"\caption{{{_latex_cell(' '.join(table.caption.splitlines()))}}}")
    return "\n".join([*lines, r"\end{table}", ""])


_RENDERERS = {"table": _terminal, "csv": _csv, "markdown": _markdown, "latex": _latex}


def render(table: OutputTable, fmt: str) -> str:
    """The table as `table` (for a terminal), `csv`, `markdown` or `latex`."""
    return _RENDERERS[fmt](table)
