"""What a benchmark would give away. Such a finding stops a change until an organiser agrees to it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from hashlib import sha256
from itertools import chain, permutations, product
from typing import NamedTuple, Self

from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.definitions import giveaways
from leaderboard.benchmarks.record import attachments
from leaderboard.benchmarks.record.gold import items_of
from leaderboard.benchmarks.record.items import Items
from leaderboard.benchmarks.record.rules import Attachment, Rules, Task
from leaderboard.benchmarks.record.site import Site
from leaderboard.benchmarks.record.snapshot import Snapshot
from leaderboard.files import Limits, Upload


class _Offer(NamedTuple):
    """A task as teams meet it."""

    name: str
    task: Task
    revealed: bool
    is_split: bool
    items: Callable[[], Items]
    extended: datetime | None = None
    """The latest deadline that one team has."""

    @property
    def closes(self) -> datetime | None:
        return self.task.closes and max(self.task.closes, self.extended or self.task.closes)

    @property
    def hides_scores(self) -> bool:
        return not self.revealed and (self.task.blind or self.is_split)


def _stored_offers(site: Site, today: Snapshot) -> Iterator[_Offer]:
    for task in today.rules.tasks:
        gold = today.golds(task.slug)[-1]
        load = partial(items_of, site, task, gold)
        extended = max(today.own_deadlines(task.slug).values(), default=None)
        yield _Offer(task.slug, task, today.revealed(task.slug), bool(gold.private_items), load, extended)


def offers_elsewhere(site: Site, viewer: Viewer, besides: int | None = None) -> list[_Offer]:
    """The tasks of the viewer's other benchmarks. A finding about anyone else's would answer guesses at their gold."""
    return [
        offer._replace(name=f"{other.rules.slug}/{offer.name}")
        for other in site.every()
        if other.id != besides and other.status == "published" and viewer.organises(other.id)
        for offer in _stored_offers(site, other)
    ]


@dataclass(frozen=True)
class Exposure:
    """A benchmark as it is, or as it would be after a change."""

    rules: Rules
    limits: Limits
    now: datetime
    stored: Mapping[str, _Offer] = field(default_factory=dict)
    new_items: Mapping[str, Items] = field(default_factory=dict)
    new_files: Collection[bytes] = ()
    stored_file: Callable[[Attachment], Iterator[bytes]] = lambda _: iter(())
    revealing: Collection[str] = ()
    replacing: Collection[str] = ()
    extending: Mapping[str, datetime] = field(default_factory=dict)
    """By task, a deadline that one team is given."""
    is_draft: bool = False
    elsewhere: Sequence[_Offer] = ()

    @classmethod
    def of(cls, site: Site, viewer: Viewer, today: Snapshot) -> Self:
        return cls(
            today.rules,
            site.limits,
            site.clock(),
            stored={each.name: each for each in _stored_offers(site, today)},
            stored_file=partial(attachments.parts, site.database, today.id),
            is_draft=today.status == "draft",
            elsewhere=offers_elsewhere(site, viewer, besides=today.id),
        )

    def after(self, *, only_twins: bool = False, **changes: object) -> list[str]:
        """The findings that these changes to its fields would add. A draft is asked when it is published."""
        if self.is_draft:
            return []
        find = Exposure.twins if only_twins else Exposure.findings
        changed = replace(self, **changes)  # type: ignore[arg-type]
        found = find(changed)
        # What was agreed of a task does not hold for the one that replaces it.
        kept = tuple(task for task in self.rules.tasks if task.slug not in changed.replacing)
        known = find(replace(self, rules=self.rules.model_copy(update={"tasks": kept}))) if found else []
        return [each for each in found if each not in known]

    def findings(self) -> list[str]:
        return [each for task in self.rules.tasks for each in self.of_task(task.slug)] + self.twins()

    def _offer(self, slug: str) -> _Offer:
        task = self.rules.task(slug)
        stored = self.stored.get(slug)
        revealed = slug in self.revealing or bool(stored and stored.revealed and slug not in self.replacing)
        extended = self.extending.get(slug) or (stored.extended if stored else None)
        if items := self.new_items.get(slug):
            return _Offer(slug, task, revealed, "private" in items.positions, lambda: items, extended)
        return self.stored[slug]._replace(task=task, revealed=revealed, extended=extended)

    def of_task(self, slug: str) -> list[str]:
        offer = self._offer(slug)
        if offer.task.publish_gold:
            hidden = f"The gold of {slug} is published, so anyone can work out its hidden scores."
            return [hidden] if offer.hides_scores else []
        items, found = offer.items(), []
        if items.derived.get("sources tell", lambda: giveaways.sources_tell_gold(items)):
            found.append(f"The sources of {slug}, which teams can download, give away its gold.")
        if items.derived.get("ids tell", lambda: giveaways.ids_tell_gold(items)):
            found.append(f"The ids of {slug}, which teams can download, give away its gold. Number the items afresh.")
        for file in self.rules.files:
            if items.derived.get(("file tells", file.digest), partial(self._holds_gold, file, items)):
                found.append(f'The file for teams "{file.name}" holds the gold of {slug}, or nearly.')
        if offer.hides_scores:
            found += items.derived.get(("order tells", slug), lambda: _of_order(slug, items))
            for old in (self.stored[each] for each in self.replacing):
                if old.task.publish_gold and _is_open(old.task, self.now) and _shows_scores_of(old, offer):
                    found.append(f"The gold of {slug} was published as that of {old.name}, so teams may have it.")
        return found

    def _holds_gold(self, file: Attachment, items: Items) -> bool:
        sent = (each for each in self.new_files if len(each) == file.size and sha256(each).hexdigest() == file.digest)
        content = next(sent, None) or b"".join(self.stored_file(file))
        return giveaways.file_holds_gold(Upload(file.name, content), items, self.limits)

    def twins(self) -> list[str]:
        offers = [self._offer(task.slug) for task in self.rules.tasks]
        pairs = chain(permutations(offers, 2), product(offers, self.elsewhere), product(self.elsewhere, offers))
        found = []
        for hidden, twin in pairs:
            if _gives_away(twin, hidden, self.now):
                found.append(
                    f"{twin.name} has the gold of {hidden.name}, and is open while that still ranks uploads. So it "
                    f"shows teams the scores that {hidden.name} hides. Let it open once {hidden.name} has closed."
                )
                if twin.revealed and twin.task.practice_per_day:
                    found.append(f"Practice on {twin.name} lets teams try more runs on the gold of {hidden.name}.")
        return found

    def of_late_uploads(self, slug: str, times: Collection[datetime]) -> list[str]:
        """What speaks against ranking a task's late uploads from these times."""
        if self.is_draft or not times:
            return []
        hidden = self._offer(slug)
        others = [self._offer(task.slug) for task in self.rules.tasks if task.slug != slug]
        return [
            f"{twin.name} has the gold of {slug}, and was open when a late upload was made that would now be ranked. "
            f"Its team may have seen the scores that {slug} hides."
            for twin in (*others, *self.elsewhere)
            if _is_open(twin.task, max(times)) and _shows_scores_of(twin, hidden)
        ]


