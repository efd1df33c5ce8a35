"""What a badge says of a board: its leader, or the place of one system or team."""

from unicodedata import east_asian_width

from flask import Response, render_template

from leaderboard.errors import Invalid, NotFound
from leaderboard.standings import boards, captions, reply_tables
from leaderboard.standings.ranking import Row
from leaderboard.submissions.names import Credit
from leaderboard.table_output import printable
from leaderboard.validation import name_key

_MOST_CHARACTERS = 60


def _row_of(board: boards.Standings, system: str | None, team: str | None) -> Row:
    """The best row of a team, of a system, or that a system is part of. A system may be written TEAM/SYSTEM."""

    def is_meant(credit: Credit) -> bool:
        is_system = system in (None, credit.system, f"{credit.team}/{credit.system}")
        return is_system and (team is None or name_key(team) == name_key(credit.team))

    found = [row for row in board.rows() if any(map(is_meant, [board.credit(row), *board.credits(row)]))]
    if not found:
        found = board.scored([row.entries for row in board.other_systems() if is_meant(board.credit(row))])
    if not found:
        raise NotFound(f'no system "{system}" on this board' if system else f'no team "{team}" on this board')
    if len({board.credit(row).team for row in found}) > 1:
        raise Invalid(f'several teams have a system "{system}"; add team=NAME')
    return found[0]


def _score(board: boards.Standings, row: Row) -> str:
    assert row.value is not None
    return reply_tables.shown(board.shown(row.value), board.scale) + ("†" if board.is_reported(row) else "")


def message(board: boards.Standings, system: str | None, team: str | None) -> tuple[str, bool]:
    """What the badge says, and whether that is a score."""
    if board.hidden:
        return "hidden until the reveal", False
    ranked = [row for row in board.rows() if row.rank]
    if not (system or team):
        if not ranked:
            return "nobody yet", False
        tied = sum(row.rank == 1 for row in ranked) - 1
        others = f" and {tied} more" if tied else ""
        return f"{_score(board, ranked[0])} · {board.credit(ranked[0]).system}{others}", True
    row = _row_of(board, system, team)
    if row.value is None:
        return row.note or "no score", False
    if not row.rank:
        return f"{_score(board, row)} · {'baseline' if row.entry.fact.baseline else 'not ranked'}", True
    is_shared = system and len({credit.system for credit in board.credits(row)}) > 1
    whose = f", in the row of {board.credit(row).team}" if is_shared else ""
    return f"{_score(board, row)} · rank {row.rank} of {len(ranked)}{whose}", True


def label(board: boards.Standings) -> str:
    rules = board.first.facts.rules
    name = captions.name(board) if len(rules.tasks) > 1 else rules.slug
    filters = captions.filters(board)
    return f"{_shortened(name)} {board.title}" + (f" ({', '.join(map(_shortened, filters))})" if filters else "")


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"


def _part(text: str) -> tuple[str, int]:
    """The text as XML can hold it, and about how wide it is in pixels."""
    text = "".join(each for each in printable(text) if each.isprintable())
    return text, sum(12 if east_asian_width(each) in "WF" else 4 if each in " .,:;il1|'" else 7 for each in text)


def drawn(label: str, message: str, *, is_score: bool = False) -> Response:
    image = render_template("badge.svg", label=_part(label), message=_part(_shortened(message)), is_score=is_score)
    return Response(image, mimetype="image/svg+xml")
