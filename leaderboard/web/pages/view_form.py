"""The frame of a board's pages: the tabs of its tasks, and the form that picks what is ranked."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from flask import request

from leaderboard.standings import boards
from leaderboard.standings.aggregates import AVERAGES
from leaderboard.submissions import metadata
from leaderboard.web.pages.addresses import Addresses
from leaderboard.web.pages.filters import with_query

MOST_CHOICES = 300


class Tab(NamedTuple):
    title: str
    address: str
    is_current: bool


def tabs(to: Addresses) -> tuple[list[Tab], list[Tab]]:
    """Overall, the groups and the tasks of no group; then the tasks of the group that is open."""
    rules = to.standings.first.facts.rules
    tasks = [task for task in rules.tasks if not task.archived or task.slug == to.task]
    open_group = to.standings.first.task.group if to.task else to.view.group
    if open_group not in rules.groups:
        open_group = None
    main, of_group = [], []
    if len(rules.live_tasks) > 1 and any(task.overall for task in rules.live_tasks):
        main.append(Tab("Overall", to.of_task(None), not (to.task or open_group)))
    main += [Tab(group, to.of_group(group), group == open_group) for group in rules.groups]
    if open_group:
        of_group.append(Tab(f"All of {open_group}", to.of_group(open_group), not to.task))
    for task in tasks:
        if task.group not in rules.groups:
            main.append(Tab(task.title, to.of_task(task.slug), task.slug == to.task))
        elif task.group == open_group:
            of_group.append(Tab(task.title, to.of_task(task.slug), task.slug == to.task))
    return main, of_group


class Select(NamedTuple):
    name: str
    label: str
    options: Sequence[tuple[str, str]]
    """Each value, with its text."""
    chosen: str | None


def _as_they_are(values: Iterable[str]) -> list[tuple[str, str]]:
    return [(value, value) for value in values]


class ViewForm:
    """Each option of the view has a control or else a hidden field, so sending the form loses none."""

    def __init__(self, to: Addresses, page: str) -> None:
        self._to, self._board, self._view = to, to.standings, to.view
        self._rules = to.standings.first.facts.rules
        self.has_conditions = bool(self._rules.fields) and self._board.shows_names
        self.has_date = page != "diff"
        self.has_late = self._view.late or any(scope.task.closes for scope in self._board.scopes)

    @property
    def example(self) -> str:
        return metadata.example(self._rules)

    @cached_property
    def selects(self) -> list[Select]:
        board, view, found = self._board, self._view, self._ranking()
        if len(splits := boards.visible_splits(board)) > 1:
            found.append(Select("split", "Split", _as_they_are(splits), board.split))
        if self._rules.tracks:
            found.append(Select("track", "Track", [("", "all"), *_as_they_are(self._rules.tracks)], view.track))
        slices = sorted(set.intersection(*(set(scope.slices()) for scope in board.scopes)))[:MOST_CHOICES]
        if view.slice and view.slice not in slices:
            slices.append(view.slice)
        if slices:
            found.append(Select("slice", "Slice", [("", "all items"), *_as_they_are(slices)], view.slice))
        versions = len(board.first.facts.activations(self._to.task)) if self._to.task else 0
        if versions > 1 or view.gold:
            golds = dict.fromkeys(["latest", *map(str, range(1, versions + 1)), view.gold or "latest"])
            found.append(Select("gold", "Gold", [("", "of its date"), *_as_they_are(golds)], view.gold))
        return found

    def _ranking(self) -> list[Select]:
        board, first, metric = self._board, self._board.first, self._view.metric
        if not board.aggregate:
            metrics = [(column.spec, first.title_of(column)) for column in first.columns]
            return [Select("metric", "Metric", metrics, board.metric)] if len(metrics) > 1 else []
        found = [Select("average", "Average", [("macro", "macro: by task"), ("micro", "micro: by item")], board.metric)]
        if metric and metric not in AVERAGES:
            found.append(Select("metric", "Metric", [("", "each task's own"), (metric, metric)], metric))
        return found

    @property
    def hidden(self) -> list[tuple[str, str]]:
        controlled = {"where", "late", *(select.name for select in self.selects)}
        if self.has_date:
            controlled.add("as_of")
        fields = [(name, value) for name, value in self._to.options.items() if value and name not in controlled]
        if request.args.get("task") and self._to.task:
            fields.append(("task", self._to.task))
        # What the controls show although nobody chose it. Left alone, it follows the date and the task.
        board = self._board
        shown = {"split": board.split, "average" if board.aggregate else "metric": board.metric}
        return fields + [("usual", f"{name}={value}") for name, value in shown.items() if not getattr(self._view, name)]


def without_the_usual() -> str | None:
    """The address that a view's form meant: without empty fields, and without controls that were left alone."""
    if not (usual := request.args.getlist("usual")):
        return None
    kept = [pair for pair in request.args.items(multi=True) if pair[0] != "usual" and "=".join(pair) not in usual]
    return with_query(
        request.script_root + request.path,
        {name: [value for key, value in kept if key == name and value] for name, _ in kept},
    )
