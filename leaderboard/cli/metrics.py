"""The `metrics` command."""

import click

import scoring
from leaderboard.cli.output import emit, format_option
from leaderboard.table_output import OutputTable


@click.command()
@format_option
def metrics(fmt: str) -> None:
    """List every metric, plug-ins included, with its scale and options."""
    data, rows = [], []
    for info in scoring.catalogue():
        options = [{"name": each.name, "default": each.default, "help": each.help} for each in info.options]
        described = ("name", "title", "summary", "scale", "higher_is_better", "task_types")
        data.append({key: getattr(info, key) for key in described} | {"options": options})
        scale = "{:g} to {:g}".format(*info.scale) if info.scale else "unbounded"
        spelled = " ".join(each.name + ("" if each.default is None else f"={each.default}") for each in info.options)
        rows.append(
            [info.name, scale, "higher" if info.higher_is_better else "lower", ", ".join(info.task_types), spelled]
        )
    caption = "Name one as NAME or NAME:OPTION=VALUE,OPTION=VALUE. --format json explains each option."
    emit(fmt, data, OutputTable(["metric", "scale", "better", "tasks", "options and defaults"], rows, caption))
