"""Who sees what. Pages, the API, exports, SQL and caches all ask `permissions_of`, and nothing else decides."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.snapshot import Snapshot
from leaderboard.errors import Forbidden


class Resource(Enum):
    """A part of a task that can be hidden. Each value is the error message shown when access is denied."""

    MATERIALS = "this task's sources and sample file are hidden until it opens"
    PUBLIC_SCORES = "this task is blind: its scores are hidden until the organisers reveal them"
    PRIVATE_SCORES = "private-split scores are hidden until the organisers reveal them"
    NAMES = "names are hidden until the organisers reveal them"
    FILE = "only the team that sent a file, and the organisers, may see it"
    CLASS_SCORES = "per-class scores give away gold labels, so they are hidden"
    GOLD = "this gives away the gold, so only the organisers may see it"


def scores_of(split: str) -> Resource:
    return Resource.PRIVATE_SCORES if split == "private" else Resource.PUBLIC_SCORES


@dataclass(frozen=True)
class Permissions:
    """What one viewer may see of one task."""

    of_all: frozenset[Resource]
    of_own: frozenset[Resource]
    teams: frozenset[int]

    def sees(self, resource: Resource, team_id: int | None = None) -> bool:
        """Whether the viewer sees this of everyone or, given a team, of that team."""
        return resource in self.of_all or (resource in self.of_own and team_id in self.teams)

    def require(self, resource: Resource, team_id: int | None = None) -> None:
        if not self.sees(resource, team_id):
            raise Forbidden(resource.value)


def permissions_of(viewer: Viewer, today: Snapshot, task_slug: str, now: datetime) -> Permissions:
    """`today` is always the latest revision: past boards are shown with today's visibility."""
    if viewer.organises(today.id):
        return Permissions(frozenset(Resource), frozenset(), frozenset())
    task = today.rules.task(task_slug)
    revealed = today.revealed(task.slug)
    opened = task.opens is None or task.opens <= now
    of_all = {
        Resource.MATERIALS: opened,
        Resource.PUBLIC_SCORES: revealed or not task.blind,
        Resource.PRIVATE_SCORES: revealed,
        Resource.NAMES: today.shows_names(task.slug),
        Resource.CLASS_SCORES: opened and task.publish_gold,
        Resource.GOLD: opened and task.publish_gold,
    }
    of_own = {Resource.NAMES: True, Resource.FILE: True, Resource.CLASS_SCORES: revealed}
    return Permissions(
        frozenset(resource for resource, seen in of_all.items() if seen),
        frozenset(resource for resource, seen in of_own.items() if seen),
        viewer.teams_in(today.id),
    )
