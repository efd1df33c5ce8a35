"""The sentences under a board, which say what a reader could not tell from its rows."""

from collections.abc import Iterator

from leaderboard.standings.boards import Standings


def of(standings: Standings) -> list[str]:
    return [*_on_the_scores(standings), *_on_the_metric(standings), *_on_what_is_missing(standings)]


def _on_the_scores(standings: Standings) -> Iterator[str]:
    if standings.hidden:
        yield "Scores are hidden until the organisers reveal them."
    if standings.aggregate and standings.aggregate.rescaled:
        yield "The tasks' scales or directions differ, so each is put on 0-100, higher better, before averaging."
    if standings.split == "private":
        yield "The private split ranks each team's finals: its picks, or else its choice by the public split."
    if any(row.tries > 1 for row in standings.rows()):
        where = ", in one task at least" if standings.aggregate else ""
        yield (
            f"A row marked “best of” was chosen from that many uploads on these same items{where}. "
            "Luck has a part in such a lead, so its range and its interval are wider."
        )
    if own := [scope.task.slug for scope in standings.scopes if scope.task.self_reported]:
        yield f"Scores in {', '.join(own)} may be self-reported: teams compute them, and they are not verified."
    if skipping := [scope.task.slug for scope in standings.scopes if scope.task.missing == "skip"]:
        yield f"In {', '.join(skipping)}, an item with no score is left out, so rows may rest on other items."
    if standings.first.facts.rules.counts == "mean":
        yield (
            "A score is the mean of a system's uploads, and its interval and range allow for their spread. "
            "Two uploads tell little of that spread, and one tells nothing."
        )


def _on_the_metric(standings: Standings) -> Iterator[str]:
    if standings.aggregate:
        return
    view, task, specs = standings.view, standings.first.task, [column.spec for column in standings.first.columns]
    if view.average and not view.metric and f"_{view.average}" not in standings.metric:
        yield f"This task has no {view.average} average across classes, so it is ranked by {standings.metric}."
    if task.rank_by not in (None, *specs):
        yield f"This board will be ranked by {task.rank_by} once those scores are imported."
    yield from task.task_type().board_notes(specs)


def _on_what_is_missing(standings: Standings) -> Iterator[str]:
    entries = (each for scope in standings.scopes for each in scope.facts.entries(scope.task))
    late = sum(each.late and each.standing and not each.practice for each in entries)
    if late and not standings.view.late:
        yield f"Submissions made after the deadline are left out: {late}."
    for scope in standings.scopes:
        if coming := scope.facts.coming_gold(scope.task.slug):
            yield f"{scope.task.slug} switches to gold version {coming.version} once all are scored on it."
        if filling := [each.spec for each in scope.columns if each.key in scope.facts.filling(scope.task.slug)]:
            yield f"{', '.join(filling)} will appear once every submission to {scope.task.slug} has it."
