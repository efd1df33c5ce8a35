"""The `announce` command."""

import sys

import click

from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option
from leaderboard.errors import Invalid
from leaderboard.table_output import OutputTable


# Markdown may start with a dash, as a list does.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("slug", metavar="BENCH")
@click.argument("markdown")
@format_option
def announce(slug: str, markdown: str, fmt: str) -> None:
    """Post an announcement, and send it to those who take part. With - for MARKDOWN, read standard input.

    \b
    leaderboard announce topics "The **test data** is out."
    leaderboard announce topics - < news.md
    """
    if markdown.startswith("--") and markdown[2:3].isalpha():
        raise click.UsageError(f"there is no option {markdown}")
    if markdown == "-":
        try:
            markdown = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Invalid("the announcement is not UTF-8; save it again in that encoding") from None
    with connect() as client:
        reply = client.call("POST", "benchmarks", slug, "announcements", json={"text": markdown})
    emit(fmt, reply, OutputTable(["number", "posted"], [[reply["number"], reply["posted_at"][:19] + "Z"]]))
