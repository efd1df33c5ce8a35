"""A view in words, for whatever shows it without its controls: an export, an embedded board or a badge."""

from leaderboard.standings.boards import Standings


def name(board: Standings) -> str:
    """Such as "glue/cola" or "glue, group mnli"."""
    slug = board.first.facts.rules.slug
    if board.view.group:
        return f"{slug}, group {board.view.group}"
    return slug if board.aggregate else f"{slug}/{board.first.task.slug}"


def _selection(board: Standings) -> list[str]:
    """Which submissions and items are ranked."""
    view, phrases = board.view, []
    if view.track:
        phrases.append(f"{view.track} track")
    if view.slice:
        phrases.append(view.slice)
    phrases += [f"only {each}" for each in view.where]
    if view.late:
        phrases.append("late ones included")
    if view.as_of:
        phrases.append(f"as of {view.as_of}")
    return phrases


def filters(board: Standings) -> list[str]:
    """All that sets this view apart from the board that a reader finds first."""
    view, phrases = board.view, _selection(board)
    if view.split and any(scope.gold.private_items for scope in board.scopes):
        phrases.insert(0, f"{board.split} split")
    if board.aggregate and view.metric not in (None, board.metric):
        phrases.append(f"each task by {view.metric}")
    if view.gold:
        phrases.append(f"gold {_gold_versions(board)}")
    if view.revision:
        phrases.append(f"at revision {view.revision}")
    return phrases


def _gold_versions(board: Standings) -> str:
    versions = {scope.task.slug: scope.gold.version for scope in board.scopes}
    if len(set(versions.values())) == 1:
        return f"v{board.first.gold.version}"
    return ", ".join(f"{task} v{version}" for task, version in versions.items())


def in_full(board: Standings) -> str:
    """Enough to find the same numbers again."""
    record = [f"gold {_gold_versions(board)}", f"revision {board.first.facts.revision}"]
    return ", ".join([name(board), f"{board.split} split", *_selection(board), *record]) + "."
