"""Describe a submission and its gold to a scoring process."""

from collections.abc import Mapping, Sequence

from leaderboard.benchmarks.definitions import scorers
from leaderboard.benchmarks.record.facts import GoldFact
from leaderboard.benchmarks.record.gold import items_of, resampling_column
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Column, Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.packing import Packed
from leaderboard.scoring_process.work import Part, Split, Wanted, Work
from scoring.arrays import Ints


def work_for(
    name: str, items: Items, predictions: Packed, places: Mapping[str, Ints], columns: Sequence[Column]
) -> Work:
    """Scores alone, with no samples. `places` are those of each split's items among the predictions."""
    splits = [Split(split, None, among) for split, among in places.items()]
    of_gold = tuple(items.task_type.metric_options().items())
    wanted = [
        Wanted(each.key, each.spec, each.language, each.metric_origin, each.labels, each.chosen + of_gold)
        for each in columns
    ]
    return Work(name, wanted, predictions, splits, program=scorers.program_of(items))


def stored_work(
    site: Site,
    rules: Rules,
    task: Task,
    gold: GoldFact,
    predictions: Packed,
    places: Mapping[str, Ints],
    columns: Sequence[Column],
) -> Work:
    items, unit = items_of(site, task, gold), resampling_column(site, task, gold)
    work = work_for(f"{site.caches.instance}/{gold.id}", items, predictions, places, columns)

    def sampled(split: Split) -> Split:
        sliced = items.named_slices(split.name, rules.sliced(task.slug) if work.program else ())
        parts = [
            Part(members, gold.seed_for(split.name, name), items.groups(split.name, unit, members))
            for name, members in sliced.items()
        ]
        return split._replace(seed=gold.seed_for(split.name), groups=items.groups(split.name, unit), slices=parts)

    splits = list(map(sampled, work.splits))
    return work._replace(splits=splits, resampled_by=unit)
