"""What a viewer may know of who made a submission."""

from functools import cached_property
from typing import NamedTuple

from leaderboard.benchmarks.permissions import Permissions, Resource
from leaderboard.benchmarks.snapshot import Entry, Snapshot


class Credit(NamedTuple):
    team: str
    system: str
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    named: bool = False


class Names:
    """Names within one task. A hidden one is numbered by its first submission there, so tasks cannot be joined."""

    def __init__(self, today: Snapshot, task: str, permissions: Permissions) -> None:
        self._today, self._task, self._sight = today, task, permissions

    @cached_property
    def _numbers(self) -> dict[int | tuple[int, str], int]:
        numbers: dict[int | tuple[int, str], int] = {}
        for entry in sorted(self._today.entries(self._today.rules.task(self._task)), key=lambda entry: entry.id):
            numbers.setdefault(entry.fact.team_id, entry.id)
            numbers.setdefault((entry.fact.team_id, entry.system), entry.id)
        return numbers

    def of(self, entry: Entry) -> Credit:
        fact = entry.fact
        if self._sight.sees(Resource.NAMES, fact.team_id):
            return Credit(fact.team, entry.system, fact.description, fact.paper_url, fact.code_url, named=True)
        system = self._numbers[fact.team_id, self._today.entry(entry.id).system]
        return Credit(f"Anonymous team {self._numbers[fact.team_id]}", f"System {system}")
