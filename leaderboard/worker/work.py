"""Describe a submission and its gold to a scoring process."""

from collections.abc import Callable, Sequence
from typing import Any

from leaderboard.benchmarks import scorers
from leaderboard.benchmarks.facts import GoldFact
from leaderboard.benchmarks.gold import items_of, resampling_column
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.rules import Column, Rules, Task
from leaderboard.benchmarks.site import Site
from leaderboard.scoring_process.work import Part, Split, Wanted, Work


def work_for(name: str, items: Items, predictions: Sequence[Any], columns: Sequence[Column]) -> Work:
    """Scores alone, with no samples."""
    splits = [Split(split, None, [predictions[at] for at in places]) for split, places in items.positions.items()]
    wanted = [Wanted(each.key, each.spec, each.language, each.metric_origin, each.labels) for each in columns]
    return Work(name, wanted, splits, program=scorers.program_of(items))


def stored_work(
    site: Site, rules: Rules, task: Task, gold: GoldFact, predictions: Sequence[Any], columns: Sequence[Column]
) -> Work:
    items, unit = items_of(site, task, gold), resampling_column(site, task, gold)
    work = work_for(f"{site.caches.instance}/{gold.id}", items, predictions, columns)

    def sampled(split: Split) -> Split:
        sliced = items.named_slices(split.name, rules.sliced(task.slug) if work.program else ())
        parts = [
            Part(members, gold.seed_for(split.name, name), items.groups(split.name, unit, members))
            for name, members in sliced.items()
        ]
        return split._replace(seed=gold.seed_for(split.name), groups=items.groups(split.name, unit), slices=parts)

    splits = list(map(sampled, work.splits))
    return work._replace(splits=splits, resampled_by=unit)


def references_of(items: Items) -> Callable[[str], Sequence[Any]]:
    return lambda split: [items.references[at] for at in items.positions[split]]
