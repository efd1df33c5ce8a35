"""The `leaderboard` command."""

import gc
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from leaderboard.cli.options import Options
from leaderboard.cli.output import note, use_utf8
from leaderboard.settings import settings

# In the order of --help. Each loads on use, so that `score` does not wait for Flask and SQLAlchemy to be imported.
_COMMANDS = (
    *("demo", "serve", "worker", "backup", "restore", "score", "metrics", "benchmark", "gold", "import", "announce"),
    "import-logs",
    *("team", "token", "user", "submit", "submissions", "withdraw", "pick", "unpick", "edit", "accept", "participants"),
    *("board", "compare", "history", "diff", "system", "sql", "export", "analyse", "report"),
)
# The commands that are not in a module of their own name.
_MODULES = {"import": "import_table", **dict.fromkeys(("withdraw", "pick", "unpick", "edit", "accept"), "submissions")}
_MODULES["import-logs"] = "import_logs"


def _is_for_the_user(error: Exception) -> bool:
    """One of the product's refusals, or the system's word on a file or an address. Any other error is a fault."""
    from leaderboard.errors import LeaderboardError
    from leaderboard.files import Refused
    from scoring import ScoringError

    if isinstance(error, LeaderboardError | Refused | ScoringError | OSError):
        return True
    # Last, since a file that was refused for its size may have left no memory to load the client in.
    from leaderboard.client import Refusal

    return isinstance(error, Refusal)


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        use_utf8()  # here, since --help is printed before any command runs
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        members = vars(import_module(f"leaderboard.cli.{_MODULES.get(cmd_name, cmd_name)}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, click.Abort):
            raise
        except (ValueError, OSError) as error:
            if not _is_for_the_user(error):
                raise
            note(f"error: {error}")
            ctx.exit(1)
        except (MemoryError, ImportError) as error:
            # A library that is loaded late finds no room either.
            if isinstance(error, ImportError) and "failed to map segment" not in str(error):
                raise
            note("error: this takes more memory than the process may use; allow more, or use smaller files")
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="The site's data folder.  [default: leaderboard-data]",
)
@click.option("--url", help="Call the server at this address.")
@click.option("--token", help="Act with this token, not as the folder's admin.")
@click.version_option(package_name="eval-leaderboard")
@click.pass_context
def main(ctx: click.Context, data: Path | None, url: str | None, token: str | None) -> None:
    """Score systems against a benchmark's gold references, and rank them.

    \b
    leaderboard demo
    leaderboard score --gold ref.txt -m bleu -m chrf output.txt
    leaderboard benchmark create my-task/
    leaderboard submit my-task runs/*.txt
    leaderboard board my-task
    """
    gc.set_threshold(20_000)  # ledgers and tables are many objects, and little garbage
    given = settings()
    ctx.obj = Options(data or (Path(given.data) if given.data else None), url or given.url, token or given.token)
