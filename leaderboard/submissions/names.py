"""What a viewer may know of who made a submission."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from leaderboard.benchmarks.access.permissions import Permissions, Resource
from leaderboard.benchmarks.record.entry import Entry
from leaderboard.benchmarks.record.rules import Rules
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.submissions import metadata


class Credit(NamedTuple):
    team: str
    system: str
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    named: bool = False
    metadata: Mapping[str, Any] = MappingProxyType({})


class Names:
    """Names within one task. A hidden one is numbered by its first submission there, so tasks cannot be joined."""

    def __init__(self, today: Snapshot, task: str, permissions: Permissions, rules: Rules | None = None) -> None:
        """`rules` are those of a past revision, whose fields are then the ones shown."""
        self._today, self._task, self._permissions = today, task, permissions
        self._rules = rules or today.rules

    @cached_property
    def _numbers(self) -> dict[int | tuple[int, str], int]:
        numbers: dict[int | tuple[int, str], int] = {}
        for entry in sorted(self._today.entries(self._today.rules.task(self._task)), key=lambda entry: entry.id):
            numbers.setdefault(entry.fact.team_id, entry.id)
            numbers.setdefault((entry.fact.team_id, entry.system), entry.id)
        return numbers

    def of(self, entry: Entry) -> Credit:
        fact = entry.fact
        if self._permissions.sees(Resource.NAMES, fact.team_id):
            facts = metadata.current(self._rules, entry)
            return Credit(
                fact.team or entry.system, entry.system, fact.description, fact.paper_url, fact.code_url, True, facts
            )
        now = self._today.entry(entry.id)
        team, system = self._numbers[now.fact.team_id], self._numbers[now.fact.team_id, now.system]
        return Credit(f"Anonymous team {team}", f"System {system}")
