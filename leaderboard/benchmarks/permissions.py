"""Who sees what. Pages, the API, exports, SQL and caches all ask `sight`, and nothing else decides."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.errors import Forbidden

SMALLEST_PUBLIC_SLICE = 20


class What(Enum):
    """Each value is the refusal that someone who may not see it gets."""

    MATERIALS = "this task's sources and sample file are hidden until it opens"
    PUBLIC_SCORES = "this task is blind: its scores are hidden until the organisers reveal them"
    PRIVATE_SCORES = "private-split scores are hidden until the organisers reveal them"
    NAMES = "names are hidden until the organisers reveal them"
    FILE = "only the team that sent a file, and the organisers, may see it"
    CLASS_SCORES = "per-class scores give away gold labels, so they are hidden"
    GOLD = "this gives away the gold, so only the organisers may see it"


def scores_of(split: str) -> What:
    return What.PRIVATE_SCORES if split == "private" else What.PUBLIC_SCORES


@dataclass(frozen=True)
class Sight:
    """What one viewer may see of one task."""

    of_all: frozenset[What]
    of_own: frozenset[What]
    teams: frozenset[int]

    def sees(self, what: What, team_id: int | None = None) -> bool:
        """Whether the viewer sees this of everyone or, given a team, of that team."""
        return what in self.of_all or (what in self.of_own and team_id in self.teams)

    def require(self, what: What, team_id: int | None = None) -> None:
        if not self.sees(what, team_id):
            raise Forbidden(what.value)


def sight(viewer: Viewer, today: Snapshot, task_slug: str, now: datetime) -> Sight:
    """`today` is always the latest revision: past boards are shown with today's visibility."""
    if viewer.organises(today.id):
        return Sight(frozenset(What), frozenset(), frozenset())
    task = today.rules.task(task_slug)
    revealed = today.revealed(task.slug)
    opened = task.opens is None or task.opens <= now
    of_all = {
        What.MATERIALS: opened,
        What.PUBLIC_SCORES: revealed or not task.blind,
        What.PRIVATE_SCORES: revealed,
        What.NAMES: revealed or not today.rules.anonymous,
        What.CLASS_SCORES: opened and task.publish_gold,
        What.GOLD: opened and task.publish_gold,
    }
    of_own = {What.NAMES: True, What.FILE: True, What.CLASS_SCORES: revealed}
    return Sight(
        frozenset(what for what, seen in of_all.items() if seen),
        frozenset(what for what, seen in of_own.items() if seen),
        viewer.teams_in(today.id),
    )
