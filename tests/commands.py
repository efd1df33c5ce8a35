"""The installed command, run as a user runs it."""

import json
import re
import subprocess
import sysconfig
from contextlib import contextmanager
from pathlib import Path

from click.testing import CliRunner

from leaderboard.cli import main

COMMAND = str(Path(sysconfig.get_path("scripts")) / "leaderboard")


class Commands:
    """Runs commands on one data folder, in this process to save the time that imports take."""

    def __init__(self, *options):
        self.options = [str(option) for option in options]

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(main, [*self.options, *map(str, arguments)], catch_exceptions=False)
        assert status in (None, result.exit_code), result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--format", "json", status=status).stdout)


@contextmanager
def serving(folder, command="serve", **popen):
    """A real server on a free loopback port. Yields its process, with its address as `.url`."""
    arguments = [COMMAND, "--data", str(folder), command, "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            announced = next((line for line in process.stdout if line.startswith("Serving")), "")
            assert announced, "the server ended before it listened"
            process.url = re.search(r"http://\S+", announced)[0]
            yield process
        finally:
            process.terminate()
