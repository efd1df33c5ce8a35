"""One table in every output format, with users' text kept as text in each."""

from leaderboard.table_output import latex, plain
from leaderboard.table_output.model import Cell, Number, OutputTable, printable

__all__ = ["Cell", "Number", "OutputTable", "printable", "render"]

_RENDERERS = {"table": plain.terminal, "csv": plain.comma_separated, "markdown": plain.markdown, "latex": latex.floats}


def render(table: OutputTable, fmt: str) -> str:
    """The table as `table` (for a terminal), `csv`, `markdown` or `latex`."""
    if fmt != "csv" and table.only_in_csv:
        table = table.without(table.only_in_csv)
    return _RENDERERS[fmt](table)
