"""A table for a terminal, as Markdown and as CSV."""

import csv
import io
import re
from collections.abc import Callable

from leaderboard.table_output.model import Cell, Number, OutputTable, numeric_columns, printable, shown

_MARKDOWN = re.compile(r"[\\`*\[\]|~$!]|(?<![^\W_])_|_(?![^\W_])")


def _aligned(table: OutputTable, style: str, show: Callable[[Cell], str]) -> str:
    from tabulate import tabulate  # slow to import, and JSON and CSV do without

    return tabulate(
        [[show(cell) for cell in row] for row in table.rows],
        headers=[show(name) for name in table.columns],
        tablefmt=style,
        disable_numparse=True,
        colalign=["right" if numeric else "left" for numeric in numeric_columns(table)] if table.rows else None,
    )


def terminal(table: OutputTable) -> str:
    return (
        "\n".join(
            [
                _aligned(table, "simple", shown),
                *map(printable, [*table.caption.splitlines(), *table.headline.splitlines()]),
            ]
        )
        + "\n"
    )


def _markdown_cell(cell: Cell) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", shown(cell)).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"**{text}**" if isinstance(cell, Number) and cell.best else text


def markdown(table: OutputTable) -> str:
    caption = f"\n{_markdown_cell(' '.join(table.caption.splitlines()))}\n" if table.caption else ""
    headline = f"**{_markdown_cell(table.headline)}**\n\n" if table.headline else ""
    return headline + _aligned(table, "pipe", _markdown_cell) + "\n" + caption


def _csv_cell(cell: Cell) -> str | float | None:
    if isinstance(cell, Number):
        return cell.value
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    # A spreadsheet that splits on semicolons starts a new cell, and so perhaps a formula, after each one.
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""", r"\1'", text)


def comma_separated(table: OutputTable) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_csv_cell, row) for row in (table.columns, *table.rows))
    return out.getvalue()
