"""The report's LaTeX and BibTeX. All of it compiles with pdflatex, so names in other scripts are transliterated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from leaderboard.analysis.figures import Drawn
from leaderboard.table_output import Cell, OutputTable, latex
from leaderboard.table_output.latex import in_latin
from scoring.sacrebleu_signature import sacrebleu_signature

_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs}
\usepackage{graphicx}
\usepackage{url}
\extrafloats{500}
\raggedbottom"""


def _text(text: str) -> str:
    return latex.paragraph(in_latin(text))


def table(shown: OutputTable) -> str:
    def cell(value: Cell) -> Cell:
        return in_latin(value) if isinstance(value, str) else value

    shown = shown.without(shown.only_in_csv)
    columns, rows = list(map(in_latin, shown.columns)), [list(map(cell, row)) for row in shown.rows]
    groups: dict[str, list[int]] = {}
    for heading, members in shown.groups.items():
        groups.setdefault(in_latin(heading), []).extend(members)
    return latex.floats(replace(shown, columns=columns, rows=rows, groups=groups, caption=in_latin(shown.caption)))


def signatures(boards: Mapping[str, Mapping[str, Any]]) -> str:
    """Of tasks' boards, by title."""
    lines = []
    for title, board in boards.items():
        for column in (each for each in board["columns"] if each["signature"]):
            lines.append(rf"\item {_text(title)}, {_text(column['title'])}: \texttt{{{_text(column['signature'])}}}")
            if theirs := sacrebleu_signature(column["signature"]):
                lines.append(rf"\\ sacreBLEU: \texttt{{{_text(theirs)}}}")
    if not lines:
        return "No score has been computed yet.\n"
    return "\n".join([r"\begin{itemize}\raggedright\small", *lines, r"\end{itemize}", ""])


def citation(key: str, title: str, revision: int, recorded_at: datetime, permalink: str) -> str:
    fields = {
        "key": f"{{{_text(title)}}}",  # what BibTeX sorts by, where there is no author
        "title": f"{{{{{_text(title)}}}}}",
        "year": str(recorded_at.year),
        "howpublished": rf"{{\url{{{permalink}}}}}",
        "note": f"{{Leaderboard, revision {revision}, {recorded_at.date().isoformat()}}}",
    }
    return f"@misc{{{key},\n" + "".join(f"  {name} = {value},\n" for name, value in fields.items()) + "}\n"


def board_section(title: str, table_path: str, permalink: str, figures: Sequence[Drawn]) -> str:
    lines = [rf"\section{{{_text(title)}}}", rf"{{\raggedright This board is at \url{{{permalink}}}.\par}}"]
    lines.append(rf"\input{{{table_path}}}")
    for figure in figures:
        lines += [
            r"\begin{figure}[!htbp]\centering",
            rf"\includegraphics{{figures/{figure.name}.pdf}}",
            rf"\caption{{{_text(figure.caption)}}}\label{{fig:{figure.name}}}",
            r"\end{figure}",
        ]
    return "\n".join([*lines, r"\clearpage"])


def document(title: str, dated: str, notes: Sequence[str], sections: Sequence[str]) -> str:
    lines = [_PREAMBLE, rf"\title{{{_text(title)}}}", r"\author{}", rf"\date{{{_text(dated)}}}"]
    lines += [r"\begin{document}", r"\maketitle", *(rf"\noindent {_text(note)}\par" for note in notes)]
    lines += [r"\section{Participation}", r"\input{tables/participation.tex}"]
    lines += [r"\section{Signatures}", r"\input{signatures.tex}", r"\clearpage"]
    return "\n".join([*lines, *sections, r"\end{document}", ""])
