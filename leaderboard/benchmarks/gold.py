"""A stored gold version's items, through the site's cache."""

from leaderboard.benchmarks import items as item_rows
from leaderboard.benchmarks.facts import GoldFact
from leaderboard.benchmarks.items import Items
from leaderboard.benchmarks.rules import Task
from leaderboard.benchmarks.site import Site
from leaderboard.files import Target, inputs_of


def items_of(site: Site, task: Task, gold: GoldFact) -> Items:
    def load() -> Items:
        with site.database.read() as connection:
            return item_rows.load(connection, gold, task.type)

    return site.caches.gold.get(gold.id, load)


def target_of(site: Site, task: Task, gold: GoldFact) -> Target:
    """What a file is checked against: all that an uploader may know of the task, and none of its gold."""

    def build() -> Target:
        items = items_of(site, task, gold)
        labels = None if task.type == "generation" else task.labels or items.labels
        inputs = inputs_of(items.sources, items.tags)
        return Target(task.type, items.ids, items.has_ids, labels, task.unknown_labels, items.dropped, inputs)

    return site.caches.gold.get((gold.id, task.labels, task.unknown_labels), build)