def _of_order(slug: str, items: Items) -> list[str]:
    if giveaways.order_tells_gold(items, range(len(items.ids))):
        return [
            f"The items of {slug} are in the order of their gold, which its sample file shows and a file without ids "
            "can use. Shuffle the gold's rows, as with pandas' sample(frac=1), and hand out the inputs in that order."
        ]
    in_order = list(range(len(items.ids)))
    by_id = giveaways.places_by_id(items) if items.has_ids else in_order
    if by_id != in_order and giveaways.order_tells_gold(items, by_id):
        return [f"Sorting the ids of {slug} sorts its gold. Shuffle the gold's rows, and then number them afresh."]
    if (items.sources or by_id != in_order) and giveaways.comes_in_turns(items):
        return [f"The gold of {slug} repeats in a cycle, and its downloads show that order. Shuffle the gold's rows."]
    return []


def _is_open(task: Task, time: datetime) -> bool:
    """Even a task that has closed scores what it is sent."""
    return task.opens is None or task.opens <= time


def _gives_away(twin: _Offer, hidden: _Offer, now: datetime) -> bool:
    if hidden.task.archived or (hidden.closes and hidden.closes <= max(twin.task.opens or now, now)):
        return False
    return _shows_scores_of(twin, hidden)


def _shows_scores_of(twin: _Offer, hidden: _Offer) -> bool:
    shows_all = twin.task.publish_gold or twin.revealed
    if not hidden.hides_scores or (twin.task.blind and not shows_all):
        return False
    secret, shown = hidden.items(), twin.items()
    return giveaways.are_alike(
        giveaways.answers_in(secret, None if hidden.task.blind else secret.positions["private"]),
        giveaways.answers_in(shown, None if shows_all else shown.positions["public"]),
    )
