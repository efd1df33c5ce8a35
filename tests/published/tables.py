"""The published tables of the real shared tasks, and sites made from their own benchmark.toml."""

import csv

from tests.commands import Commands
from tests.prerequisites import shared


def published(name):
    with shared(f"data/{name}/published.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def created(name, folder):
    run = Commands("--data", folder / "site")
    run.run("benchmark", "create", shared(f"data/{name}"))
    return run


def by_system(board):
    return {row["system"]: row for row in board["rows"]}
