"""A task's analysis for one viewer. It is worked out once, apart from the request, and named as it is served."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from leaderboard.accounts.viewer import Viewer
from leaderboard.analysis import schemas, work
from leaderboard.analysis.agreement import FEWEST_TEAMS
from leaderboard.analysis.lineup import Lineup
from leaderboard.benchmarks.access.permissions import Permissions, Resource, scores_of
from leaderboard.benchmarks.record.facts import GoldFact
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import SPLITS, Items
from leaderboard.benchmarks.record.site import Site
from leaderboard.cache import StillWorking
from leaderboard.db import blobs
from leaderboard.errors import Conflict
from leaderboard.reading.refusal import count
from leaderboard.rescoring import gold_revision
from leaderboard.rescoring.gold_revision import GoldRevision, Intent
from leaderboard.standings import findings
from leaderboard.standings.view import View, scopes

Json = dict[str, Any]

_SMALL_ANSWERS = 20_000
"""Up to this many in all, starting a process would take longer than the work."""


def needed_for(gold: GoldFact) -> list[Resource]:
    """The systems' answers, with the gold, give away every score."""
    return [Resource.GOLD, *(scores_of(split) for split in SPLITS if gold.items(split))]


def may_see(permissions: Permissions, gold: GoldFact) -> bool:
    return all(map(permissions.sees, needed_for(gold)))


class Subject(NamedTuple):
    """What is analysed. By default the only task, by the metric that ranks it, as it is today."""

    task: str | None = None
    metric: str | None = None
    revision: int | None = None


def _lineup(site: Site, viewer: Viewer, slug: str, subject: Subject) -> Lineup:
    today = site.today(slug)
    task = today.cut(subject.revision, None).rules.task(subject.task)
    view = View(task=task.slug, metric=subject.metric, revision=subject.revision, split="public")
    [scope] = scopes(site, viewer, today, view)
    for resource in needed_for(scope.gold):
        scope.permissions.require(resource)
    return Lineup.of(scope)


def _worked_out(lineup: Lineup) -> Json:
    scope, under_way = lineup.scope, lineup.scope.site.caches.progress
    key, fetch = lineup.key, partial(blobs.read, scope.site.database)

    def tell(share: float | None) -> None:
        under_way[key] = share or 0

    def compute() -> bytes:
        analyse = partial(work.analyse, lineup.job())
        try:
            if scope.gold.items() * len(lineup.entries) <= _SMALL_ANSWERS:
                return analyse(fetch, tell)
            with findings.own_process(scope) as process:
                return process.call_talking(analyse, fetch, tell)
        finally:
            under_way.pop(key, None)

    try:
        return dict(json.loads(findings.one(scope, key, compute)))
    except StillWorking as waiting:
        waiting.progress = under_way.get(key, 0)
        raise


def analysis(site: Site, viewer: Viewer, slug: str, subject: Subject, limit: int) -> schemas.Analysis:
    """With the first `limit` of each list."""
    lineup = _lineup(site, viewer, slug, subject)
    scope, column = lineup.scope, lineup.column
    served = _Served(lineup, _worked_out(lineup) if lineup.teams >= FEWEST_TEAMS else {})
    return schemas.Analysis(
        benchmark=scope.today.rules.slug,
        task=scope.task.slug,
        revision=scope.facts.revision,
        gold_version=scope.gold.version,
        metric=column.spec,
        title=scope.title_of(column),
        scale=column.scale,
        items=scope.gold.items(),
        teams=lineup.teams,
        systems=[served.system(entry.id) for entry in lineup.systems],
        submissions=len(lineup.entries),
        too_few_teams=not served.found,
        notes=served.notes(),
        **(served.lists(limit) if served.found else {}),
    )


def accept(site: Site, viewer: Viewer, slug: str, subject: Subject, ids: Sequence[str], intent: Intent) -> GoldRevision:
    """Revise the gold of these suspected items to what was suggested."""
    viewer.require_organiser(site.today(slug).id)
    lineup = _lineup(site, viewer, slug, subject)
    if lineup.scope.gold != lineup.scope.today.gold(lineup.scope.task.slug):
        raise Conflict("nothing was revised: the gold has changed since this analysis; look at it again")
    items = items_of(site, lineup.scope.task, lineup.scope.gold)
    suspects = _worked_out(lineup)["suspects"] if lineup.teams >= FEWEST_TEAMS else []
    stored = {items.ids[each["place"]]: tuple(each["stored"]) for each in suspects}
    if unknown := [item for item in ids if item not in stored]:
        raise Conflict(f'nothing was revised: the analysis has no suggestion for item "{unknown[0]}"; look at it again')
    corrections = {item: items.task_type.from_texts(stored[item]) for item in ids}
    return gold_revision.correct_items(site, viewer, slug, lineup.scope.task.slug, corrections, intent)


@dataclass(frozen=True)
class _Served:
    """What `work.analyse` found, with ids for its places and names for its submissions."""

    lineup: Lineup
    found: Json

    @cached_property
    def _items(self) -> Items:
        scope = self.lineup.scope
        return items_of(scope.site, scope.task, scope.gold)

    def system(self, submission: int) -> schemas.System:
        credit = self.lineup.scope.names.of(self.lineup.scope.facts.entry(submission))
        return schemas.System(submission=submission, system=credit.system, team=credit.team)

    def notes(self) -> list[str]:
        lineup, notes = self.lineup, []
        if not self.found:
            return [
                f"There are too few teams to tell: the analysis needs scored files from {FEWEST_TEAMS} teams, and this "
                f"task has them from {lineup.teams}. Baselines and late uploads do not count."
            ]
        if self.found["independent_teams"] < FEWEST_TEAMS:
            notes.append("Too few teams are independent of each other for a vote, so no gold is suspected.")
        if not self._items.task_type.suggests_gold:
            notes.append("An answer to this type of task cannot stand in for its gold, so no gold is suspected.")
        if not self.found["has_item_scores"]:
            notes.append(f"{lineup.column.spec} scores no single items, so an item's score is the share that is right.")
        if lineup.left_out:
            notes.append(
                f"The task is too large to compare them all, so {count(lineup.left_out, 'upload')} are left out."
            )
        return notes

    def lists(self, limit: int) -> Json:
        found = self.found
        near = [dict(self.system(each["submission"])) | each for each in found["near_gold"][:limit]]
        return {
            **{key: found[key] for key in ("independent_teams", "has_item_scores", "vote_is_mean")},
            "hardest": list(map(self._item, found["hardest"][:limit])),
            "separating": list(map(self._item, found["separating"][:limit])),
            "suspected_gold": list(map(self._suspect, found["suspects"][:limit])),
            "copies": list(map(self._copy, found["copies"][:limit])),
            "close_to_gold": near,
            "headroom": list(map(self._headroom, self._items.positions)),
        }

    def _references(self, reference: Any) -> list[str]:
        return [text[: work.MOST_CHARS] for text in self._items.task_type.shown_references(reference)]

    def _item(self, place: int) -> Json:
        items, found = self._items, self.found["items"][str(place)]
        references = self._references(items.references[place])
        return dict(found) | {
            "id": items.ids[place],
            "split": items.splits[place],
            "source": items.sources[place][: work.MOST_CHARS] if items.sources else None,
            "slices": {column: items.tags[column][place] for column in self.lineup.scope.task.slices},
            "gold": " | ".join(references),
            "references": references,
            "answers": [{"text": text, "right": right, "submissions": ids} for text, right, ids in found["answers"]],
        }

    def _suspect(self, suspect: Json) -> Json:
        item = self._item(suspect["place"])
        revised = self._references(self._items.task_type.from_texts(tuple(suspect["stored"])))
        added = [text for text in revised if text not in item["references"]]
        return (
            item
            | suspect
            | {"suggested": " | ".join(added or revised), "is_added": len(revised) > len(item["references"])}
        )

    def _copy(self, pair: Json) -> Json:
        scope, items = self.lineup.scope, self._items
        sides = [(scope.facts.entry(pair[side]), pair[f"{side}_mistakes"]) for side in ("first", "second")]
        named: Json = {}
        for side, (entry, mistakes) in zip(
            ("first", "second"), sorted(sides, key=lambda each: each[0].order), strict=True
        ):
            credit = scope.names.of(entry)
            named[side], named[f"{side}_system"] = credit.team, credit.system
            named[f"{side}_submission"], named[f"{side}_submitted_at"] = entry.id, entry.fact.submitted_at
            named[f"{side}_mistakes"] = mistakes
        examples = [
            {"id": items.ids[place], "gold": " | ".join(self._references(items.references[place])), "answer": answer}
            for place, answer in pair["examples"]
        ]
        return pair | named | {"examples": examples}

    def _headroom(self, split: str) -> schemas.Headroom:
        lineup, shown = self.lineup, self.lineup.scope.permissions.shown
        best_of = max if lineup.column.higher_is_better else min
        values = (lineup.results[entry.id].value(split) for entry in lineup.systems)
        return schemas.Headroom(
            split=split,
            best_system=shown(best_of((value for value in values if value is not None), default=None)),
            majority_vote=shown(self.found["vote"].get(split)),
            best_answers=shown(self.found["best_answers"].get(split)),
        )
